//! The activation functions of neural networks. NaN stays NaN.

use tare_ops_kit::*;

use super::{complex_functions as complex, vector};
use crate::Number;
use crate::declare::*;
use crate::elementwise::{apply, map, map_with};

pub const LEAKY: &[Attr] =
    &[Attr::float("alpha").or_float(0.2), Attr::dtype("T", FLOATS).or_type(DType::F32)];

/// SELU's slopes just below zero, and above it.
pub const SELU_BELOW: f64 = 1.758_099_340_847_376_8;
pub const SELU_ABOVE: f64 = 1.050_700_987_355_480_5;

pub const OPS: &[OpDef] = &[
    unary("Relu(features: T) -> (activations: T)", ON_REALS)
        .java("nn.Relu")
        .doc("Computes `max(x, 0)`.")
        .run(map!(|x| floats integers => x.greater(T::ZERO))),
    unary("Relu6(features: T) -> (activations: T)", ON_REALS)
        .java("nn.Relu6")
        .doc("Computes `min(max(x, 0), 6)`.")
        .run(map!(|x| floats integers => x.greater(T::ZERO).lesser(6 as T))),
    unary("LeakyRelu(features: T) -> (activations: T)", LEAKY)
        .java("nn.LeakyRelu")
        .doc("Gives `x` where it is positive, and `alpha * x` elsewhere.")
        .kernel(|node| {
            let alpha: f32 = node.attr("alpha")?;
            kernel(map!(|x| floats => if x > 0.0 { x } else { x * T::from(alpha) }))
        }),
    unary("Elu(features: T) -> (activations: T)", ON_FLOATS)
        .java("nn.Elu")
        .doc("Gives `exp(x) - 1` where `x` is negative, and `x` elsewhere.")
        .run(|ctx| exponential_linear(ctx, 1.0, 1.0)),
    unary("Selu(features: T) -> (activations: T)", ON_FLOATS)
        .java("nn.Selu")
        .doc("Computes the scaled exponential linear unit, which keeps mean and variance.")
        .run(|ctx| exponential_linear(ctx, SELU_BELOW, SELU_ABOVE)),
    unary("Sigmoid(x: T) -> (y: T)", ON_INEXACT)
        .java("math.Sigmoid")
        .doc("Computes `1 / (1 + exp(-x))`.")
        .run(|ctx| {
            vector(ctx, cpu::Unary::Sigmoid, |x| 1.0 / (1.0 + (-x).exp()), complex::sigmoid)
        }),
    unary("Softplus(features: T) -> (activations: T)", ON_FLOATS)
        .java("math.Softplus")
        .doc("Computes `ln(1 + exp(x))`.")
        .run(map!(|x| floats => x.max(0.0) + (-x.abs()).exp().ln_1p())),
    unary("Softsign(features: T) -> (activations: T)", ON_FLOATS)
        .java("nn.Softsign")
        .doc("Computes `x / (1 + |x|)`.")
        .run(map!(|x| floats => x / (1.0 + x.abs()))),
];

/// `below * (exp(x) - 1)` for negative `x`, and `above * x` for the rest.
fn exponential_linear(ctx: &mut Ctx<'_>, below: f64, above: f64) -> Result<()> {
    let dtype = ctx.input(0).dtype();
    if dtype == DType::F64 {
        return map_with(ctx, |x: f64| if x < 0.0 { below * x.exp_m1() } else { above * x });
    }
    let (below, above) = (below as f32, above as f32);
    apply(ctx, dtype, &|inputs, out| {
        let (x, out) = (bytemuck::cast_slice(inputs[0]), bytemuck::cast_slice_mut(out));
        cpu::Unary::Exp.apply(x, out);
        for (out, &x) in out.iter_mut().zip(x) {
            // Near zero the subtraction would cancel, and the series is exact to the last bit.
            let series = x + x * x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0)));
            let exp_m1 = if x > -0.1 { series } else { *out - 1.0 };
            *out = if x < 0.0 { below * exp_m1 } else { above * x };
        }
    })
}
