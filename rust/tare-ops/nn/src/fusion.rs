//! The steps that a fused op takes after its product: `BiasAdd` or `FusedBatchNorm`, then perhaps
//! `Add`, then perhaps an activation.
//!
//! The result is that of the separate ops, so the addend may broadcast. Whatever can goes into the
//! product's epilogue, and the rest follows it.

use cpu::{Epilogue, Unary};
use tare_ops_kit::*;

use crate::broadcast::broadcast;
use crate::channels::Channels;
use crate::number::{Real, add};

pub const NUM_ARGS: Attr = Attr::int("num_args").min(0);
pub const FUSED_OPS: Attr = Attr::string("fused_ops").list().or_empty();
pub const EPSILON: Attr = Attr::float("epsilon").or_float(0.0001);
pub const LEAK: Attr = Attr::float("leakyrelu_alpha").or_float(0.2);

/// The steps' arguments follow the product's two operands.
const FIRST_ARG: usize = 2;

pub struct Fusion {
    /// Of the batch normalisation, if that takes the place of a bias.
    epsilon: Option<f32>,
    /// Which input the addend is, if there is one.
    addend: Option<usize>,
    activation: Activation,
}

#[derive(Clone, Copy, PartialEq)]
enum Activation {
    Tuned(cpu::Activation),
    Elu,
    LeakyRelu(f32),
}

const IDENTITY: Activation = Activation::Tuned(cpu::Activation::Identity);

/// Multiplies the given form of the first input, with an epilogue if that is `f32`.
pub type Multiply<'a> = &'a dyn Fn(&Tensor, Epilogue<'_>) -> Result<Tensor>;

impl Fusion {
    pub fn new(node: &Node) -> Result<Self> {
        let (names, dtype) = (node.attr::<Vec<&str>>("fused_ops")?, node.attr::<DType>("T")?);
        let unknown = || {
            error!(
                Unimplemented,
                "it can't fuse {names:?} for {dtype}; it takes BiasAdd or FusedBatchNorm, then \
                 perhaps Add, then perhaps one activation"
            )
        };
        let (epsilon, vectors, rest) = match names.as_slice() {
            [] => bail!("fused_ops must name at least one op"),
            ["BiasAdd", rest @ ..] => (None, 1, rest),
            ["FusedBatchNorm", rest @ ..] => (Some(node.attr("epsilon")?), 4, rest),
            _ => return Err(unknown()),
        };
        let (addend, rest) = match rest {
            ["Add", rest @ ..] => (Some(FIRST_ARG + vectors), rest),
            _ => (None, rest),
        };
        let function = |function| Activation::Tuned(cpu::Activation::Function(function));
        let activation = match rest {
            [] => IDENTITY,
            ["Relu"] => Activation::Tuned(cpu::Activation::RELU),
            ["Relu6"] => Activation::Tuned(cpu::Activation::RELU6),
            ["Elu"] => Activation::Elu,
            ["LeakyRelu"] => Activation::LeakyRelu(node.attr("leakyrelu_alpha")?),
            // TensorFlow fuses none of the others for doubles either.
            _ if dtype == DType::F64 => return Err(unknown()),
            ["Tanh"] => function(Unary::Tanh),
            ["Sigmoid"] => function(Unary::Sigmoid),
            ["GeluExact"] => function(Unary::Gelu),
            ["GeluApproximate"] => function(Unary::GeluTanh),
            _ => return Err(unknown()),
        };
        let wanted = vectors + usize::from(addend.is_some());
        let (count, given) =
            (node.attr::<usize>("num_args")?, node.input_types()?.len() - FIRST_ARG);
        ensure!(
            count == wanted && given >= wanted,
            "{names:?} take {wanted} arguments, but num_args is {count} and there are {given}"
        );
        Ok(Self { epsilon, addend, activation })
    }

    /// The shape function of a fused op whose product has this shape.
    pub fn shape(op: &mut Inference<'_>, product: StaticShape) -> Result<()> {
        match Self::new(op.node).ok().and_then(|fusion| fusion.addend) {
            Some(addend) => op.output(broadcast_static(&product, op.input(addend))?),
            None => op.output(product),
        }
    }

    /// The output of a fused op whose product has this shape, with its channels along `axis`.
    pub fn finish(
        &self,
        ctx: &Ctx<'_>,
        shape: &Shape,
        axis: usize,
        multiply: Multiply<'_>,
    ) -> Result<Tensor> {
        let wide = |input| widened(ctx.input(input).clone(), ctx.purse());
        let (x, addend) = (wide(0)?, self.addend.map(wide).transpose()?);
        let (scale, bias) = self.affine(ctx, shape[axis])?;
        let mut left = Remainder { addend: addend.as_ref(), activation: self.activation };
        let product = if x.dtype() == DType::F32 {
            let mut epilogue = left.take_epilogue(shape, axis)?;
            epilogue.scale = scale.as_ref().map(Tensor::values).transpose()?;
            epilogue.bias = Some(bias.values()?);
            multiply(&x, epilogue)?
        } else {
            let mut product = multiply(&x, Epilogue::default())?;
            apply_affine(scale.as_ref(), &bias, axis, &mut product)?;
            product
        };
        narrowed(left.apply(ctx, product)?, ctx.input(0).dtype(), ctx.purse())
    }

    /// The factor, if any, and the term for each of `count` channels.
    fn affine(&self, ctx: &Ctx<'_>, count: usize) -> Result<(Option<Tensor>, Tensor)> {
        let vector = |arg: usize, name: &str| {
            let vector = ctx.input(FIRST_ARG + arg);
            ensure!(
                **vector.shape() == [count],
                "the {name} must have shape [{count}], but is {vector}"
            );
            widened(vector.clone(), ctx.purse())
        };
        let Some(epsilon) = self.epsilon else { return Ok((None, vector(0, "bias")?)) };
        let mut scale = vector(0, "scale")?.into_unique(ctx.purse())?;
        let mut offset = vector(1, "offset")?.into_unique(ctx.purse())?;
        let (mean, variance) = (vector(2, "mean")?, vector(3, "variance")?);
        by_type!(scale.dtype(), [f32, f64], T => {
            let statistics = mean.values::<T>()?.iter().zip(variance.values::<T>()?);
            let terms = scale.values_mut::<T>()?.iter_mut().zip(offset.values_mut::<T>()?);
            for ((scale, offset), (mean, variance)) in terms.zip(statistics) {
                *scale /= (variance + T::rounded(epsilon.into())).sqrt();
                *offset -= mean * *scale;
            }
            Ok(())
        })?;
        Ok((Some(scale), offset))
    }
}

/// What the epilogue does for `f32`, for doubles.
fn apply_affine(scale: Option<&Tensor>, bias: &Tensor, axis: usize, x: &mut Tensor) -> Result<()> {
    let (scale, bias) = (scale.map(Tensor::values::<f64>).transpose()?, bias.values::<f64>()?);
    let Channels { count, run } = Channels::of(x.shape(), axis);
    for (values, channel) in
        x.values_mut::<f64>()?.chunks_exact_mut(run.max(1)).zip((0..count).cycle())
    {
        let scale = scale.map_or(1.0, |scale| scale[channel]);
        values.iter_mut().for_each(|x| *x = *x * scale + bias[channel]);
    }
    Ok(())
}

/// The steps that are still to be taken after the bias.
struct Remainder<'a> {
    addend: Option<&'a Tensor>,
    activation: Activation,
}

