//! The gradients of functions whose slope follows from their output.
//!
//! For `Tanh` and `Sigmoid` the caller conjugates a complex output. The others do that themselves,
//! and keep a zero gradient zero where their slope is infinite.

use tare_ops_kit::*;

use super::aligned;
use crate::Number;
use crate::declare::*;
use crate::elementwise::zip;
use crate::number::unless_zero;

pub const OPS: &[OpDef] = &[
    unary("TanhGrad(y: T, dy: T) -> (z: T)", ON_INEXACT)
        .java("math.TanhGrad")
        .doc("Carries gradients back through `Tanh`, given its output.")
        .run(|ctx| aligned(ctx, zip!(|y, dy| floats complex => dy * (1.0 - y * y)))),
    unary("SigmoidGrad(y: T, dy: T) -> (z: T)", ON_INEXACT)
        .java("math.SigmoidGrad")
        .doc("Carries gradients back through `Sigmoid`, given its output.")
        .run(|ctx| aligned(ctx, zip!(|y, dy| floats complex => dy * y * (1.0 - y)))),
    unary("SqrtGrad(y: T, dy: T) -> (z: T)", ON_INEXACT)
        .java("math.SqrtGrad")
        .doc("Carries gradients back through `Sqrt`, given its output.")
        .run(|ctx| {
            aligned(
                ctx,
                zip!(|y, dy| floats complex => unless_zero(dy, (dy * 0.5).over(y.conjugate()))),
            )
        }),
    unary("RsqrtGrad(y: T, dy: T) -> (z: T)", ON_INEXACT)
        .java("math.RsqrtGrad")
        .doc("Carries gradients back through `Rsqrt`, given its output.")
        .run(|ctx| {
            aligned(
                ctx,
                zip!(|y, dy| floats complex =>
                    unless_zero(dy, dy * y.conjugate() * (y * y).conjugate() * -0.5)
                ),
            )
        }),
    unary("ReciprocalGrad(y: T, dy: T) -> (z: T)", ON_INEXACT)
        .java("math.ReciprocalGrad")
        .doc("Carries gradients back through `Reciprocal`, given its output.")
        .run(reciprocal),
    unary("InvGrad(y: T, dy: T) -> (z: T)", ON_INEXACT)
        .java("nn.InvGrad")
        .doc("Carries gradients back through `Inv`, given its output.")
        .run(reciprocal),
];

fn reciprocal(ctx: &mut Ctx<'_>) -> Result<()> {
    aligned(
        ctx,
        zip!(|y, dy| floats complex => unless_zero(dy, -dy * y.conjugate() * y.conjugate())),
    )
}
