//! Drivers that move elements, for this crate's ops and for others.
//!
//! Most movement is a [`View`] that is [`read`] or [`written`](write()); what indices decide is a
//! [`gather`] or a [`scatter`]. Unless it says otherwise, a driver takes strings as well as numbers,
//! checks the shapes that it is given, and takes its memory and threads from the context.

mod copy;
mod gather;
mod join;
mod rows;
mod scatter;
mod strided_slice;
mod transfer;
mod view;

pub use gather::{gather, gather_nd, gather_nd_shape, gather_rows, gather_shape};
pub use join::{concat, split, stack, unstack};
pub use rows::{BadIndices, Rows};
pub use scatter::{Combine, scatter, scatter_nd, scatter_rows};
pub use strided_slice::{SliceMasks, StridedSlice};
pub(crate) use transfer::copy_numbers;
pub use transfer::{broadcast, filled, read, transpose, write};
pub use view::View;
