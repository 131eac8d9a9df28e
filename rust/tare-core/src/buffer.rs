//! A block of memory and its charge. The block is allocated only after the charge is accepted, and
//! freed before it is refunded.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::slice;

use bytemuck::Pod;

use crate::ledger::ByteSize;
use crate::{Charge, Error, Purse, Result, error};

/// Blocks from this size start on a cache line. Smaller ones take the allocator's quickest path.
const ALIGNED_FROM: usize = 1024;
const CACHE_LINE: usize = 64;
const LEAST_ALIGNMENT: usize = 16;

/// A fixed number of plain values, aligned for any element type.
pub struct Buffer<T: Pod> {
    start: NonNull<T>,
    len: usize,
    charge: Charge,
}

// SAFETY: the buffer owns its block as a `Box<[T]>` would.
unsafe impl<T: Pod + Send> Send for Buffer<T> {}
// SAFETY: as above; writing needs `&mut`.
unsafe impl<T: Pod + Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize, purse: &Purse, what: &dyn Display) -> Result<Self> {
        Self::allocate(len, purse, what, true)
    }

    /// A buffer whose contents are whatever was there: the caller writes every value before it
    /// reads any. Debug builds fill it with a pattern that makes a forgotten value show.
    pub fn unfilled(len: usize, purse: &Purse, what: &dyn Display) -> Result<Self> {
        let mut buffer = Self::allocate(len, purse, what, false)?;
        if cfg!(debug_assertions) {
            bytemuck::cast_slice_mut::<T, u8>(&mut buffer).fill(0xF7);
        }
        Ok(buffer)
    }

    fn allocate(len: usize, purse: &Purse, what: &dyn Display, zeroed: bool) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let charge = purse.charge(bytes, what)?;
        let layout = Self::layout(bytes).ok_or_else(|| out_of_memory(bytes, what))?;
        let start = match (bytes, zeroed) {
            (0, _) => std::ptr::without_provenance_mut(layout.align()),
            // SAFETY: the layout's size is not zero.
            (_, true) => unsafe { alloc::alloc_zeroed(layout) },
            // SAFETY: as above.
            (_, false) => unsafe { alloc::alloc(layout) },
        };
        let start = NonNull::new(start.cast()).ok_or_else(|| out_of_memory(bytes, what))?;
        Ok(Self { start, len, charge })
    }

    fn layout(bytes: usize) -> Option<Layout> {
        let alignment = if bytes < ALIGNED_FROM { LEAST_ALIGNMENT } else { CACHE_LINE };
        Layout::from_size_align(bytes, alignment.max(align_of::<T>())).ok()
    }

    pub fn charge(&self) -> &Charge {
        &self.charge
    }

    /// Gives the block a new owner.
    pub fn move_to(&mut self, purse: &Purse, what: &dyn Display) -> Result<()> {
        self.charge.move_to(purse, what)
    }
}

#[cold]
pub(crate) fn out_of_memory(bytes: usize, what: &dyn Display) -> Error {
    let bytes = ByteSize(bytes);
    error!(ResourceExhausted, "needs {bytes} for {what}, which the operating system refused")
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the block holds `len` aligned values, and any bytes are a valid `T`.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes the slice the only one.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: Pod> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(layout) = Self::layout(self.len * size_of::<T>()).filter(|l| l.size() > 0) {
            // SAFETY: `allocate` got the block with this very layout.
            unsafe { alloc::dealloc(self.start.as_ptr().cast(), layout) };
        }
    }
}
