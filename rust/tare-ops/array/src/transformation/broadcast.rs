//! Repeating a tensor, and working out how two shapes broadcast.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{View, broadcast, read};

pub const OPS: &[OpDef] = &[
    OpDef::new("BroadcastTo(input: T, shape: Tidx) -> (output: T)")
        .attrs(&[T, index_type("Tidx")])
        .java("core.BroadcastTo")
        .doc("Repeats a tensor along the axes that it lacks or that have one place, to fill a shape.")
        .shape(broadcast_to_shape)
        .run(|ctx| ctx.output(broadcast(ctx, ctx.input(0), shape_input(ctx, 1)?)?)),
    OpDef::new("Tile(input: T, multiples: Tmultiples) -> (output: T)")
        .attrs(&[T, index_type("Tmultiples")])
        .java("core.Tile")
        .doc("Repeats a tensor `multiples[i]` times along each axis `i`.")
        .shape(tile_shape)
        .run(tile),
    OpDef::new("BroadcastArgs(s0: T, s1: T) -> (r0: T)")
        .attrs(&[index_type("T")])
        .java("core.BroadcastDynamicShape")
        .doc("Gives the shape that two shapes broadcast to.")
        .shape(|op| {
            let ([a], [b]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
            op.output([a.zip(b).map(|(a, b)| a.max(b))])
        })
        .run(|ctx| {
            let shape = broadcast_shapes(&shape_input(ctx, 0)?, &shape_input(ctx, 1)?)?;
            ctx.output(vector_of(ctx, ctx.input(0).dtype(), &shape)?)
        }),
    OpDef::new("BroadcastGradientArgs(s0: T, s1: T) -> (r0: T, r1: T)")
        .attrs(&[index_type("T")])
        .java("core.BroadcastGradientArgs")
        .doc("Gives the axes along which each of two shapes is repeated when they broadcast.")
        .shape(|op| (0..2).try_for_each(|input| op.input(input).with_rank::<1>().and_then(|_| op.output([None]))))
        .run(broadcast_gradient_args),
];

fn broadcast_to_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(1).with_rank::<1>()?;
    let (input, target) = (op.input(0), op.value_as_shape(1)?);
    let (Some(dims), Some(wanted)) = (input.dims(), target.dims()) else {
        return op.output(target);
    };
    ensure!(dims.len() <= wanted.len(), "can't broadcast shape {input} to {target}");
    let fixed = dims.iter().map(|dim| dim.filter(|&dim| dim > 1));
    op.output(target.merge(&StaticShape::of(
        std::iter::repeat_n(None, wanted.len() - dims.len()).chain(fixed),
    ))?)
}

fn tile(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, multiples) = (ctx.input(0), shape_input(ctx, 1)?);
    ensure!(
        multiples.rank() == input.rank(),
        "multiples {multiples} must have a value for each axis of {input}"
    );
    let tiled = |(&dim, &times): (&usize, &usize)| checked_dim(dim.checked_mul(times));
    let shape = input.shape().iter().zip(multiples.iter()).map(tiled).collect::<Result<Shape>>()?;
    let mut view = View::whole(&input.shape().iter().flat_map(|&dim| [1, dim]).collect::<Shape>());
    for (axis, &times) in multiples.iter().enumerate() {
        view = view.repeated(2 * axis, times);
    }
    ctx.output(read(ctx, input, &view, shape)?)
}

fn tile_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(1).with_rank::<1>()?;
    let multiples = op.value_as_shape(1)?;
    let input = op.input(0).merge(&ranked(multiples.rank()))?;
    let Some(dims) = input.dims() else { return Ok(()) };
    let tiled = |(axis, &dim): (usize, &Dim)| match (dim, multiples.dim(axis as isize)) {
        (Some(0), _) | (_, Some(0)) => Some(0),
        (dim, times) => checked_dim(dim?.checked_mul(times?)).ok(),
    };
    op.output(StaticShape::of(dims.iter().enumerate().map(tiled)))
}

fn broadcast_gradient_args(ctx: &mut Ctx<'_>) -> Result<()> {
    let (a, b) = (shape_input(ctx, 0)?, shape_input(ctx, 1)?);
    let rank = broadcast_shapes(&a, &b)?.rank();
    [&a, &b].into_iter().try_for_each(|dims| {
        // As in TensorFlow, an axis of one place counts even if the other shape has one there too.
        let missing = rank - dims.rank();
        let is_repeated = |&axis: &usize| a != b && (axis < missing || dims[axis - missing] == 1);
        let axes: Shape = (0..rank).filter(is_repeated).collect();
        ctx.output(vector_of(ctx, ctx.input(0).dtype(), &axes)?)
    })
}
