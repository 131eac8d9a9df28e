//! Dealing slices out to several tensors, and putting them together again.

use std::iter::once;

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{Combine, Rows, gather_rows, scatter};

pub const OPS: &[OpDef] = &[
    OpDef::new("DynamicPartition(data: T, partitions: int32) -> (outputs: num_partitions * T)")
        .attrs(&[Attr::int("num_partitions").min(1), T])
        .java("core.DynamicPartition")
        .doc("Sends each slice of `data` to the output that `partitions` names for it.")
        .shape(|op| {
            let shape = StaticShape::of([None]).concat(&static_slice(op.input(0), op.input(1))?);
            (0..op.output_count()).try_for_each(|_| op.output(&shape))
        })
        .run(partition),
    stitching("DynamicStitch(indices: N * int32, data: N * T) -> (merged: T)")
        .java("core.DynamicStitch"),
    stitching("ParallelDynamicStitch(indices: N * int32, data: N * T) -> (merged: T)")
        .java("core.ParallelDynamicStitch"),
];

const fn stitching(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[Attr::int("N").min(1), T];
    OpDef::new(signature)
        .attrs(ATTRS)
        .doc("Puts each slice of `data` at its index; of two for one index, the later stays.")
        .shape(stitch_shape)
        .run(stitch)
}

/// The dimensions of the slice that `data` has for each element of `indices`.
fn slice_dims<'a>(data: &'a Tensor, indices: &Tensor) -> Result<&'a [usize]> {
    let slice = data.shape().strip_prefix(&indices.shape()[..]);
    slice.ok_or_else(|| error!("the shape of data {data} must start with that of {indices}"))
}

/// [`slice_dims`], as far as they are known.
fn static_slice(data: &StaticShape, indices: &StaticShape) -> Result<StaticShape> {
    let Some(rank) = indices.rank() else { return Ok(StaticShape::UNKNOWN) };
    let Some(dims) = data.with_rank_at_least(rank)? else { return Ok(StaticShape::UNKNOWN) };
    indices.merge(&dims[..rank].to_vec().into())?;
    Ok(dims[rank..].to_vec().into())
}

fn partition(ctx: &mut Ctx<'_>) -> Result<()> {
    let (data, count) = (ctx.take_input(0), ctx.output_count());
    let slice = slice_dims(&data, ctx.input(1))?;
    let partitions = Rows::of(ctx, ctx.input(1), count)?;
    // A counting sort. `ends` holds each partition's size, then its start, and at last its end.
    let (mut ends, mut order) = (ctx.scratch::<u64>(count)?, ctx.scratch::<u64>(partitions.len())?);
    ends.fill(0);
    partitions.iter().for_each(|&partition| ends[partition as usize] += 1);
    ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
    for (&partition, row) in partitions.iter().zip(0..) {
        let end = &mut ends[partition as usize];
        order[*end as usize] = row;
        *end += 1;
    }
    let mut start = 0;
    for &end in ends.iter() {
        let own = &order[std::mem::replace(&mut start, end as usize)..end as usize];
        let rows = Rows::from_fn(ctx, own.len(), order.len(), |at| Ok(Some(own[at] as usize)))?;
        let shape = once(own.len()).chain(slice.iter().copied()).collect();
        ctx.output(gather_rows(ctx, &data, &rows, shape)?)?;
    }
    Ok(())
}

fn stitch(ctx: &mut Ctx<'_>) -> Result<()> {
    let count = ctx.input_count() / 2;
    let slice = slice_dims(ctx.input(count), ctx.input(0))?;
    let mut last = -1;
    for part in 0..count {
        let (indices, data) = (ctx.input(part), ctx.input(count + part));
        ensure!(
            slice_dims(data, indices)? == slice,
            "the slices of data {data} must have shape {slice:?}"
        );
        last = indices.values::<i32>()?.iter().copied().fold(last, i32::max);
    }
    let shape: Shape = once((i64::from(last) + 1) as usize).chain(slice.iter().copied()).collect();
    let merged = rearrange(&listed(ctx, count..2 * count), ctx.purse(), |data| {
        let mut merged = ctx.zeros(data[0].dtype(), shape)?;
        for (part, data) in data.iter().enumerate() {
            scatter(ctx, &mut merged, ctx.input(part), data, Combine::Assign)?;
        }
        Ok(merged)
    })?;
    ctx.output(merged)
}

fn stitch_shape(op: &mut Inference<'_>) -> Result<()> {
    let count = op.input_count() / 2;
    let (mut slice, mut last) = (StaticShape::UNKNOWN, Some(-1));
    for part in 0..count {
        slice = slice.merge(&static_slice(op.input(count + part), op.input(part))?)?;
        last =
            last.zip(op.ints(part)).map(|(last, indices)| indices.into_iter().fold(last, i64::max));
    }
    op.output(StaticShape::of([last.map(|last| (last + 1) as usize)]).concat(&slice))
}
