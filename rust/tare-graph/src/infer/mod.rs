//! What is known of tensors before a run. It serves `Output.shape()` and errors while a graph is
//! built; execution never relies on it.

mod facts;
mod inference;
mod static_shape;

pub use facts::Facts;
pub use inference::{Fact, Inference};
pub use static_shape::{Dim, StaticShape};
