//! The greatest elements of each row.

use tare_ops_array::movement::{Rows, gather_rows};
use tare_ops_kit::*;

use crate::declare::*;
use crate::keys::Ordered;

const COUNTS: Types = INDICES.with(DType::I16);

pub const OPS: &[OpDef] = &[
    OpDef::new("TopKV2(input: T, k: Tk) -> (values: T, indices: index_type)")
        .attrs(&[
            Attr::bool("sorted").or_bool(true),
            REAL,
            Attr::dtype("Tk", COUNTS).or_type(DType::I32),
            Attr::dtype("index_type", COUNTS).or_type(DType::I32),
        ])
        .java("nn.TopK")
        .doc("Gives the `k` greatest elements along the last axis; of equal ones, the first wins.")
        .shape(top_k_shape)
        .kernel(|node| {
            let index_type = node.attr("index_type")?;
            kernel(move |ctx| top_k(ctx, index_type))
        }),
    OpDef::new("InTopKV2(predictions: float32, targets: T, k: T) -> (precision: bool)")
        .attrs(&[index_type("T")])
        .java("nn.InTopK")
        .doc("Says whether fewer than `k` predictions of each row beat that of its target.")
        .shape(|op| {
            let ([rows, _], [targets]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
            op.output([StaticShape::merge_dims(rows, targets)?])
        })
        .run(in_top_k),
];

/// An element's inverted key and its column, so that the best comes first in order.
type Candidate = [u64; 2];

fn top_k(ctx: &mut Ctx<'_>, index_type: DType) -> Result<()> {
    let (input, k) = (ctx.input(0), scalar_size(ctx.input(1), "k")?);
    let mut shape = input.shape().clone();
    let Some(last) = shape.last_mut() else { bail!("the input can't be a scalar, but is {input}") };
    let len = std::mem::replace(last, k);
    ensure!(k <= len, "the input must have at least k = {k} columns, but is {input}");
    let (count, room) = (shape.checked_size()?, len.min(2 * k));
    let mut best =
        Buffer::<Candidate>::zeroed(count / k.max(1) * room, ctx.purse(), &"candidates")?;
    if count > 0 {
        by_type!(input.dtype(), [reals], T => {
            let values = input.values::<T>()?;
            rank_rows(ctx, &mut best, (len, room), &|row, best| rank(&values[row * len..][..len], k, best))
        })?;
    }
    let column = |at: usize| best[at / k * room + at % k][1] as usize;
    let rows = Rows::from_fn(ctx, count, input.len(), |at| Ok(Some(at / k * len + column(at))))?;
    let columns = (0..count).map(|at| column(at) as i64);
    let columns = tensor_of_ints(index_type, &shape, columns, ctx.purse())?;
    ctx.output(gather_rows(ctx, input, &rows, shape)?)?;
    ctx.output(columns)
}

fn rank_rows(
    ctx: &Ctx<'_>,
    best: &mut [Candidate],
    (len, room): (usize, usize),
    rank: &(dyn Fn(usize, &mut [Candidate]) + Sync),
) -> Result<()> {
    ctx.threads().for_each_chunk(best, rows_per_task(len) * room, |start, best| {
        best.chunks_mut(room).zip(start / room..).for_each(|(best, row)| rank(row, best));
    });
    ctx.cancel().check()
}

/// Puts the `k` best first in `best`. Whenever that fills up, its worse half goes and the bar for
/// newcomers rises, which keeps the scan linear.
fn rank<T: Ordered>(row: &[T], k: usize, best: &mut [Candidate]) {
    let (mut held, mut bar) = (0, u64::MAX);
    for (x, column) in row.iter().zip(0..) {
        let key = !x.key();
        if key < bar || held < k {
            if held == best.len() {
                (held, bar) = (k, keep_best(best, k));
            }
            best[held] = [key, column];
            held += 1;
        }
    }
    keep_best(&mut best[..held], k);
    best[..k].sort_unstable();
}

/// Moves the `k` best to the front, and gives the key of the worst of them.
fn keep_best(candidates: &mut [Candidate], k: usize) -> u64 {
    candidates.select_nth_unstable(k - 1).1[0]
}

fn top_k_shape(op: &mut Inference<'_>) -> Result<()> {
    let k = static_size(op, 1, "k")?;
    let Some([outer @ .., len]) = op.input(0).with_rank_at_least(1)? else { return Ok(()) };
    if let (Some(k), Some(len)) = (k, *len) {
        ensure!(k <= len, "the input must have at least k = {k} columns, but has {len}");
    }
    (0..2).try_for_each(|_| op.output([outer, &[k]].concat()))
}

fn in_top_k(ctx: &mut Ctx<'_>) -> Result<()> {
    let (predictions, targets) = (ctx.input(0), vector(ctx, 1, "targets")?);
    let ([rows, len], []) = (dims(predictions, "predictions")?, dims(ctx.input(2), "k")?);
    ensure!(rows == targets.len(), "{predictions} needs {rows} targets, not {}", targets.len());
    let (scores, k) = (predictions.values::<f32>()?, int(ctx.input(2))?);
    let mut hits = ctx.unfilled(DType::Bool, [rows])?;
    for (at, hit) in hits.values_mut::<Bool>()?.iter_mut().enumerate() {
        let row = &scores[at * len..][..len];
        let is_high = |own| (row.iter().filter(|&score| score > own).count() as i64) < k;
        let is_hit = row.get(targets[at] as usize).is_some_and(is_high);
        *hit = (is_hit && row.iter().all(|score| score.is_finite())).into();
    }
    ctx.output(hits)
}
