//! Ops that read tensors from serialized examples and raw bytes.

mod columns;
pub mod example;
mod wire;
