//! Ops that look at a tensor: its shape, or whether it is as expected.

pub mod checks;
pub mod shape;
