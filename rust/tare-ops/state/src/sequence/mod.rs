//! Sequences of tensors, which carry values across the steps of a loop. They are charged to the run
//! that makes them, and live as long as a tensor refers to them.
//!
//! Reference counts free them, so none may come to hold itself: a stack holds no stack, and arrays,
//! lists and optionals hold no handles at all.

mod array;
pub mod array_ops;
mod list;
pub mod list_creation;
pub mod list_items;
pub mod list_joins;
pub mod optional;
mod rows;
mod shape_charge;
pub mod stack;

pub use list::TensorList;
use tare_ops_kit::*;

/// The types of an array's or a list's elements.
const ELEMENTS: Types = ANY.without(DType::Resource);

/// The size of a sequence, as the ops that report it give it.
fn size_tensor(size: usize) -> Result<Tensor> {
    let too_long = |_| error!("{size} elements are too many to count in an int32");
    Ok(Tensor::scalar(i32::try_from(size).map_err(too_long)?))
}

/// `index` as a position among `size` elements.
#[inline]
fn position(index: i64, size: usize) -> Result<usize> {
    let found = usize::try_from(index).ok().filter(|&at| at < size);
    found.ok_or_else(|| error!("index {index} is not in [0, {size})"))
}

/// The size that a sequence needs to have an element at `index`.
fn size_for(index: i64) -> usize {
    usize::try_from(index).map_or(0, |index| index.saturating_add(1))
}
