//! SIMD maths, GEMM, convolution and the thread pool.
//!
//! Everything here works on slices and knows no graphs. Scratch space is borrowed from the
//! caller's [`Lender`]. Slices of the wrong length are a bug in the caller, and
//! panic. On one machine a kernel gives the same bits whatever the number of threads.
#![allow(unsafe_code)]

mod epilogue;
mod gemm;
mod isa;
mod maths;
mod matrix;
#[cfg(test)]
mod samples;
mod sync;
mod threads;
mod window;

pub use epilogue::{Activation, Epilogue};
pub use gemm::{Packed, Right, gemm, gemm_strided};
pub use isa::{InstructionSet, vectorized};
pub use maths::{Attention, Binary, Heads, Mask, Normalization, Operand, Reduce, Softmax, Unary};
pub use matrix::Matrix;
pub use threads::{
    Caller, Lender, TASK_VALUES, Threads, chunk_len, enter, set_threads, shut_down_pool,
};
pub use window::{
    Axis, Filter, Layer, Window, average_pool, bands_pay, convolve, convolve_in_bands,
    depthwise_convolve, max_pool, winograd_convolve,
};
