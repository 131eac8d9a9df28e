//! Joining tensors along an axis that they have, or along a new one.

use std::ops::Range;

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement;

const N: Attr = Attr::int("N").min(2);

pub const OPS: &[OpDef] = &[
    OpDef::new("Concat(concat_dim: int32, values: N * T) -> (output: T)")
        .attrs(&[N, T])
        .doc("Joins tensors along an axis.")
        .shape(|op| concat_shape(op, 1..op.input_count(), 0))
        .run(|ctx| concat(ctx, 1..ctx.input_count(), 0)),
    OpDef::new("ConcatV2(values: N * T, axis: Tidx) -> (output: T)")
        .attrs(&[N, T, index_type("Tidx")])
        .java("core.Concat")
        .doc("Joins tensors along an axis.")
        .shape(|op| concat_shape(op, 0..op.input_count() - 1, op.input_count() - 1))
        .run(|ctx| concat(ctx, 0..ctx.input_count() - 1, ctx.input_count() - 1)),
    OpDef::new(
        "ConcatOffset(concat_dim: int32, shape: N * shape_type) -> (offset: N * shape_type)",
    )
    .attrs(&[N, index_type("shape_type")])
    .java("core.ConcatOffset")
    .doc("Gives the place at which each tensor of these shapes starts once they are joined.")
    .shape(|op| (1..op.input_count()).try_for_each(|input| op.output(op.input(input))))
    .run(concat_offset),
    OpDef::new("Pack(values: N * T) -> (output: T)")
        .attrs(&[N.min(1), T, Attr::int("axis").or_int(0)])
        .java("core.Stack")
        .doc("Joins tensors of one shape along a new axis.")
        .shape(pack_shape)
        .kernel(|node| {
            let axis = node.attr("axis")?;
            kernel(move |ctx| {
                let packed = movement::stack(ctx, &listed(ctx, 0..ctx.input_count()), axis)?;
                ctx.output(packed)
            })
        }),
];

fn concat(ctx: &mut Ctx<'_>, values: Range<usize>, axis: usize) -> Result<()> {
    let axis = ctx.input(axis);
    ensure!(axis.rank() <= 1, "the axis must be a scalar, but is {axis}");
    let joined = movement::concat(ctx, &listed(ctx, values), int(axis)?)?;
    ctx.output(joined)
}

fn concat_shape(op: &mut Inference<'_>, values: Range<usize>, axis: usize) -> Result<()> {
    op.input(axis).with_rank::<0>()?;
    let Some(rank) = values.clone().find_map(|input| op.input(input).rank()) else { return Ok(()) };
    ensure!(rank > 0, "scalars can't be concatenated; stack them instead");
    let mut shape = StaticShape::of_rank(rank);
    let Some(axis) = op.int(axis) else { return op.output(shape) };
    let axis = axis_index(axis, rank)?;
    let mut total = Some(0_usize);
    for input in values.clone() {
        let part = op.input(input).merge(&StaticShape::of_rank(rank))?;
        total = total
            .zip(part.dim(axis as isize))
            .and_then(|(total, len)| checked_dim(total.checked_add(len)).ok());
        shape = shape.merge(&with_dim(&part, axis, None))?;
    }
    let shape = with_dim(&shape, axis, total);
    let ints = if axis == 0 { joined_ints(op, values, &shape) } else { None };
    op.output_fact(fact_with(shape, ints))
}

/// The elements of the inputs end to end, if the result is small.
fn joined_ints(
    op: &Inference<'_>,
    inputs: Range<usize>,
    result: &StaticShape,
) -> Option<Vec<Option<i64>>> {
    let size = result.size().filter(|&size| size <= Fact::SMALL)?;
    // Where all parts have one size, that of a part whose own shape is unknown follows from it.
    let even = (op.node.op_name() == "Pack").then(|| vec![None; size / inputs.len()]);
    let parts = inputs.map(|input| partial_ints(op.fact(input)).or_else(|| even.clone()));
    Some(parts.collect::<Option<Vec<_>>>()?.concat())
}

fn pack_shape(op: &mut Inference<'_>) -> Result<()> {
    let count = op.input_count();
    let part =
        (0..count).try_fold(StaticShape::UNKNOWN, |shape, input| shape.merge(op.input(input)))?;
    let Some(mut dims) = part.dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    let axis = axis_index(op.node.attr("axis")?, dims.len() + 1)?;
    dims.insert(axis, Some(count));
    let shape = dims.into();
    let ints = if axis == 0 { joined_ints(op, 0..count, &shape) } else { None };
    op.output_fact(fact_with(shape, ints))
}

fn concat_offset(ctx: &mut Ctx<'_>) -> Result<()> {
    let first = vector_ints(ctx.input(1), "a shape")?;
    let axis = axis_index(scalar_int(ctx.input(0), "concat_dim")?, first.len())?;
    let mut offset: Ints = smallvec![0; first.len()];
    for input in 1..ctx.input_count() {
        let dims = vector_ints(ctx.input(input), "a shape")?;
        ensure!(
            dims.len() == first.len()
                && (0..dims.len()).all(|at| at == axis || dims[at] == first[at]),
            "shapes {first:?} and {dims:?} must be equal but for axis {axis}"
        );
        let dtype = ctx.input(input).dtype();
        ctx.output(tensor_of_ints(dtype, [dims.len()], offset.iter().copied(), ctx.purse())?)?;
        offset[axis] = offset[axis].saturating_add(dims[axis]);
    }
    Ok(())
}
