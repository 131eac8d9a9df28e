//! Matrix products, convolution, pooling, normalisation and recurrent cells, with their gradients.
//!
//! `f32` runs on the tuned kernels of `tare-cpu`, and half types go through it. Other types take plainer code.

mod bias;
mod broadcast;
mod channels;
mod convolution;
mod fused_matmul;
mod fusion;
mod matmul;
mod normalization;
mod number;
mod partial_sums;
mod pooling;
mod product;
mod sequence;
mod sliding;
pub mod weights;

use std::ops::Range;

pub use product::Product;
use tare_ops_kit::OpDef;
use tare_ops_kit::cpu::Threads;

pub const OPS: &[&[OpDef]] = &[
    bias::OPS,
    convolution::dilation::OPS,
    convolution::forward::OPS,
    convolution::gradients::OPS,
    convolution::image_patches::OPS,
    fused_matmul::OPS,
    matmul::OPS,
    normalization::batch_norm::OPS,
    normalization::batch_norm_gradient::OPS,
    normalization::cross_entropy::OPS,
    normalization::local_response::OPS,
    normalization::softmax::OPS,
    pooling::argmax::OPS,
    pooling::forward::OPS,
    pooling::gradients::OPS,
    sequence::ctc_decoder::OPS,
    sequence::ctc_loss::OPS,
    sequence::gru::OPS,
    sequence::lstm::OPS,
];

/// The indices of a loop that may take long, which end early if the run is stopped.
fn until_stopped(threads: Threads<'_>, indices: Range<usize>) -> impl Iterator<Item = usize> {
    const CHECK_EVERY: usize = 64;
    indices.take_while(move |index| index % CHECK_EVERY != CHECK_EVERY - 1 || !threads.stopped())
}
