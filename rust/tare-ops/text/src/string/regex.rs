//! Matching and replacing with regular expressions in RE2's syntax.

use std::sync::OnceLock;

use tare_ops_kit::*;

use super::pattern::{Pattern, Reach, Searcher};
use crate::elements::{map_strings, measure_strings, scalar_string};

const PATTERN: Attr = Attr::string("pattern");
const GLOBAL: Attr = Attr::bool("replace_global").or_bool(true);
const MATCH_DOC: &str = "Says whether the whole of each string matches a pattern.";
const REPLACE_DOC: &str =
    r"Replaces a pattern's matches with a rewrite, where `\1` is the first group.";

pub const OPS: &[OpDef] = &[
    OpDef::new("RegexFullMatch(input: string, pattern: string) -> (output: bool)")
        .java("strings.RegexFullMatch")
        .doc(MATCH_DOC)
        .shape(scalars_after_input)
        .run(|ctx| full_match(ctx, &fed_pattern(ctx, Reach::WholeString)?)),
    OpDef::new("StaticRegexFullMatch(input: string) -> (output: bool)")
        .attrs(&[PATTERN])
        .java("strings.StaticRegexFullMatch")
        .doc(MATCH_DOC)
        .shape(same_as_input)
        .kernel(|node| with_fixed_pattern(node, Reach::WholeString, full_match)),
    OpDef::new("RegexReplace(input: string, pattern: string, rewrite: string) -> (output: string)")
        .attrs(&[GLOBAL])
        .java("strings.RegexReplace")
        .doc(REPLACE_DOC)
        .shape(scalars_after_input)
        .kernel(|node| {
            let is_global = node.attr("replace_global")?;
            kernel(move |ctx| {
                let (pattern, rewrite) = (fed_pattern(ctx, Reach::Anywhere)?, ctx.input(2).clone());
                replace(ctx, &pattern, scalar_string(&rewrite, "the rewrite")?, is_global)
            })
        }),
    OpDef::new("StaticRegexReplace(input: string) -> (output: string)")
        .attrs(&[PATTERN, Attr::string("rewrite"), GLOBAL])
        .java("strings.StaticRegexReplace")
        .doc(REPLACE_DOC)
        .shape(same_as_input)
        .kernel(|node| {
            let rewrite = node.attr::<&[u8]>("rewrite")?.to_vec();
            let is_global = node.attr("replace_global")?;
            with_fixed_pattern(node, Reach::Anywhere, move |ctx, pattern| {
                replace(ctx, pattern, &rewrite, is_global)
            })
        }),
];

fn scalars_after_input(op: &mut Inference<'_>) -> Result<()> {
    (1..op.input_count()).try_for_each(|input| op.input(input).with_rank::<0>().map(drop))?;
    same_as_input(op)
}

fn fed_pattern(ctx: &Ctx<'_>, reach: Reach) -> Result<Pattern> {
    Pattern::compile(scalar_string(ctx.input(1), "the pattern")?, reach, ctx.purse())
}

/// A kernel that compiles its node's pattern in its first run, when there is a session to pay.
fn with_fixed_pattern(
    node: &Node,
    reach: Reach,
    run: impl Fn(&mut Ctx<'_>, &Pattern) -> Result<()> + Send + Sync + 'static,
) -> Result<Box<dyn Kernel>> {
    let (source, compiled) = (node.attr::<&[u8]>("pattern")?.to_vec(), OnceLock::new());
    kernel(move |ctx| match compiled.get() {
        Some(pattern) => run(ctx, pattern),
        None => {
            let purse = ctx.resources().account().purse(Kind::Graph);
            let pattern = Pattern::compile(&source, reach, &purse)?;
            run(ctx, compiled.get_or_init(|| pattern))
        }
    })
}

fn full_match(ctx: &mut Ctx<'_>, pattern: &Pattern) -> Result<()> {
    let (mut searcher, cancel) = (pattern.searcher(ctx.purse())?, ctx.cancel());
    measure_strings(ctx, |text| cancel.check().map(|()| Bool::from(searcher.is_match(text))))
}

enum Piece<'a> {
    Literal(&'a [u8]),
    Group(usize),
    BadEscape,
}

fn pieces(mut rewrite: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, len) = match rewrite {
            [] => return None,
            [b'\\', digit @ b'0'..=b'9', ..] => (Piece::Group(usize::from(digit - b'0')), 2),
            [b'\\', b'\\', ..] => (Piece::Literal(b"\\"), 2),
            [b'\\', ..] => (Piece::BadEscape, 1),
            _ => {
                let len = memchr::memchr(b'\\', rewrite).unwrap_or(rewrite.len());
                (Piece::Literal(&rewrite[..len]), len)
            }
        };
        rewrite = &rewrite[len..];
        Some(piece)
    })
}

fn replace(ctx: &mut Ctx<'_>, pattern: &Pattern, rewrite: &[u8], is_global: bool) -> Result<()> {
    let named =
        pieces(rewrite).map(|piece| if let Piece::Group(group) = piece { group } else { 0 });
    let groups = named.max().unwrap_or(0) + 1;
    let is_faulty = pieces(rewrite).any(|piece| matches!(piece, Piece::BadEscape));
    // RE2 reports neither mistake: it replaces nothing.
    if groups > pattern.groups() || is_faulty && !is_global {
        let input = ctx.take_input(0);
        return ctx.output(input);
    }
    let (mut searcher, cancel) = (pattern.searcher(ctx.purse())?, ctx.cancel());
    map_strings(ctx, &mut |text, output| {
        let (mut copied, mut from, mut last_end) = (0, 0, None);
        while from <= text.len()
            && let Some(found) = searcher.find(text, from, groups)
        {
            cancel.check()?;
            // An empty match right after another doesn't count.
            if found.is_empty() && last_end == Some(found.start) {
                from += first_char_len(&text[from..]);
                continue;
            }
            output.append(&text[copied..found.start])?;
            append_rewrite(rewrite, text, &searcher, output)?;
            (copied, from, last_end) = (found.end, found.end, Some(found.end));
            if !is_global {
                break;
            }
        }
        output.append(&text[copied..])
    })
}

fn first_char_len(text: &[u8]) -> usize {
    let start = text[..text.len().min(4)].utf8_chunks().next();
    start.and_then(|chunk| chunk.valid().chars().next()).map_or(1, char::len_utf8)
}

fn append_rewrite(
    rewrite: &[u8],
    text: &[u8],
    searcher: &Searcher<'_>,
    output: &mut StringsBuilder,
) -> Result<()> {
    let parts = pieces(rewrite).map_while(|piece| match piece {
        Piece::Literal(literal) => Some(literal),
        Piece::Group(group) => {
            Some(searcher.group(group).map_or(&[][..], |span| &text[span.range()]))
        }
        Piece::BadEscape => None,
    });
    parts.into_iter().try_for_each(|part| output.append(part))
}
