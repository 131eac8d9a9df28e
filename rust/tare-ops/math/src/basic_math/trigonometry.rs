//! Circular and hyperbolic functions, and their inverses. Angles are in radians.

use tare_ops_kit::*;

use super::{complex_functions as complex, scalar, vector};
use crate::declare::*;
use crate::elementwise::zip;

pub const OPS: &[OpDef] = &[
    unary("Sin(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Sin")
        .doc("Computes the sine.")
        .run(|ctx| scalar(ctx, f32::sin, f64::sin, C128::sin)),
    unary("Cos(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Cos")
        .doc("Computes the cosine.")
        .run(|ctx| scalar(ctx, f32::cos, f64::cos, C128::cos)),
    unary("Tan(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Tan")
        .doc("Computes the tangent.")
        .run(|ctx| scalar(ctx, f32::tan, f64::tan, complex::tan)),
    unary("Asin(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Asin")
        .doc("Computes the inverse sine.")
        .run(|ctx| scalar(ctx, f32::asin, f64::asin, complex::asin)),
    unary("Acos(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Acos")
        .doc("Computes the inverse cosine.")
        .run(|ctx| scalar(ctx, f32::acos, f64::acos, complex::acos)),
    unary("Atan(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Atan")
        .doc("Computes the inverse tangent.")
        .run(|ctx| scalar(ctx, f32::atan, f64::atan, complex::atan)),
    binary("Atan2(y: T, x: T) -> (z: T)", ON_FLOATS)
        .java("math.Atan2")
        .doc("Gives the angle of the point `(x, y)`, from -π to π.")
        .run(zip!(|y, x| floats => y.atan2(x))),
    unary("Sinh(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Sinh")
        .doc("Computes the hyperbolic sine.")
        .run(|ctx| scalar(ctx, f32::sinh, f64::sinh, C128::sinh)),
    unary("Cosh(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Cosh")
        .doc("Computes the hyperbolic cosine.")
        .run(|ctx| scalar(ctx, f32::cosh, f64::cosh, C128::cosh)),
    unary("Tanh(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Tanh")
        .doc("Computes the hyperbolic tangent.")
        .run(|ctx| vector(ctx, cpu::Unary::Tanh, f64::tanh, complex::tanh)),
    unary("Asinh(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Asinh")
        .doc("Computes the inverse hyperbolic sine.")
        .run(|ctx| scalar(ctx, libm::asinhf, libm::asinh, complex::asinh)),
    unary("Acosh(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Acosh")
        .doc("Computes the inverse hyperbolic cosine.")
        .run(|ctx| scalar(ctx, libm::acoshf, libm::acosh, complex::acosh)),
    unary("Atanh(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Atanh")
        .doc("Computes the inverse hyperbolic tangent.")
        .run(|ctx| scalar(ctx, libm::atanhf, libm::atanh, complex::atanh)),
];
