//! A map between two [`Column`]s. Its index holds only row numbers, and rows have no gaps.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};
use tare_ops_kit::*;

use super::column::Column;
use crate::elements::Elements;

pub struct Entries {
    pub keys: Column,
    pub values: Column,
    index: HashTable<u32>,
    index_charge: Charge,
    hasher: DefaultHashBuilder,
}

#[inline]
fn hash<'a>(hasher: &DefaultHashBuilder, key: impl Iterator<Item = &'a [u8]>) -> u64 {
    let mut state = hasher.build_hasher();
    key.for_each(|element| state.write(element));
    state.finish()
}

impl Entries {
    pub fn new(keys: Column, values: Column, purse: &Purse) -> Self {
        let (index, hasher) = Default::default();
        Self { keys, values, index, index_charge: purse.nothing(), hasher }
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// The row that has the key at `row` of `keys`.
    #[inline]
    pub fn find(&self, keys: Elements<'_>, row: usize) -> Option<usize> {
        let key = || keys.row(row, self.keys.row_len());
        let is_it = |&own: &u32| self.keys.row(own as usize).eq(key());
        self.index.find(hash(&self.hasher, key()), is_it).map(|&own| own as usize)
    }

    /// Makes room for `rows` entries, so that adding them can't fail halfway.
    pub fn reserve(&mut self, keys: Elements<'_>, values: Elements<'_>, rows: usize) -> Result<()> {
        let needed = self.len() + rows;
        let fits = u32::try_from(needed).is_ok();
        ensure!(fits, ResourceExhausted, "a table can't have {needed} entries");
        self.keys.reserve(keys, rows)?;
        self.values.reserve(values, rows)?;
        if needed <= self.index.capacity() {
            return Ok(());
        }
        // A bucket is a row number and a control byte, and an eighth of the buckets stay empty.
        let held = self.index.allocation_size();
        let grown = (needed * 8 / 7 + 1).next_power_of_two() * (size_of::<u32>() + 1) + 128;
        self.index_charge.grow(grown.max(2 * held), &"a table's index")?;
        let rehash = |&row: &u32| hash(&self.hasher, self.keys.row(row as usize));
        let outcome = self.index.try_reserve(rows, rehash);
        self.index_charge.resize(self.index.allocation_size(), &"a table's index")?;
        outcome.map_err(|_| error!(ResourceExhausted, "no memory for {needed} entries of a table"))
    }

    /// Adds an entry for which there is room, and whose key is new.
    #[inline]
    pub fn add(&mut self, keys: Elements<'_>, values: Elements<'_>, row: usize) -> Result<()> {
        self.keys.push(keys, row)?;
        self.values.push(values, row)?;
        let own = self.len() as u32;
        let rehash = |&row: &u32| hash(&self.hasher, self.keys.row(row as usize));
        self.index.insert_unique(rehash(&own), own, rehash);
        Ok(())
    }

    pub fn remove(&mut self, row: usize) {
        let last = self.len() - 1;
        let hash_of = |row| hash(&self.hasher, self.keys.row(row));
        if let Ok(entry) = self.index.find_entry(hash_of(row), |&own| own as usize == row) {
            entry.remove();
        }
        if let Some(moved) = self.index.find_mut(hash_of(last), |&own| own as usize == last) {
            *moved = row as u32;
        }
        self.keys.swap_remove(row);
        self.values.swap_remove(row);
    }
}
