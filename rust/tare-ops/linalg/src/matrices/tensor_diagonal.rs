//! The diagonal of a tensor whose shape is another shape twice over.

use tare_ops_array::movement::{View, read, write};
use tare_ops_kit::*;

use super::joined;

const ATTRS: &[Attr] = &[Attr::dtype("T", FLOATS.and(COMPLEX).and(INDICES))];

pub const OPS: &[OpDef] = &[
    OpDef::new("Diag(diagonal: T) -> (output: T)")
        .attrs(ATTRS)
        .java("linalg.TensorDiag")
        .doc(
            "Makes a tensor of twice the rank, with the input on its diagonal and zeros elsewhere.",
        )
        .shape(|op| {
            op.input(0).with_rank_at_least(1)?;
            op.output(op.input(0).concat(op.input(0)))
        })
        .run(diag),
    OpDef::new("DiagPart(input: T) -> (diagonal: T)")
        .attrs(ATTRS)
        .java("linalg.TensorDiagPart")
        .doc("Gives the diagonal of a tensor whose shape has two equal halves.")
        .shape(|op| {
            op.input(0).with_rank_at_least(2)?;
            op.output(half(op.input(0))?)
        })
        .run(diag_part),
];

fn diagonal(len: usize) -> View {
    View::whole(&[len, len]).diagonal(0, 1)
}

fn diag(ctx: &mut Ctx<'_>) -> Result<()> {
    let values = ctx.input(0);
    ensure!(values.rank() > 0, "the diagonal needs rank 1 at least, but is {values}");
    let mut out = ctx.zeros(values.dtype(), joined(values.shape(), values.shape()))?;
    write(ctx, values, &View::whole(&[values.len()]), &mut out, &diagonal(values.len()))?;
    ctx.output(out)
}

fn half(shape: &StaticShape) -> Result<StaticShape> {
    let Some(dims) = shape.dims() else { return Ok(StaticShape::UNKNOWN) };
    let (first, second) = dims.split_at(dims.len() / 2);
    let merged = StaticShape::from(first.to_vec()).merge(&second.to_vec().into());
    merged.map_err(|_| error!("shape {shape} must have two equal halves"))
}

fn diag_part(ctx: &mut Ctx<'_>) -> Result<()> {
    let input = ctx.input(0);
    half(&input.shape().into())?;
    let shape = Shape::from(&input.shape()[..input.rank() / 2]);
    ctx.output(read(ctx, input, &diagonal(shape.checked_size()?), shape)?)
}
