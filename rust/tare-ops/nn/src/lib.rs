//! Matrix products, convolution, pooling and normalisation.
//!
//! `f32` runs on the tuned kernels of `tare-cpu`, and half types go through it. Other types take plainer code.

mod batch_norm;
mod bias;
mod channels;
mod convolution;
mod matmul;
mod number;
mod pooling;
mod product;
mod sliding;
mod softmax;
mod weights;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] =
    &[batch_norm::OPS, bias::OPS, convolution::OPS, matmul::OPS, pooling::OPS, softmax::OPS];

/// About how many values a task should visit to be worth handing to another thread.
const TASK_VALUES: usize = 1 << 15;

/// The length of a task's chunk of output, which is made of units of `len` that each visit `values`.
fn chunk_len(len: usize, values: usize) -> usize {
    len * TASK_VALUES.div_ceil(values.max(1))
}
