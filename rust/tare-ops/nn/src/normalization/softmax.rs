//! Softmax and its logarithm, along the last axis.

use cpu::Softmax;
use tare_ops_kit::*;

/// How many plain visits one value's exponential and its three passes are worth.
const COST: usize = 4;

pub const OPS: &[OpDef] = &[
    over_rows("Softmax(logits: T) -> (softmax: T)")
        .java("nn.Softmax")
        .doc("Turns the logits along the last axis into probabilities.")
        .run(|ctx| softmax(ctx, Softmax::Plain)),
    over_rows("LogSoftmax(logits: T) -> (logsoftmax: T)")
        .java("nn.LogSoftmax")
        .doc("Turns the logits along the last axis into logarithms of probabilities.")
        .run(|ctx| softmax(ctx, Softmax::Log)),
];

const fn over_rows(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[Attr::dtype("T", FLOATS)];
    OpDef::new(signature).attrs(ATTRS).shape(|op| {
        op.input(0).with_rank_at_least(1)?;
        same_as_input(op)
    })
}

fn softmax(ctx: &mut Ctx<'_>, kind: Softmax) -> Result<()> {
    let logits = ctx.take_input(0);
    ensure!(logits.rank() > 0, "the logits must have an axis, but are {logits}");
    let dtype = logits.dtype();
    ctx.output(narrowed(along_rows(ctx, logits, kind)?, dtype, ctx.purse())?)
}

/// The result for logits that have an axis, with half types as `f32`. It is unique, unless it is empty.
pub fn along_rows(ctx: &Ctx<'_>, logits: Tensor, kind: Softmax) -> Result<Tensor> {
    if logits.is_empty() {
        return widened(logits, ctx.purse());
    }
    let columns = logits.shape()[logits.rank() - 1];
    let (dtype, threads, chunk_len) =
        (logits.dtype(), ctx.threads(), chunk_len(columns, COST * columns));
    let mut x = widened(logits, ctx.purse())?;
    if dtype == DType::F64 {
        x = x.into_unique(ctx.purse())?;
        threads.for_each_chunk(x.values_mut()?, chunk_len, |_, rows| {
            rows.chunks_exact_mut(columns).for_each(|row| double_row(kind, row));
        });
    } else if x.is_unique() {
        threads.for_each_chunk(x.values_mut()?, chunk_len, |_, rows| {
            kind.apply_in_place(rows, columns)
        });
    } else {
        let (mut out, logits) = (ctx.unfilled(DType::F32, x.shape())?, x.values()?);
        threads.for_each_chunk(out.values_mut()?, chunk_len, |offset, rows| {
            kind.apply(&logits[offset..][..rows.len()], rows, columns);
        });
        x = out;
    }
    Ok(x)
}

fn double_row(kind: Softmax, row: &mut [f64]) {
    let max = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut sum = 0.0;
    for x in row.iter_mut() {
        let power = (*x - max).exp();
        sum += power;
        *x = if kind == Softmax::Plain { power } else { *x - max };
    }
    let log = sum.ln();
    row.iter_mut().for_each(|x| *x = if kind == Softmax::Plain { *x / sum } else { *x - log });
}
