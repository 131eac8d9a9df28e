//! Ops on sparse tensors, which come as three: a matrix of indices, their values, and a shape.

mod entries;
pub mod fill;
pub mod reshape;

pub use entries::{Sparse, unravel};
