//! Segments whose rows lie anywhere. A row with a negative id is left out.

use tare_ops_kit::*;
use tare_ops_math::Reducer;

use super::{Fold, Start};
use crate::declare::*;

const IDS: Attr = Attr::dtype("Tindices", INDICES);
const COUNT: Attr = index_type("Tnumsegments");

macro_rules! unsorted {
    ($name:literal, $reducer:ident) => {
        OpDef::new(concat!(
            $name,
            "(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: T)"
        ))
        .java(concat!("math.", $name))
        .shape(unsorted_shape)
        .run(|ctx| reduce(ctx, Reducer::$reducer))
    };
}

pub const OPS: &[OpDef] = &[
    unsorted!("UnsortedSegmentSum", Sum)
        .attrs(&[NUMBER, Attr::dtype("Tindices", INDICES.with(DType::I16)), COUNT])
        .doc("Adds up the slices of each segment."),
    unsorted!("UnsortedSegmentProd", Prod)
        .attrs(&[NUMBER, IDS, COUNT])
        .doc("Multiplies the slices of each segment."),
    unsorted!("UnsortedSegmentMax", Max)
        .attrs(&[REAL, IDS, COUNT])
        .doc("Gives the maximum of each segment, or the lowest finite value for an empty one."),
    unsorted!("UnsortedSegmentMin", Min)
        .attrs(&[REAL, IDS, COUNT])
        .doc("Gives the minimum of each segment, or the highest finite value for an empty one."),
];

fn reduce(ctx: &mut Ctx<'_>, reducer: Reducer) -> Result<()> {
    let (data, ids) = (ctx.input(0), ctx.input(1));
    let count = scalar_size(ctx.input(2), "num_segments")?;
    let Some(row) = data.shape().strip_prefix(&ids.shape()[..]) else {
        bail!("the shape of data {data} must start with that of segment_ids {ids}")
    };
    let ids = indices(ids, ctx.purse())?;
    if let Some(at) = ids.iter().position(|&id| id >= count as i64).filter(|_| !data.is_empty()) {
        bail!("element {at} of segment_ids is {}, which is not in [0, {count})", ids[at]);
    }
    let fold = Fold { start: Start::Finite, ..Fold::new(reducer, &ids) };
    let totals = fold.run(ctx, data, stacked(count, row))?;
    ctx.output(narrowed(totals, data.dtype(), ctx.purse())?)
}

fn unsorted_shape(op: &mut Inference<'_>) -> Result<()> {
    let (ids, count) = (op.input(1), static_size(op, 2, "num_segments")?);
    let Some(rank) = ids.rank() else { return Ok(()) };
    let Some(dims) = op.input(0).with_rank_at_least(rank)? else { return Ok(()) };
    ids.merge(&dims[..rank].to_vec().into())?;
    op.output([&[count], &dims[rank..]].concat())
}
