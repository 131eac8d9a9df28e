//! Draws classes by their logits.
//!
//! The rows read one stream in order. TensorFlow does the same until a batch is big enough to be
//! split among its threads, and from then on its answer depends on how many it has.

use std::iter;

use tare_ops_kit::*;

use super::distributions::doubles;
use super::philox::Philox;
use super::stateless::{TSEED, expect_seed};
use super::stream::{SEED, SEED2, Stream};
use crate::scalars::{expect_scalars, scalar_count};

const T: Attr = Attr::dtype("T", REALS);
const OUTPUT_DTYPE: Attr = Attr::dtype("output_dtype", INDICES).or_type(DType::I64);

pub const OPS: &[OpDef] = &[
    OpDef::new("Multinomial(logits: T, num_samples: int32) -> (output: output_dtype)")
        .attrs(&[SEED, SEED2, T, OUTPUT_DTYPE])
        .stateful()
        .java("random.Multinomial")
        .doc("Draws classes for each row of logits.")
        .shape(samples_shape)
        .kernel(stateful),
    OpDef::new(
        "StatelessMultinomial(logits: T, num_samples: int32, seed: Tseed) -> (output: output_dtype)",
    )
    .attrs(&[T, TSEED, OUTPUT_DTYPE])
    .java("random.StatelessMultinomial")
    .doc("Draws classes for each row of logits, by a seed.")
    .shape(|op| expect_seed(op, 2).and_then(|()| samples_shape(op)))
    .kernel(stateless),
];

fn samples_shape(op: &mut Inference<'_>) -> Result<()> {
    let [batch, _] = op.input(0).with_rank()?;
    expect_scalars(op, &[1])?;
    op.output([batch, op.int(1).and_then(|count| count.try_into().ok())])
}

fn stateful(node: &Node) -> Result<Box<dyn Kernel>> {
    let (stream, dtype) = (Stream::of(node)?, node.attr("output_dtype")?);
    kernel(move |ctx| {
        let mut samples = unfilled_samples(ctx, dtype)?;
        if !samples.is_empty() {
            let (batch, count) = (samples.shape()[0], samples.shape()[1]);
            // A double counts as two samples, and a row as a whole number of blocks.
            let bits = stream.take(2 * batch * count.next_multiple_of(4), ctx.resources())?;
            draw(ctx, bits, &mut samples)?;
        }
        ctx.output(samples)
    })
}

fn stateless(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("output_dtype")?;
    kernel(move |ctx| {
        let (bits, mut samples) = (Philox::of_seed(ctx.input(2))?, unfilled_samples(ctx, dtype)?);
        if !samples.is_empty() {
            draw(ctx, bits, &mut samples)?;
        }
        ctx.output(samples)
    })
}

fn unfilled_samples(ctx: &Ctx<'_>, dtype: DType) -> Result<Tensor> {
    let logits = ctx.input(0);
    let [batch, 1..=0x7fff_ffff] = **logits.shape() else {
        bail!("logits must be a matrix with at least one class, but are {logits}")
    };
    ctx.unfilled(dtype, [batch, scalar_count(ctx.input(1), "num_samples")?])
}

fn draw(ctx: &Ctx<'_>, mut bits: Philox, samples: &mut Tensor) -> Result<()> {
    let (logits, count) = (ctx.input(0), samples.shape()[1]);
    let mut cumulative = ctx.scratch::<f64>(logits.shape()[1])?;
    let mut units = iter::repeat_with(|| doubles(bits.next_block())).flatten();
    for row in 0..logits.shape()[0] {
        ctx.cancel().check()?;
        read_row(logits, row, &mut cumulative)?;
        let total = accumulate_weights(&mut cumulative);
        let mut classes =
            units.by_ref().map(|unit| cumulative.partition_point(|&sum| sum <= unit * total));
        by_type!(samples.dtype(), [i32, i64], T => {
            let drawn = &mut samples.values_mut::<T>()?[row * count..][..count];
            drawn.iter_mut().zip(&mut classes).for_each(|(sample, class)| *sample = class as T);
            Ok(())
        })?;
    }
    Ok(())
}

// One of the types is `f64` already.
#[allow(clippy::useless_conversion)]
fn read_row(logits: &Tensor, row: usize, wide: &mut [f64]) -> Result<()> {
    by_type!(logits.dtype(), [floats], T => {
        let row = &logits.values::<T>()?[row * wide.len()..];
        wide.iter_mut().zip(row).for_each(|(wide, &logit)| *wide = logit.into());
        Ok(())
    })
}

/// Turns logits into the running sum of their weights, and gives the total. A logit that isn't finite
/// has no weight.
fn accumulate_weights(logits: &mut [f64]) -> f64 {
    let max = logits.iter().copied().filter(|logit| logit.is_finite()).fold(f64::MIN, f64::max);
    let mut total = 0.0;
    for logit in logits {
        total += if logit.is_finite() { (*logit - max).exp() } else { 0.0 };
        *logit = total;
    }
    total
}
