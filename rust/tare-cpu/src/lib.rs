//! SIMD maths, GEMM, convolution and the thread pool.
//!
//! Everything here works on slices and knows no graphs. Nothing allocates in proportion to its input: a kernel that
//! needs scratch says how much, and its caller brings it. Slices of the wrong length are a bug in the caller, and
//! panic. On one machine a kernel gives the same bits whatever the number of threads.
#![allow(unsafe_code)]

mod isa;
mod maths;
mod threads;

pub use isa::{InstructionSet, vectorized};
pub use maths::{Binary, Operand, Reduce, Softmax, Unary};
pub use threads::{Caller, Threads, enter, set_threads, shut_down_pool};
