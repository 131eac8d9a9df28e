//! Which thread takes which task of a loop.
//!
//! The tasks are cut into consecutive shares, and a thread works through its own before it helps with the others. So
//! from one kernel to the next a core mostly meets the part of a tensor that it wrote itself. Fetching that from
//! another core's cache can cost more than the arithmetic.

use std::sync::atomic::Ordering::Relaxed;

use crate::sync::AtomicUsize;

/// Further threads begin in a share that they have in common with another.
const MAX_SHARES: usize = 16;

/// On a cache line of its own, which stays with the share's owner.
#[derive(Default)]
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

pub(super) struct Shares {
    shares: [Share; MAX_SHARES],
    count: usize,
}

impl Shares {
    pub fn new(tasks: usize, threads: usize) -> Self {
        let count = threads.clamp(1, MAX_SHARES);
        let boundary = |share: usize| tasks / count * share + (tasks % count).min(share);
        let mut shares = <[Share; MAX_SHARES]>::default();
        for (index, share) in shares[..count].iter_mut().enumerate() {
            *share = Share { next: AtomicUsize::new(boundary(index)), end: boundary(index + 1) };
        }
        Shares { shares, count }
    }

    /// A task that nobody has taken, for the thread in that seat.
    pub fn take(&self, seat: usize) -> Option<usize> {
        let (before, from_own) = self.shares[..self.count].split_at(seat % self.count);
        from_own.iter().chain(before).filter(|share| share.has_tasks()).find_map(|share| {
            Some(share.next.fetch_add(1, Relaxed)).filter(|&task| task < share.end)
        })
    }

    pub fn has_tasks(&self) -> bool {
        self.shares[..self.count].iter().rev().any(Share::has_tasks)
    }

    pub fn abandon(&self) {
        for share in &self.shares[..self.count] {
            share.next.fetch_max(share.end, Relaxed);
        }
    }
}

impl Share {
    fn has_tasks(&self) -> bool {
        self.next.load(Relaxed) < self.end
    }
}
