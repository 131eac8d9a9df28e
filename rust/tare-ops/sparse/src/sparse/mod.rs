//! Ops on sparse tensors, which come as three: a matrix of indices, their values, and a shape.

mod entries;
pub mod fill;
mod pairwise;
pub mod product;
pub mod reduce;
pub mod reshape;
pub mod slice_join;
pub mod with_dense;
pub mod with_sparse;

pub use entries::{Sparse, unravel};
