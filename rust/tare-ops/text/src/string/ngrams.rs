//! N-grams of ragged rows of tokens.

use std::ops::Range;

use tare_ops_kit::*;

use super::join::append_joined;
use crate::rows::Rows;

pub const OPS: &[OpDef] = &[OpDef::new(
    "StringNGrams(data: string, data_splits: Tsplits) -> (ngrams: string, ngrams_splits: Tsplits)",
)
.attrs(&[
    Attr::string("separator"),
    Attr::int("ngram_widths").list(),
    Attr::string("left_pad"),
    Attr::string("right_pad"),
    Attr::int("pad_width"),
    Attr::bool("preserve_short_sequences"),
    Attr::dtype("Tsplits", INDICES).or_type(DType::I64),
])
.java("strings.StringNGrams")
.doc("Joins each run of neighbouring tokens in a row, for each of several widths.")
.shape(|op| {
    op.input(0).with_rank::<1>()?;
    op.output([None])?;
    op.output(op.input(1).with_rank::<1>()?)
})
.kernel(|node| Ok(Box::new(NGrams::of(node)?)))];

struct NGrams {
    separator: Vec<u8>,
    left_pad: Vec<u8>,
    right_pad: Vec<u8>,
    widths: Vec<i64>,
    /// Without one, each n-gram may be all padding but for one token.
    pad_width: Option<usize>,
    keeps_short_rows: bool,
}

/// The n-grams of one width in one row.
struct Windows {
    width: usize,
    padding: usize,
    count: usize,
}

impl NGrams {
    fn of(node: &Node) -> Result<Self> {
        let bytes = |name| node.attr::<&[u8]>(name).map(<[u8]>::to_vec);
        let widths: Vec<i64> = node.attr("ngram_widths")?;
        let (most, pad_width) = (i64::from(i32::MAX), node.attr::<i64>("pad_width")?);
        let fit = widths.iter().all(|width| (1..=most).contains(width));
        ensure!(fit, "ngram_widths must be from 1 to {most}, but are {widths:?}");
        ensure!(pad_width <= most, "pad_width must be at most {most}, but is {pad_width}");
        Ok(Self {
            separator: bytes("separator")?,
            left_pad: bytes("left_pad")?,
            right_pad: bytes("right_pad")?,
            widths,
            pad_width: pad_width.try_into().ok(),
            keeps_short_rows: node.attr("preserve_short_sequences")?,
        })
    }

    fn windows_of(&self, width: usize, tokens: usize) -> Windows {
        let padding = self.pad_width.unwrap_or(width).min(width - 1);
        Windows { width, padding, count: (tokens + 2 * padding + 1).saturating_sub(width) }
    }

    fn windows(&self, tokens: usize) -> impl Iterator<Item = Windows> {
        let asked = self.widths.iter().map(move |&width| self.windows_of(width as usize, tokens));
        let is_short = self.keeps_short_rows && tokens > 0 && asked.clone().all(|w| w.count == 0);
        let whole = move || Windows {
            count: 1,
            ..self.windows_of(tokens + 2 * self.pad_width.unwrap_or(0), tokens)
        };
        asked.chain(is_short.then(whole))
    }

    fn push_row(
        &self,
        ctx: &Ctx<'_>,
        row: Range<usize>,
        output: &mut StringsBuilder,
    ) -> Result<()> {
        let tokens = ctx.input(0).strings()?;
        for Windows { width, padding, count } in self.windows(row.len()) {
            let token = |place: usize| match place.checked_sub(padding) {
                None => &self.left_pad[..],
                Some(place) if place < row.len() => tokens.get(row.start + place),
                Some(_) => &self.right_pad[..],
            };
            for start in 0..count {
                ctx.cancel().check()?;
                // Padding that adds no byte is skipped, since no limit on memory would end its loop.
                let is_blank = |pad: &[u8]| pad.is_empty() && self.separator.is_empty();
                let first = if is_blank(&self.left_pad) { padding } else { 0 };
                let end = if is_blank(&self.right_pad) { padding + row.len() } else { usize::MAX };
                let places = start.max(first)..end.min(start + width);
                append_joined(places.map(token), &self.separator, output)?;
                output.push(&[])?;
            }
        }
        Ok(())
    }
}

impl Kernel for NGrams {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (data, splits, purse) = (ctx.input(0), ctx.input(1), ctx.purse());
        let mut output;
        let output_splits = if data.is_empty() || splits.is_empty() {
            output = StringsBuilder::new(0, purse)?;
            ctx.zeros(splits.dtype(), splits.shape())?
        } else {
            let rows = Rows::from_splits(splits, data.len(), purse)?;
            let mut grams = Rows::new(rows.count(), purse)?;
            for row in rows.iter() {
                let counts = self.windows(row.len()).map(|windows| windows.count);
                grams.end_at(counts.fold(grams.total(), usize::saturating_add))?;
            }
            output = StringsBuilder::new(grams.total(), purse)?;
            rows.iter().try_for_each(|row| self.push_row(ctx, row, &mut output))?;
            grams.splits(splits.dtype())?
        };
        let len = output.strings().len();
        ctx.output(output.finish([len])?)?;
        ctx.output(output_splits)
    }
}
