//! A `Vec` whose capacity is charged before it grows.

use std::ops::{Deref, DerefMut};

use crate::buffer::out_of_memory;
use crate::{Charge, Purse, Result};

/// A list whose length an input decides. Growing it can be refused, and never aborts. Only the list
/// itself is charged: items that own memory carry their own charges.
#[derive(Debug)]
pub struct ChargedVec<T> {
    items: Vec<T>,
    charge: Charge,
    what: &'static str,
}

impl<T> ChargedVec<T> {
    /// An empty list. `what` names it in a refusal.
    pub fn new(purse: &Purse, what: &'static str) -> Self {
        Self { items: Vec::new(), charge: purse.nothing(), what }
    }

    pub fn with_capacity(capacity: usize, purse: &Purse, what: &'static str) -> Result<Self> {
        let mut list = Self::new(purse, what);
        list.set_capacity(capacity)?;
        Ok(list)
    }

    /// Makes room for `more` items, at least doubling, so that pushes take constant time.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let needed = self.items.len().saturating_add(more);
        if needed <= self.items.capacity() {
            return Ok(());
        }
        self.set_capacity(needed.max(self.items.capacity().saturating_mul(2)).max(4))
    }

    fn set_capacity(&mut self, capacity: usize) -> Result<()> {
        let bytes = capacity.saturating_mul(size_of::<T>());
        self.charge.resize(bytes, &self.what)?;
        let grown = self.items.try_reserve_exact(capacity - self.items.len());
        self.refund_spare_charge();
        grown.map_err(|_| out_of_memory(bytes, &self.what))
    }

    fn refund_spare_charge(&mut self) {
        let held = self.items.capacity() * size_of::<T>();
        self.charge.shrink(self.charge.bytes().saturating_sub(held));
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.reserve(1)?;
        self.items.push(item);
        Ok(())
    }

    pub fn pop(&mut self) -> Option<T> {
        self.items.pop()
    }

    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
        self.refund_spare_charge();
    }

    pub fn charge(&self) -> &Charge {
        &self.charge
    }

    /// Gives the list a new owner.
    pub fn move_to(&mut self, purse: &Purse) -> Result<()> {
        self.charge.move_to(purse, &self.what)
    }
}

impl<T: Clone> ChargedVec<T> {
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        self.reserve(items.len())?;
        self.items.extend_from_slice(items);
        Ok(())
    }

    pub fn resize(&mut self, len: usize, filler: T) -> Result<()> {
        self.reserve(len.saturating_sub(self.items.len()))?;
        self.items.resize(len, filler);
        Ok(())
    }
}

impl<T> Deref for ChargedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for ChargedVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}
