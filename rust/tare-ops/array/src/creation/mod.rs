//! Ops that make a tensor from a few numbers.

pub mod fill;
pub mod range;
