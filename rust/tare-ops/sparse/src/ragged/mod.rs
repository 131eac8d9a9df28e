//! Ops on ragged tensors, which come as flat values and a list of splits for each ragged axis.

mod splits;
pub mod to_dense;

pub use splits::Splits;
