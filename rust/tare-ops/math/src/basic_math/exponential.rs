//! Exponentials, logarithms, roots and fixed powers.

use tare_ops_kit::*;

use super::{complex_functions as complex, scalar, vector};
use crate::Number;
use crate::declare::*;
use crate::elementwise::map;
use crate::number::{to_double, to_single};

pub const OPS: &[OpDef] = &[
    unary("Exp(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Exp")
        .doc("Computes `e` to the power `x`.")
        .run(|ctx| vector(ctx, cpu::Unary::Exp, f64::exp, C128::exp)),
    unary("Expm1(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Expm1")
        .doc("Computes `exp(x) - 1`, precisely even near zero.")
        .run(|ctx| scalar(ctx, f32::exp_m1, f64::exp_m1, complex::exp_m1)),
    unary("Log(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Log")
        .doc("Computes the natural logarithm.")
        .run(|ctx| vector(ctx, cpu::Unary::Log, f64::ln, C128::ln)),
    unary("Log1p(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Log1p")
        .doc("Computes `ln(1 + x)`, precisely even near zero.")
        .run(|ctx| scalar(ctx, f32::ln_1p, f64::ln_1p, complex::ln_1p)),
    unary("Sqrt(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Sqrt")
        .doc("Computes the square root.")
        .run(map!(|x|
            floats => x.sqrt(),
            C64 => to_single(complex::sqrt(to_double(x))),
            C128 => complex::sqrt(x),
        )),
    unary("Rsqrt(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Rsqrt")
        .doc("Computes `1 / sqrt(x)`.")
        .run(map!(|x|
            floats => 1.0 / x.sqrt(),
            C64 => to_single(C128::ONE.over(complex::sqrt(to_double(x)))),
            C128 => C128::ONE.over(complex::sqrt(x)),
        )),
    unary("Square(x: T) -> (y: T)", ON_NUMBERS)
        .java("math.Square")
        .doc("Computes `x * x`.")
        .run(map!(|x| floats integers complex => x.times(x))),
    unary("Reciprocal(x: T) -> (y: T)", ON_INEXACT_OR_SIGNED)
        .java("math.Reciprocal")
        .doc("Computes `1 / x`.")
        .run(reciprocal),
    unary("Inv(x: T) -> (y: T)", ON_INEXACT_OR_SIGNED).doc("Computes `1 / x`.").run(reciprocal),
];

fn reciprocal(ctx: &mut Ctx<'_>) -> Result<()> {
    map!(|x| floats complex => T::ONE.over(x))(ctx)
}
