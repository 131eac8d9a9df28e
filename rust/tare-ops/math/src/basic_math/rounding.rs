//! Rounding to whole numbers, and telling finite numbers from the rest.

use tare_ops_kit::*;

use crate::declare::*;
use crate::elementwise::map;

pub const OPS: &[OpDef] = &[
    unary("Floor(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Floor")
        .doc("Rounds down.")
        .run(map!(|x| floats => x.floor())),
    unary("Ceil(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Ceil")
        .doc("Rounds up.")
        .run(map!(|x| floats => x.ceil())),
    unary("Rint(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Rint")
        .doc("Rounds to the nearest whole number, and ties to the even one.")
        .run(round),
    unary("Round(x: T) -> (y: T)", ON_INEXACT_OR_SIGNED)
        .java("math.Round")
        .doc("Rounds floats as `Rint` does. Integers all become zero, as in TensorFlow 2.18.")
        .run(round),
    unary("IsFinite(x: T) -> (y: bool)", ON_FLOATS)
        .java("math.IsFinite")
        .doc("Says which elements are neither infinite nor NaN.")
        .run(map!(|x| floats => Bool::from(x.is_finite()))),
    unary("IsInf(x: T) -> (y: bool)", ON_FLOATS)
        .java("math.IsInf")
        .doc("Says which elements are infinite.")
        .run(map!(|x| floats => Bool::from(x.is_infinite()))),
    unary("IsNan(x: T) -> (y: bool)", ON_FLOATS)
        .java("math.IsNan")
        .doc("Says which elements are NaN.")
        .run(map!(|x| floats => Bool::from(x.is_nan()))),
];

fn round(ctx: &mut Ctx<'_>) -> Result<()> {
    let x = ctx.input(0);
    // A fault of TensorFlow's kernel, which `tf.round` hides by never giving it integers.
    if x.dtype().is_integer() {
        return ctx.output(ctx.zeros(x.dtype(), x.shape())?);
    }
    map!(|x| floats => x.round_ties_even())(ctx)
}
