//! The gradients of batch normalisation. Its first two reserve spaces hold the mean and the
//! variance that it used.

use tare_ops_kit::*;

use super::batch_norm::{
    ANY_RANK_FORMAT, EPSILON, IS_TRAINING, SINGLE, T, checked_channels, vector,
};
use crate::channels::{Channels, has_channels_first};
use crate::sliding::Format;

pub const OPS: &[OpDef] = &[OpDef::new(
    "FusedBatchNormGradV3(y_backprop: T, x: T, scale: float32, reserve_space_1: U, \
     reserve_space_2: U, reserve_space_3: U) -> (x_backprop: T, scale_backprop: U, \
     offset_backprop: U, reserve_space_4: U, reserve_space_5: U)",
)
.attrs(&[T, Attr::dtype("U", SINGLE), EPSILON, ANY_RANK_FORMAT, IS_TRAINING])
.java("nn.FusedBatchNormGrad")
.doc("Gives the gradients of batch normalisation for its input, its scale and its offset.")
.shape(shape)
.kernel(|node| {
    let (epsilon, is_training) = (node.attr("epsilon")?, node.attr("is_training")?);
    Ok(Box::new(Gradient { epsilon, is_training, channels_first: has_channels_first(node)? }))
})];

const VECTORS: [&str; 3] = ["scale", "reserve_space_1", "reserve_space_2"];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let format = Format::of(op.node)?;
    let mut dims = format.static_dims(op.input(0))?;
    let mut channels = StaticShape::merge_dims(dims[4], format.static_dims(op.input(1))?[4])?;
    for input in 2..2 + VECTORS.len() {
        channels = StaticShape::merge_dims(channels, op.input(input).with_rank::<1>()?[0])?;
    }
    dims[4] = channels;
    op.output(format.static_shape(dims))?;
    [channels, channels, Some(0), Some(0)].into_iter().try_for_each(|len| op.output([len]))
}

struct Gradient {
    epsilon: f32,
    /// Whether the statistics were the batch's own, and so pass on a gradient too.
    is_training: bool,
    channels_first: bool,
}

impl Kernel for Gradient {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (dy, x, purse) = (ctx.input(0), ctx.input(1), ctx.purse());
        let channels = checked_channels(x, self.channels_first)?;
        let (count, dtype) = (channels.count, x.dtype());
        ensure!(dy.shape() == x.shape(), "y_backprop must have the shape of {x}, but is {dy}");
        for (vector, name) in ctx.inputs(2..5).zip(VECTORS) {
            ensure!(
                **vector.shape() == [count],
                "{name} must have shape [{count}] for {x}, but is {vector}"
            );
        }
        let [dx, for_scale, for_offset] = if x.is_empty() {
            let zeros = ctx.zeros(DType::F32, [count])?;
            [x.clone(), zeros.clone(), zeros]
        } else {
            let x = widened(x.clone(), purse)?;
            let dy = widened(ctx.take_input(0), purse)?.into_unique(purse)?;
            self.compute(ctx, channels, x.values()?, dy)?
        };
        let nothing = ctx.zeros(DType::F32, [0])?;
        let outputs =
            [narrowed(dx, dtype, purse)?, for_scale, for_offset, nothing.clone(), nothing];
        outputs.into_iter().try_for_each(|out| ctx.output(out))
    }
}

impl Gradient {
    /// Turns `dy` into the input's gradient, and adds those of the scale and the offset.
    fn compute(
        &self,
        ctx: &Ctx<'_>,
        channels: Channels,
        x: &[f32],
        mut dy: Tensor,
    ) -> Result<[Tensor; 3]> {
        let Channels { count, run } = channels;
        let given = |input| ctx.input(input).values::<f32>();
        let (scale, mean, variance) = (given(2)?, given(3)?, given(4)?);
        let inverse = vector(ctx, count, &|c| 1.0 / (variance[c] + self.epsilon).sqrt())?;
        let inverse = inverse.values::<f32>()?;
        let values = dy.values::<f32>()?;
        let by_deviation = channels.sums(ctx, [x, mean, values], |x, dy| f64::from(x * dy))?;
        let plain = channels.sums(ctx, [values, mean, values], |_, dy| dy.into())?;
        let for_scale = |c: usize| by_deviation[c] * f64::from(inverse[c]);

        let factors = vector(ctx, count, &|c| scale[c] * inverse[c])?;
        let factors = factors.values::<f32>()?;
        let dx = if self.is_training {
            // The batch's statistics absorb the part of the gradient that is linear in `x`.
            let share = count as f64 / x.len() as f64;
            let levels = vector(ctx, count, &|c| (plain[c] * share) as f32)?;
            let slopes = vector(ctx, count, &|c| (for_scale(c) * share) as f32 * inverse[c])?;
            let line = Line { mean, levels: levels.values()?, slopes: slopes.values()?, factors };
            let row = count * run;
            ctx.threads().for_each_chunk(dy.values_mut()?, chunk_len(row, row), |offset, dy| {
                cpu::vectorized(
                    #[inline(always)]
                    || line.remove(channels, &x[offset..], dy),
                );
            });
            dy
        } else {
            channels.apply(ctx, dy, &[(cpu::Binary::Mul, factors)])?
        };
        let for_offset = vector(ctx, count, &|c| plain[c] as f32)?;
        Ok([dx, vector(ctx, count, &|c| for_scale(c) as f32)?, for_offset])
    }
}

/// For each channel, a line over `x` to take from the gradient, and a factor for what is left.
struct Line<'a> {
    mean: &'a [f32],
    levels: &'a [f32],
    slopes: &'a [f32],
    factors: &'a [f32],
}

impl Line<'_> {
    #[inline(always)]
    fn remove(&self, Channels { count, run }: Channels, x: &[f32], dy: &mut [f32]) {
        let (mean, levels) = (&self.mean[..count], &self.levels[..count]);
        let (slopes, factors) = (&self.slopes[..count], &self.factors[..count]);
        let rest =
            |c: usize, x: f32, dy: f32| (dy - levels[c] - slopes[c] * (x - mean[c])) * factors[c];
        for (dy, x) in dy.chunks_exact_mut(count * run).zip(x.chunks_exact(count * run)) {
            if run == 1 {
                let (dy, x) = (&mut dy[..count], &x[..count]);
                for c in 0..count {
                    dy[c] = rest(c, x[c], dy[c]);
                }
                continue;
            }
            for (c, (dy, x)) in dy.chunks_exact_mut(run).zip(x.chunks_exact(run)).enumerate() {
                dy.iter_mut().zip(x).for_each(|(dy, &x)| *dy = rest(c, x, *dy));
            }
        }
    }
}
