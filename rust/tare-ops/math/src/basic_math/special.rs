//! The error and gamma functions, and their relatives.

use std::f64::consts::{FRAC_2_SQRT_PI, PI, SQRT_2};

use tare_ops_kit::*;

use super::in_double;
use crate::declare::*;
use crate::elementwise::map_vectors;

pub const OPS: &[OpDef] = &[
    unary("Erf(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Erf")
        .doc("Computes the error function.")
        .run(|ctx| match ctx.input(0).dtype() {
            DType::F64 => in_double(ctx, libm::erf),
            _ => map_vectors(ctx, cpu::Unary::Erf),
        }),
    unary("Erfc(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Erfc")
        .doc("Computes `1 - erf(x)`, precisely even for large `x`.")
        .run(|ctx| in_double(ctx, libm::erfc)),
    unary("Erfinv(x: T) -> (y: T)", ON_FLOATS)
        .java("math.erfinv")
        .doc("Computes the inverse of the error function.")
        .run(|ctx| in_double(ctx, inverse_erf)),
    unary("Ndtri(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Ndtri")
        .doc("Gives the quantile of the standard normal distribution.")
        .run(|ctx| in_double(ctx, normal_quantile)),
    unary("Lgamma(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Lgamma")
        .doc("Computes `ln |Γ(x)|`.")
        .run(|ctx| in_double(ctx, libm::lgamma)),
    unary("Digamma(x: T) -> (y: T)", ON_FLOATS)
        .java("math.Digamma")
        .doc("Computes the derivative of `ln |Γ(x)|`.")
        .run(|ctx| in_double(ctx, digamma)),
];

fn inverse_erf(y: f64) -> f64 {
    if y.abs() <= 0.5 {
        return refine(y / FRAC_2_SQRT_PI, |x| libm::erf(x) - y);
    }
    inverse_erfc(1.0 - y.abs()).copysign(y)
}

/// For `y` up to a half, where `1 - y` would lose its digits.
fn inverse_erfc(y: f64) -> f64 {
    if y == 0.0 {
        return f64::INFINITY;
    }
    // The start is formula 26.2.22 of Abramowitz and Stegun, which is within 0.003.
    let t = (-2.0 * (0.5 * y).ln()).sqrt();
    let start = t - (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t));
    refine(start / SQRT_2, |x| y - libm::erfc(x))
}

/// Halley's method, for an `excess` that has the slope of `erf`. Each step triples the digits.
fn refine(start: f64, excess: impl Fn(f64) -> f64) -> f64 {
    (0..3).fold(start, |x, _| {
        let step = excess(x) / (FRAC_2_SQRT_PI * (-x * x).exp());
        x - step / (1.0 + x * step)
    })
}

fn normal_quantile(p: f64) -> f64 {
    SQRT_2 * if p < 0.25 { -inverse_erfc(2.0 * p) } else { inverse_erf(2.0 * p - 1.0) }
}

fn digamma(mut x: f64) -> f64 {
    /// The Bernoulli numbers B(2k) over 2k, from k = 7 down.
    const SERIES: [f64; 7] = [
        1.0 / 12.0,
        -691.0 / 32760.0,
        1.0 / 132.0,
        -1.0 / 240.0,
        1.0 / 252.0,
        -1.0 / 120.0,
        1.0 / 12.0,
    ];
    let mut shift = 0.0;
    if x <= 0.0 {
        if x == x.floor() {
            return f64::NAN;
        }
        shift = PI / (PI * (x - x.round())).tan();
        x = 1.0 - x;
    }
    while x < 10.0 {
        shift += 1.0 / x;
        x += 1.0;
    }
    let series = SERIES.iter().fold(0.0, |sum, term| (sum + term) / (x * x));
    x.ln() - 0.5 / x - series - shift
}
