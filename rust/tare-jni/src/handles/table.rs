//! Objects by handle. A handle is a shard, a slot and a generation, never a pointer.
//!
//! A thread adds to a shard of its own, so threads rarely meet. A shard is locked only to move or
//! clone a reference: nothing is charged, computed or freed under the lock.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::{AtomicUsize, Mutex, MutexGuard};

const SHARD_BITS: u32 = 6;
const SHARDS: usize = 1 << SHARD_BITS;
const MOST_SLOTS: usize = 1 << (32 - SHARD_BITS);
/// An empty shard keeps room for this many, and the rough count moves in steps of it.
const BATCH: usize = 1024;

pub trait Entry {
    fn is_tensor(&self) -> bool;
}

pub struct Table<T> {
    shards: Vec<Padded<T>>,
    batches: AtomicUsize,
}

#[repr(align(128))]
struct Padded<T>(Mutex<Shard<T>>);

struct Shard<T> {
    slots: Vec<Slot<T>>,
    free: Option<u32>,
    /// Counts for the whole shard, so that it outlives the slots of an emptied one.
    generation: u32,
    objects: usize,
    tensors: usize,
}

enum Slot<T> {
    Taken { generation: u32, object: T },
    Free { next: Option<u32> },
}

impl<T: Entry> Table<T> {
    pub fn new() -> Self {
        let shards = (0..SHARDS).map(|_| Padded(Mutex::new(Shard::empty(0)))).collect();
        Self { shards, batches: AtomicUsize::new(0) }
    }

    /// Adds the object to the shard of the thread with that number. The handle is never zero.
    /// If there is no room, the object comes back.
    pub fn insert(&self, thread: usize, object: T) -> Result<i64, T> {
        let home = thread % SHARDS;
        let mut shard = self.lock(home);
        let Some(index) = shard.vacancy() else { return Err(object) };
        let generation = shard.generation.checked_add(1).unwrap_or(1);
        shard.generation = generation;
        shard.objects += 1;
        shard.tensors += usize::from(object.is_tensor());
        if shard.objects.is_multiple_of(BATCH) {
            self.batches.fetch_add(1, Relaxed);
        }
        shard.slots[index] = Slot::Taken { generation, object };
        Ok(handle_of(generation, index, home))
    }

    /// Takes the object out, unless the handle is stale.
    pub fn remove(&self, handle: i64) -> Option<T> {
        let mut shard = self.lock(shard_of(handle));
        let object = shard.vacate(handle)?;
        if shard.objects.is_multiple_of(BATCH) {
            self.batches.fetch_sub(1, Relaxed);
        }
        shard.objects -= 1;
        shard.tensors -= usize::from(object.is_tensor());
        if shard.objects == 0 && shard.slots.len() > BATCH {
            *shard = Shard::empty(shard.generation);
        }
        Some(object)
    }

    /// Lets `pick` clone or swap something in the object, unless the handle is stale.
    #[inline]
    pub fn with<R>(&self, handle: i64, pick: impl FnOnce(&mut T) -> Option<R>) -> Option<R> {
        self.lock(shard_of(handle)).get(handle).and_then(pick)
    }

    /// Shows each object with its handle, under its shard's lock.
    pub fn for_each(&self, mut visit: impl FnMut(i64, &T)) {
        for shard in 0..SHARDS {
            for (index, slot) in self.lock(shard).slots.iter().enumerate() {
                if let Slot::Taken { generation, object } = slot {
                    visit(handle_of(*generation, index, shard), object);
                }
            }
        }
    }

    pub fn tensor_count(&self) -> usize {
        (0..SHARDS).map(|shard| self.lock(shard).tensors).sum()
    }

    /// The number of objects, less up to a thousand a thread. It takes no lock.
    pub fn rough_count(&self) -> usize {
        self.batches.load(Relaxed) * BATCH
    }

    /// Nothing under the lock can panic between two updates.
    fn lock(&self, shard: usize) -> MutexGuard<'_, Shard<T>> {
        self.shards[shard].0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Shard<T> {
    fn empty(generation: u32) -> Self {
        Self { slots: Vec::new(), free: None, generation, objects: 0, tensors: 0 }
    }

    /// The position of a free slot, if there is or can be one.
    fn vacancy(&mut self) -> Option<usize> {
        if let Some(index) = self.free {
            let Slot::Free { next } = self.slots[index as usize] else { return None };
            self.free = next;
            return Some(index as usize);
        }
        let index = self.slots.len();
        (index < MOST_SLOTS && self.slots.try_reserve(1).is_ok()).then(|| {
            self.slots.push(Slot::Free { next: None });
            index
        })
    }

    fn get(&mut self, handle: i64) -> Option<&mut T> {
        match self.slots.get_mut(slot_of(handle))? {
            Slot::Taken { generation, object } if *generation == (handle >> 32) as u32 => {
                Some(object)
            }
            _ => None,
        }
    }

    fn vacate(&mut self, handle: i64) -> Option<T> {
        self.get(handle)?;
        let index = slot_of(handle);
        let vacant = Slot::Free { next: self.free.replace(index as u32) };
        match std::mem::replace(&mut self.slots[index], vacant) {
            Slot::Taken { object, .. } => Some(object),
            Slot::Free { .. } => None,
        }
    }
}

fn handle_of(generation: u32, slot: usize, shard: usize) -> i64 {
    i64::from(generation) << 32 | (slot << SHARD_BITS | shard) as i64
}

fn shard_of(handle: i64) -> usize {
    handle as usize % SHARDS
}

fn slot_of(handle: i64) -> usize {
    (handle as u32 >> SHARD_BITS) as usize
}
