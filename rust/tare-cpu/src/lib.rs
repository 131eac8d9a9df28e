//! SIMD maths, GEMM, convolution and the thread pool.
//!
//! Everything here works on slices and knows no graphs. Nothing allocates in proportion to its
//! input: scratch has a small, fixed bound. Slices of the wrong length are a bug in the caller, and
//! panic. On one machine a kernel gives the same bits whatever the number of threads.
#![allow(unsafe_code)]

mod epilogue;
mod gemm;
mod isa;
mod maths;
mod matrix;
#[cfg(test)]
mod samples;
mod threads;
mod window;

pub use epilogue::{Activation, Epilogue};
pub use gemm::{Packed, Right, gemm, gemm_strided};
pub use isa::{InstructionSet, vectorized};
pub use maths::{Binary, Operand, Reduce, Softmax, Unary};
pub use matrix::Matrix;
pub use threads::{Caller, Threads, enter, set_threads, shut_down_pool};
pub use window::{Axis, Window, average_pool, convolve, depthwise_convolve, max_pool};
