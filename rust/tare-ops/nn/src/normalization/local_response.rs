//! Local response normalisation: each value over a power of the squares in its neighbouring channels.

use std::ops::Range;

use cpu::Threads;
use tare_ops_kit::*;

use crate::number::{add_multiple, add_products, dot};
use crate::until_stopped;

const ATTRS: &[Attr] = &[
    Attr::int("depth_radius").or_int(5),
    Attr::float("bias").or_float(1.0),
    Attr::float("alpha").or_float(1.0),
    Attr::float("beta").or_float(0.5),
    Attr::dtype("T", FLOATS.without(DType::F64)).or_type(DType::F32),
];

pub const OPS: &[OpDef] = &[
    OpDef::new("LRN(input: T) -> (output: T)")
        .attrs(ATTRS)
        .java("nn.LocalResponseNormalization")
        .doc("Divides each value by `(bias + alpha * s) ^ beta`, where `s` sums the squares of the channels around it.")
        .shape(shape)
        .kernel(|node| build(node, Response::normalize)),
    OpDef::new("LRNGrad(input_grads: T, input_image: T, output_image: T) -> (output: T)")
        .attrs(ATTRS)
        .java("nn.LocalResponseNormalizationGrad")
        .doc("Gives the gradient of local response normalisation.")
        .shape(shape)
        .kernel(|node| build(node, Response::gradient)),
];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let merge = |shape: StaticShape, input| shape.merge(op.input(input));
    op.output((0..op.input_count()).try_fold(StaticShape::of_rank(4), merge)?)
}

struct Response {
    radius: usize,
    bias: f32,
    alpha: f32,
    beta: f32,
}

/// Adds to one pixel of the output, which starts as zeros, from that pixel of each input.
type PixelRule<const N: usize> = fn(&Response, Threads<'_>, [&[f32]; N], &mut [f32]);

fn build<const N: usize>(node: &Node, rule: PixelRule<N>) -> Result<Box<dyn Kernel>> {
    let (radius, bias) = (node.attr("depth_radius")?, node.attr("bias")?);
    let response = Response { radius, bias, alpha: node.attr("alpha")?, beta: node.attr("beta")? };
    kernel(move |ctx| ctx.output(response.each_pixel(ctx, rule)?))
}

impl Response {
    fn each_pixel<const N: usize>(&self, ctx: &Ctx<'_>, rule: PixelRule<N>) -> Result<Tensor> {
        let first = ctx.input(0);
        let [_, _, _, channels] = **first.shape() else {
            bail!("the input must have rank 4, but is {first}");
        };
        let wide = |input: &Tensor| {
            ensure!(input.shape() == first.shape(), "{first} and {input} must have the same shape");
            widened(input.clone(), ctx.purse())
        };
        let tensors = ctx.inputs(0..N).map(wide).collect::<Result<SmallVec<[_; 3]>>>()?;
        let mut inputs: [&[f32]; N] = [&[]; N];
        for (values, tensor) in inputs.iter_mut().zip(&tensors) {
            *values = tensor.values()?;
        }
        let mut out = ctx.zeros(DType::F32, first.shape())?;
        let threads = ctx.threads();
        let cost = channels.saturating_mul(2 * self.radius.min(channels) + 1);
        threads.for_each_chunk(out.values_mut()?, chunk_len(channels, cost), |offset, out| {
            for (at, out) in (offset..).step_by(channels).zip(out.chunks_exact_mut(channels)) {
                rule(self, threads, inputs.map(|input| &input[at..][..channels]), out);
            }
        });
        narrowed(out, first.dtype(), ctx.purse())
    }

    /// `norm ^ -beta`. The usual exponents need only square roots.
    fn factor(&self, norm: f32) -> f32 {
        match self.beta {
            0.5 => 1.0 / norm.sqrt(),
            0.75 => 1.0 / (norm.sqrt() * norm.sqrt().sqrt()),
            1.0 => 1.0 / norm,
            beta => norm.powf(-beta),
        }
    }

    fn normalize(&self, threads: Threads<'_>, [x]: [&[f32]; 1], out: &mut [f32]) {
        add_products(out, x, x);
        for shift in until_stopped(threads, 1..x.len().min(self.radius + 1)) {
            add_products(out, &x[shift..], &x[shift..]);
            add_products(&mut out[shift..], x, x);
        }
        for (out, x) in out.iter_mut().zip(x) {
            *out = x * self.factor(self.bias + self.alpha * *out);
        }
    }

    fn neighbours(&self, channel: usize, channels: usize) -> Range<usize> {
        channel.saturating_sub(self.radius)..channels.min(channel + self.radius + 1)
    }

    fn gradient(&self, threads: Threads<'_>, [dy, x, y]: [&[f32]; 3], dx: &mut [f32]) {
        for channel in until_stopped(threads, 0..x.len()) {
            let (dy, y) = (dy[channel], y[channel]);
            let neighbours = self.neighbours(channel, x.len());
            let x = &x[neighbours.clone()];
            let norm = self.bias + self.alpha * dot(x, x);
            add_multiple(&mut dx[neighbours], -2.0 * self.alpha * self.beta * y / norm * dy, x);
            dx[channel] += self.factor(norm) * dy;
        }
    }
}
