//! Ops whose results' shapes or places depend on the values of their inputs.

pub mod coordinates;
pub mod partition;
