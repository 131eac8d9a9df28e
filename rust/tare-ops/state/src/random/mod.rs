//! Random ops. With a seed, each gives the very numbers that TensorFlow's CPU kernel does.

mod distributions;
pub mod multinomial;
mod philox;
pub mod stateful;
pub mod stateless;
mod stream;

use tare_ops_kit::*;

/// The shape function of an op whose first input spells its output's shape.
fn requested_shape(op: &mut Inference<'_>) -> Result<()> {
    op.output(op.value_as_shape(0)?)
}

/// The output of such an op, yet to be filled.
fn requested_tensor(ctx: &Ctx<'_>, dtype: DType) -> Result<Tensor> {
    let dims = ctx.input(0);
    ensure!(dims.rank() == 1, "shape must be a vector, but is {dims}");
    ctx.unfilled(dtype, shape_from(dims)?)
}