impl<'a> Remainder<'a> {
    fn take_epilogue(&mut self, shape: &Shape, axis: usize) -> Result<Epilogue<'a>> {
        let fits = |addend: &mut &Tensor| addend.shape() == shape && axis + 1 == shape.rank();
        let residual = self.addend.take_if(fits).map(Tensor::values).transpose()?;
        let mut epilogue = Epilogue { residual, ..Epilogue::default() };
        if let (None, Activation::Tuned(activation)) = (self.addend, self.activation) {
            (epilogue.activation, self.activation) = (activation, IDENTITY);
        }
        Ok(epilogue)
    }

    fn apply(self, ctx: &Ctx<'_>, mut x: Tensor) -> Result<Tensor> {
        if let Some(addend) = self.addend {
            let shape = broadcast_shapes(x.shape(), addend.shape())?;
            let addend = broadcast(ctx, addend.clone(), &shape)?;
            x = broadcast(ctx, x, &shape)?;
            by_type!(x.dtype(), [f32, f64], T => {
                add::<T>(x.values_mut()?, addend.values()?);
                Ok(())
            })?;
        }
        let threads = ctx.threads();
        match self.activation {
            IDENTITY => {}
            Activation::Tuned(cpu::Activation::Function(function)) => {
                threads.for_each_chunk(x.values_mut()?, TASK_VALUES, |_, x| {
                    function.apply_in_place(x)
                });
            }
            activation => by_type!(x.dtype(), [f32, f64], T => {
                threads.for_each_chunk(x.values_mut::<T>()?, TASK_VALUES, |_, x| activation.apply(x));
                Ok(())
            })?,
        }
        Ok(x)
    }
}

impl Activation {
    /// For those that are no [`Unary`] function. NaN stays NaN.
    fn apply<T: Real>(self, values: &mut [T]) {
        let (values, real) = (values.iter_mut(), |x: f32| T::rounded(x.into()));
        match self {
            Self::Tuned(cpu::Activation::Clamp { low, high }) => {
                values.for_each(|x| *x = num_traits::clamp(*x, real(low), real(high)));
            }
            Self::Tuned(_) => {}
            Self::Elu => values.filter(|x| **x < T::zero()).for_each(|x| *x = x.exp_m1()),
            Self::LeakyRelu(leak) => {
                values.for_each(|x| *x = if *x > T::zero() { *x } else { *x * real(leak) });
            }
        }
    }
}
