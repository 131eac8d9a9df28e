//! Tensors in the forms that a command line gives and takes.

pub mod json;
pub mod npy;
mod number;

pub use number::Number;
