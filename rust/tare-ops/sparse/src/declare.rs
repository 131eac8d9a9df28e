//! What the declarations and kernels of several families have in common.

use std::iter::once;

use tare_ops_array::movement::{Rows, gather_rows};
use tare_ops_kit::*;

pub const T: Attr = Attr::dtype("T", ANY);
pub const REAL: Attr = Attr::dtype("T", REALS);
pub const NUMBER: Attr = Attr::dtype("T", NUMBERS);
/// The real types of 32 and 64 bits.
pub const WIDE_REALS: Types = INDICES.with(DType::F32).with(DType::F64);

/// The type of indices or counts, which is int32 unless the node says otherwise.
pub const fn index_type(name: &'static str) -> Attr {
    Attr::dtype(name, INDICES).or_type(DType::I32)
}

/// The dimensions of an input that must have `N` of them.
pub fn dims<const N: usize>(tensor: &Tensor, name: &str) -> Result<[usize; N]> {
    tensor.shape()[..].try_into().map_err(|_| error!("{name} must have rank {N}, but is {tensor}"))
}

/// A copy of the integers of an input that must be a vector.
pub fn vector(ctx: &Ctx<'_>, input: usize, name: &str) -> Result<Buffer<i64>> {
    dims::<1>(ctx.input(input), name)?;
    indices(ctx.input(input), ctx.purse())
}

pub fn size(int: i64, name: &str) -> Result<usize> {
    usize::try_from(int).map_err(|_| error!("{name} can't be negative, but is {int}"))
}

/// The size that a scalar input gives.
pub fn scalar_size(tensor: &Tensor, name: &str) -> Result<usize> {
    dims::<0>(tensor, name)?;
    size(int(tensor)?, name)
}

/// [`scalar_size`], if it is known.
pub fn static_size(op: &Inference<'_>, input: usize, name: &str) -> Result<Dim> {
    op.input(input).with_rank::<0>()?;
    op.int(input).map(|int| size(int, name)).transpose()
}

/// The number of a tensor's rows, and the dimensions of each.
pub fn rows_of<'a>(tensor: &'a Tensor, name: &str) -> Result<(usize, &'a [usize])> {
    match tensor.shape().split_first() {
        Some((&count, row)) => Ok((count, row)),
        None => bail!("{name} must have at least one dimension, but is {tensor}"),
    }
}

pub fn stacked(count: usize, row: &[usize]) -> Shape {
    once(count).chain(row.iter().copied()).collect()
}

/// That shape with another number of rows.
pub fn with_rows(shape: &StaticShape, count: Dim) -> Result<StaticShape> {
    let dims = shape.with_rank_at_least(1)?;
    Ok(dims.map_or(StaticShape::UNKNOWN, |dims| [&[count], &dims[1..]].concat().into()))
}

/// Those rows of `source`, or zeros for a negative one.
pub fn picked(ctx: &Ctx<'_>, source: &Tensor, rows: &[i64]) -> Result<Tensor> {
    let (limit, row) = rows_of(source, "the values")?;
    let rows = Rows::from_fn(ctx, rows.len(), limit, |at| Ok(rows[at].try_into().ok()))?;
    gather_rows(ctx, source, &rows, stacked(rows.len(), row))
}

pub fn vector_of(ctx: &Ctx<'_>, dtype: DType, ints: &[i64]) -> Result<Tensor> {
    tensor_of_ints(dtype, [ints.len()], ints.iter().copied(), ctx.purse())
}

/// Working memory that starts as zeros.
pub fn counters(ctx: &Ctx<'_>, len: usize) -> Result<Buffer<i64>> {
    Buffer::zeroed(len, ctx.purse(), &"counters")
}

/// The rows in one task, of which each takes `work` steps.
pub fn rows_per_task(work: usize) -> usize {
    chunk_len(1, work)
}

/// The numbers below `len`.
pub fn positions(ctx: &Ctx<'_>, len: usize) -> Result<Buffer<i64>> {
    let mut positions = ctx.scratch::<i64>(len)?;
    positions.iter_mut().zip(0..).for_each(|(slot, at)| *slot = at);
    Ok(positions)
}

/// The numbers below `len`, sorted by `key`. Those with equal keys stay in order.
pub fn order_by<K: Ord>(ctx: &Ctx<'_>, len: usize, key: impl Fn(i64) -> K) -> Result<Buffer<i64>> {
    let mut order = positions(ctx, len)?;
    order.sort_unstable_by_key(|&at| (key(at), at));
    Ok(order)
}

pub fn give(ctx: &mut Ctx<'_>, outputs: impl IntoIterator<Item = Tensor>) -> Result<()> {
    outputs.into_iter().try_for_each(|output| ctx.output(output))
}
