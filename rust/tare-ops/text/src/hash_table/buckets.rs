//! The form in which TensorFlow saves a dense table: all its buckets, with special keys in the free
//! ones. Tare keeps such a table like any other, and lays the buckets out only to export them.

use std::iter;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tare_ops_kit::*;

use super::entries::Entries;
use crate::elements::{Elements, ElementsBuilder};
use crate::hashes::murmur64;

pub struct Buckets {
    empty_key: Tensor,
    deleted_key: Tensor,
    count: AtomicUsize,
    max_load: f32,
}

impl Buckets {
    pub fn new(empty_key: Tensor, deleted_key: Tensor, count: i64, max_load: f32) -> Result<Self> {
        let is_fraction = max_load > 0.0 && max_load < 1.0;
        ensure!(is_fraction, "max_load_factor must be between 0 and 1, but is {max_load}");
        let is_power = count >= 4 && count.count_ones() == 1;
        ensure!(is_power, "initial_num_buckets must be a power of two from 4 up, but is {count}");
        ensure!(
            empty_key.rank() <= 1 && empty_key.shape() == deleted_key.shape(),
            "the empty key {empty_key} and the deleted key {deleted_key} must be scalars, or vectors of one length"
        );
        let are_same = is_key(&empty_key, Elements::of(&deleted_key)?, 0);
        ensure!(!are_same, "the empty key and the deleted key must differ");
        Ok(Self { empty_key, deleted_key, count: AtomicUsize::new(count as usize), max_load })
    }

    /// Whether the key at `row` is one of the two that stand for a free bucket.
    pub fn is_free(&self, keys: Elements<'_>, row: usize) -> bool {
        is_key(&self.empty_key, keys, row) || is_key(&self.deleted_key, keys, row)
    }

    pub fn set_count(&self, count: usize) {
        self.count.store(count.next_power_of_two(), Relaxed);
    }

    /// Doubles the count until it suits that many entries, and gives it.
    pub fn grow_for(&self, entries: usize) -> usize {
        let mut count = self.count.load(Relaxed);
        while entries as f32 > count as f32 * self.max_load && count <= usize::MAX / 4 {
            count *= 2;
        }
        self.count.fetch_max(count, Relaxed).max(count)
    }

    pub fn export(
        &self,
        entries: &Entries,
        value_dtype: DType,
        purse: &Purse,
    ) -> Result<[Tensor; 2]> {
        let (count, key_dtype) = (self.grow_for(entries.len()), self.empty_key.dtype());
        let mut rows = ChargedVec::new(purse, "a table's buckets");
        rows.resize(count, None)?;
        for row in 0..entries.len() {
            let mut bucket = hash(key_dtype, entries.keys.row(row)) as usize % count;
            let mut probes = 0;
            while rows[bucket].is_some() {
                probes += 1;
                bucket = (bucket + probes) % count;
            }
            rows[bucket] = Some(row);
        }
        let (key_len, value_len) = (entries.keys.row_len(), entries.values.row_len());
        let mut keys = ElementsBuilder::new(key_dtype, count.saturating_mul(key_len), purse)?;
        let mut values = ElementsBuilder::new(value_dtype, count.saturating_mul(value_len), purse)?;
        let (empty_key, zero) = (Elements::of(&self.empty_key)?, [0; 16]);
        for &row in rows.iter() {
            if let Some(row) = row {
                keys.extend(entries.keys.row(row))?;
                values.extend(entries.values.row(row))?;
            } else {
                keys.extend(empty_key.row(0, key_len))?;
                values
                    .extend(iter::repeat_n(&zero[..value_dtype.width().unwrap_or(0)], value_len))?;
            }
        }
        Ok([keys.finish([count, key_len])?, values.finish([count, value_len])?])
    }
}

fn is_key(key: &Tensor, keys: Elements<'_>, row: usize) -> bool {
    Elements::of(key).is_ok_and(|own| own.row(0, key.len()).eq(keys.row(row, key.len())))
}

/// The hash by which TensorFlow will look for a key in the buckets that it restores.
fn hash<'a>(dtype: DType, key: impl Iterator<Item = &'a [u8]>) -> u64 {
    let hashes = key.map(|element| match dtype {
        DType::I32 => bytemuck::pod_read_unaligned::<i32>(element) as u64,
        DType::I64 => bytemuck::pod_read_unaligned(element),
        _ => murmur64(element),
    });
    let combine = |so_far: u64, next: u64| {
        let spread = (so_far << 10).wrapping_add(so_far >> 4);
        so_far ^ next.wrapping_add(0x9e37_79b9_7f4a_7800).wrapping_add(spread)
    };
    match *hashes.collect::<SmallVec<[u64; 4]>>() {
        [only] => only,
        ref several => several.iter().copied().fold(0, combine),
    }
}
