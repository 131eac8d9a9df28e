//! Ops that read tensors from serialized examples and raw bytes.

mod columns;
pub mod example;
pub mod raw;
pub mod sequence_example;
mod wire;
