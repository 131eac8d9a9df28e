//! The gradients of activation functions.

use tare_ops_kit::*;

use super::aligned;
use crate::Number;
use crate::basic_math::activation::{LEAKY, SELU_ABOVE, SELU_BELOW};
use crate::declare::*;
use crate::elementwise::zip;

pub const OPS: &[OpDef] = &[
    backprop("ReluGrad(gradients: T, features: T) -> (backprops: T)", ON_REALS)
        .java("nn.ReluGrad")
        .doc("Carries gradients back through `Relu`, given its input.")
        .run(|ctx| aligned(ctx, zip!(|dy, x| floats integers => gated(dy, x > T::ZERO)))),
    backprop("Relu6Grad(gradients: T, features: T) -> (backprops: T)", ON_REALS)
        .java("nn.Relu6Grad")
        .doc("Carries gradients back through `Relu6`, given its input.")
        .run(|ctx| {
            aligned(ctx, zip!(|dy, x| floats integers => gated(dy, x > T::ZERO && x < 6 as T)))
        }),
    backprop("LeakyReluGrad(gradients: T, features: T) -> (backprops: T)", LEAKY)
        .java("data.LeakyReluGrad")
        .doc("Carries gradients back through `LeakyRelu`, given its input.")
        .kernel(|node| {
            let alpha: f32 = node.attr("alpha")?;
            let run = zip!(|dy, x| floats => if x > 0.0 { dy } else { dy * T::from(alpha) });
            kernel(move |ctx| aligned(ctx, run))
        }),
    backprop("EluGrad(gradients: T, outputs: T) -> (backprops: T)", ON_FLOATS)
        .java("nn.EluGrad")
        .doc("Carries gradients back through `Elu`, given its output.")
        .run(|ctx| aligned(ctx, zip!(|dy, y| floats => if y < 0.0 { dy * (y + 1.0) } else { dy }))),
    backprop("SeluGrad(gradients: T, outputs: T) -> (backprops: T)", ON_FLOATS)
        .java("nn.SeluGrad")
        .doc("Carries gradients back through `Selu`, given its output.")
        .run(|ctx| {
            aligned(
                ctx,
                zip!(|dy, y|
                    floats => dy * if y < 0.0 { y + SELU_BELOW as T } else { SELU_ABOVE as T }
                ),
            )
        }),
    backprop("SoftplusGrad(gradients: T, features: T) -> (backprops: T)", ON_FLOATS)
        .java("math.SoftplusGrad")
        .doc("Carries gradients back through `Softplus`, given its input.")
        .run(|ctx| aligned(ctx, zip!(|dy, x| floats => dy / (1.0 + (-x).exp())))),
    backprop("SoftsignGrad(gradients: T, features: T) -> (backprops: T)", ON_FLOATS)
        .java("nn.SoftsignGrad")
        .doc("Carries gradients back through `Softsign`, given its input.")
        .run(|ctx| aligned(ctx, zip!(|dy, x| floats => dy / (1.0 + x.abs()).powi(2)))),
];

const fn backprop(signature: &'static str, attrs: &'static [Attr]) -> OpDef {
    OpDef::new(signature).attrs(attrs).shape(merge_inputs)
}

/// A product, so that a gradient that isn't finite shows even where the gate is shut.
#[inline]
fn gated<T: Number>(gradient: T, is_open: bool) -> T {
    gradient.times(if is_open { T::ONE } else { T::ZERO })
}
