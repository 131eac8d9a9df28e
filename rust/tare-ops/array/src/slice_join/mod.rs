//! Ops that take parts of tensors, put parts together, or change the order of their elements.

pub mod concat;
pub mod gather;
pub mod reverse;
pub mod scatter;
pub mod slice;
pub mod split;
