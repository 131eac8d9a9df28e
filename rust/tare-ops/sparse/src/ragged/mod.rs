//! Ops on ragged tensors, which come as flat values and a list of splits for each ragged axis.

pub mod gather;
pub mod range;
mod splits;
pub mod to_dense;
pub mod to_sparse;

pub use splits::Splits;
use tare_ops_kit::*;

const SPLITS_TYPE: Attr = Attr::dtype("Tsplits", INDICES).or_type(DType::I64);
