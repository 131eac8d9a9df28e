//! Random ops that give new numbers each time they run.

use tare_ops_kit::*;

use super::distributions::{self, Distribution, IntRange};
use super::stream::{SEED, SEED2, Stream};
use super::{requested_shape, requested_tensor};
use crate::scalars::expect_scalars;

const T: Attr = Attr::dtype("T", INDICES);

pub const OPS: &[OpDef] = &[
    floats("RandomUniform(shape: T) -> (output: dtype)")
        .java("random.RandomUniform")
        .doc("Draws from the uniform distribution on [0, 1).")
        .kernel(|node| sampler(node, distributions::uniform)),
    floats("RandomStandardNormal(shape: T) -> (output: dtype)")
        .java("random.RandomStandardNormal")
        .doc("Draws from the normal distribution with mean 0 and deviation 1.")
        .kernel(|node| sampler(node, distributions::normal)),
    floats("TruncatedNormal(shape: T) -> (output: dtype)")
        .java("random.TruncatedNormal")
        .doc("Draws from the part of the standard normal distribution between -2 and 2.")
        .kernel(|node| sampler(node, distributions::truncated_normal)),
    OpDef::new("RandomUniformInt(shape: T, minval: Tout, maxval: Tout) -> (output: Tout)")
        .attrs(&[SEED, SEED2, Attr::dtype("Tout", INDICES), T])
        .stateful()
        .java("random.RandomUniformInt")
        .doc("Draws integers from `minval` up to, but not including, `maxval`.")
        .shape(|op| expect_scalars(op, &[1, 2]).and_then(|()| requested_shape(op)))
        .kernel(uniform_ints),
];

const fn floats(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[SEED, SEED2, Attr::dtype("dtype", FLOATS), T];
    OpDef::new(signature).attrs(ATTRS).stateful().shape(requested_shape)
}

fn sampler(node: &Node, distribution: Distribution) -> Result<Box<dyn Kernel>> {
    let (stream, dtype) = (Stream::of(node)?, node.attr("dtype")?);
    kernel(move |ctx| {
        let mut samples = requested_tensor(ctx, dtype)?;
        let bits = stream.take(samples.len(), ctx.resources())?;
        distribution(&mut samples, bits, ctx.threads())?;
        ctx.output(samples)
    })
}

fn uniform_ints(node: &Node) -> Result<Box<dyn Kernel>> {
    let stream = Stream::of(node)?;
    kernel(move |ctx| {
        let mut samples = requested_tensor(ctx, ctx.input(1).dtype())?;
        let range = IntRange::new(ctx.input(1), ctx.input(2), &samples)?;
        let bits = stream.take(samples.len(), ctx.resources())?;
        range.fill(&mut samples, bits, ctx.threads())?;
        ctx.output(samples)
    })
}
