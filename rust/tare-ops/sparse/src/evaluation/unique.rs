//! The distinct elements of a vector, or the distinct slices along an axis.

use std::iter::once;

use tare_ops_array::movement::{gather, transpose};
use tare_ops_kit::*;

use crate::declare::*;
use crate::keys::Classes;

const OF_VECTOR: &[Attr] = &[T, index_type("out_idx")];
const ALONG_AXIS: &[Attr] =
    &[T, Attr::dtype("Taxis", INDICES).or_type(DType::I64), index_type("out_idx")];

pub const OPS: &[OpDef] = &[
    distinct("Unique(x: T) -> (y: T, idx: out_idx)", OF_VECTOR)
        .doc("Gives a vector's distinct elements, and which of them each element is."),
    distinct("UniqueV2(x: T, axis: Taxis) -> (y: T, idx: out_idx)", ALONG_AXIS)
        .java("core.Unique")
        .doc("Gives the distinct slices along an axis, and which of them each slice is."),
    distinct("UniqueWithCounts(x: T) -> (y: T, idx: out_idx, count: out_idx)", OF_VECTOR).doc(
        "Gives a vector's distinct elements, which of them each element is, and their counts.",
    ),
    distinct(
        "UniqueWithCountsV2(x: T, axis: Taxis) -> (y: T, idx: out_idx, count: out_idx)",
        ALONG_AXIS,
    )
    .java("core.UniqueWithCounts")
    .doc("Gives the distinct slices along an axis, which of them each slice is, and their counts."),
];

const fn distinct(signature: &'static str, attrs: &'static [Attr]) -> OpDef {
    OpDef::new(signature).attrs(attrs).shape(unique_shape).kernel(|node| {
        let index_type = node.attr("out_idx")?;
        kernel(move |ctx| unique(ctx, index_type))
    })
}

/// The axis that a list of at most one names. Without any, the tensor must be a vector.
fn only_axis(axes: &[i64], rank: usize) -> Result<usize> {
    match *axes {
        [] if rank == 1 => Ok(0),
        [] => bail!("without an axis x must be a vector, but it has rank {rank}"),
        [axis] => axis_index(axis, rank),
        _ => bail!("there must be one axis or none, not {axes:?}"),
    }
}

fn unique(ctx: &mut Ctx<'_>, index_type: DType) -> Result<()> {
    let x = ctx.take_input(0);
    let axis = match ctx.input_count() {
        1 => only_axis(&[], x.rank())?,
        _ => only_axis(&vector(ctx, 1, "axis")?, x.rank())?,
    };
    let order: Shape = once(axis).chain((0..x.rank()).filter(|&other| other != axis)).collect();
    let classes = Classes::of_rows(ctx, &transpose(ctx, &x, &order)?, x.shape()[axis])?;
    let firsts = vector_of(ctx, DType::I64, &classes.firsts)?;
    ctx.output(gather(ctx, &x, &firsts, axis as i64, 0)?)?;
    ctx.output(vector_of(ctx, index_type, &classes.of)?)?;
    if ctx.output_count() == 3 {
        let mut counts = counters(ctx, firsts.len())?;
        classes.of.iter().for_each(|&class| counts[class as usize] += 1);
        ctx.output(vector_of(ctx, index_type, &counts)?)?;
    }
    Ok(())
}

fn unique_shape(op: &mut Inference<'_>) -> Result<()> {
    let x = op.input(0);
    if op.input_count() == 1 {
        x.with_rank::<1>()?;
        op.output([None])?;
        op.output(x)?;
    } else {
        let axis = op.ints(1).zip(x.rank()).map(|(axes, rank)| only_axis(&axes, rank));
        op.output(x.rank().map_or(StaticShape::UNKNOWN, StaticShape::of_rank))?;
        op.output([axis.transpose()?.and_then(|axis| x.dim(axis as isize))])?;
    }
    (2..op.output_count()).try_for_each(|_| op.output([None]))
}
