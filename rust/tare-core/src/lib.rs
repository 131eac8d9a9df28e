//! Data types, shapes, errors, accounts, buffers and tensors.
//!
//! The invariant that the rest of Tare builds on: memory is charged to an [`Account`] before it is
//! allocated, and refunded when it is dropped.

mod buffer;
mod charged_vec;
mod dtype;
mod element;
mod error;
pub mod ledger;
mod shape;
mod stack;
mod strings;
mod sync;
mod tensor;

pub use buffer::Buffer;
pub use charged_vec::ChargedVec;
pub use dtype::DType;
pub use element::{Bool, C64, C128, Element, bf16, f16};
pub use error::{Code, Error, Result};
pub use ledger::{Account, Charge, Kind, Purse};
pub use shape::{MAX_RANK, Shape};
pub use stack::on_deep_stack;
pub use strings::{Strings, StringsBuilder};
pub use tensor::Tensor;
