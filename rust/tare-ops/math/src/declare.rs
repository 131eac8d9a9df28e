//! The type sets, shape rules and checks that element-wise ops share.

use tare_ops_kit::*;

pub const INEXACT: Types = FLOATS.and(COMPLEX);

pub const ON_FLOATS: &[Attr] = &[Attr::dtype("T", FLOATS)];
pub const ON_INEXACT: &[Attr] = &[Attr::dtype("T", INEXACT)];
pub const ON_INEXACT_OR_SIGNED: &[Attr] = &[Attr::dtype("T", INEXACT.and(SIGNED))];
pub const ON_INTEGERS: &[Attr] = &[Attr::dtype("T", INTEGERS)];
pub const ON_REALS: &[Attr] = &[Attr::dtype("T", REALS)];
pub const ON_NUMBERS: &[Attr] = &[Attr::dtype("T", NUMBERS)];

/// An op whose output has its first input's shape.
pub const fn unary(signature: &'static str, attrs: &'static [Attr]) -> OpDef {
    OpDef::new(signature).attrs(attrs).shape(same_as_input)
}

/// An op that broadcasts its inputs.
pub const fn binary(signature: &'static str, attrs: &'static [Attr]) -> OpDef {
    OpDef::new(signature).attrs(attrs).shape(broadcast_inputs)
}

pub fn broadcast_inputs(op: &mut Inference<'_>) -> Result<()> {
    let shape = (1..op.input_count())
        .try_fold(op.input(0).clone(), |shape, at| broadcast_static(&shape, op.input(at)))?;
    op.output(shape)
}

/// The shape function of an op whose inputs and output all have one shape.
pub fn merge_inputs(op: &mut Inference<'_>) -> Result<()> {
    let shape = (0..op.input_count())
        .try_fold(StaticShape::UNKNOWN, |shape, at| shape.merge(op.input(at)))?;
    op.output(shape)
}

pub fn ensure_same_shapes(ctx: &Ctx<'_>, inputs: std::ops::Range<usize>) -> Result<()> {
    let first = ctx.input(inputs.start);
    match ctx.inputs(inputs).find(|input| input.shape() != first.shape()) {
        Some(other) => bail!("{first} and {other} must have the same shape"),
        None => Ok(()),
    }
}

pub fn forward(ctx: &mut Ctx<'_>, input: usize) -> Result<()> {
    let tensor = ctx.take_input(input);
    ctx.output(tensor)
}
