//! Splits a vector of strings into a sparse matrix of tokens.

use memchr::memmem::Finder;
use tare_ops_kit::*;

use crate::elements::scalar_string;
use crate::numerals::{is_space, trim_start};
use crate::rows::{Rows, sparse_matrix_shapes};

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "StringSplit(input: string, delimiter: string) -> (indices: int64, values: string, shape: int64)",
    )
    .attrs(&[Attr::bool("skip_empty").or_bool(true)])
    .doc("Splits strings at each of the delimiter's bytes, or into bytes if it is empty.")
    .shape(split_shapes)
    .kernel(at_any_byte),
    OpDef::new(
        "StringSplitV2(input: string, sep: string) -> (indices: int64, values: string, shape: int64)",
    )
    .attrs(&[Attr::int("maxsplit").or_int(-1)])
    .java("strings.StringSplit")
    .doc("Splits strings at a separator, or at runs of white space if it is empty.")
    .shape(split_shapes)
    .kernel(at_separator),
];

fn split_shapes(op: &mut Inference<'_>) -> Result<()> {
    op.input(0).with_rank::<1>()?;
    op.input(1).with_rank::<0>()?;
    sparse_matrix_shapes(op)
}

fn split(
    ctx: &mut Ctx<'_>,
    push_tokens: impl Fn(&[u8], &mut StringsBuilder) -> Result<()>,
) -> Result<()> {
    let input = ctx.input(0);
    ensure!(input.rank() == 1, "the input must be a vector, but is {input}");
    let mut rows = Rows::new(input.len(), ctx.purse())?;
    let mut tokens = StringsBuilder::new(input.len(), ctx.purse())?;
    tokens.reserve(input.strings()?.total_len())?;
    for string in input.strings()?.iter() {
        push_tokens(string, &mut tokens)?;
        rows.end_at(tokens.strings().len())?;
    }
    rows.output_sparse(ctx, tokens.finish([rows.total()])?)
}

fn at_any_byte(node: &Node) -> Result<Box<dyn Kernel>> {
    let skip_empty: bool = node.attr("skip_empty")?;
    kernel(move |ctx| {
        let delimiters = scalar_string(ctx.input(1), "the delimiter")?;
        if delimiters.is_empty() {
            return split(ctx, |text, tokens| {
                text.chunks(1).try_for_each(|byte| tokens.push(byte))
            });
        }
        let mut is_delimiter = [false; 256];
        delimiters.iter().for_each(|&byte| is_delimiter[usize::from(byte)] = true);
        split(ctx, |text, tokens| {
            text.split(|&byte| is_delimiter[usize::from(byte)])
                .filter(|token| !(text.is_empty() || skip_empty && token.is_empty()))
                .try_for_each(|token| tokens.push(token))
        })
    })
}

fn at_separator(node: &Node) -> Result<Box<dyn Kernel>> {
    let most = usize::try_from(node.attr::<i64>("maxsplit")?).unwrap_or(usize::MAX);
    kernel(move |ctx| {
        let separator = ctx.input(1).clone();
        let separator = scalar_string(&separator, "the separator")?;
        if separator.is_empty() && most > 0 {
            return split(ctx, |text, tokens| push_words(text, most, tokens));
        }
        let finder = Finder::new(separator);
        split(ctx, |text, tokens| {
            let mut start = 0;
            for end in finder.find_iter(text).take(most) {
                tokens.push(&text[start..end])?;
                start = end + separator.len();
            }
            tokens.push(&text[start..])
        })
    })
}

fn push_words(text: &[u8], most_splits: usize, tokens: &mut StringsBuilder) -> Result<()> {
    let mut rest = trim_start(text);
    for _ in 0..most_splits {
        if rest.is_empty() {
            return Ok(());
        }
        let (word, after) = rest.split_at(rest.iter().take_while(|&&byte| !is_space(byte)).count());
        tokens.push(word)?;
        rest = trim_start(after);
    }
    tokens.push(rest)
}
