//! Parallel loops on the one pool of the process.
//!
//! A loop is a fixed set of tasks. Which thread runs a task varies, and what the task computes does not.

mod pool;
mod process;
mod shares;

use std::marker::PhantomData;
use std::ops::Range;

use process::POOL;
pub use process::{Caller, enter, set_threads, shut_down_pool};

/// About how many values a task should visit to be worth handing to another thread.
pub const TASK_VALUES: usize = 1 << 15;

/// The length of a task's chunk of output, which is made of units of `len` that each visit `values`.
pub fn chunk_len(len: usize, values: usize) -> usize {
    len.saturating_mul(TASK_VALUES.div_ceil(values.max(1)))
}

/// Where kernels get their scratch space.
pub trait Lender: Sync {
    /// Calls `work` with `len` floats of any value, best aligned to 64 bytes. If it can't have them it doesn't, and the
    /// kernel's output is incomplete.
    fn lend(&self, len: usize, work: &mut dyn FnMut(&mut [f32]));
}

/// For callers that keep no accounts.
struct Heap;

impl Lender for Heap {
    fn lend(&self, len: usize, work: &mut dyn FnMut(&mut [f32])) {
        const LINE: usize = 16;
        let mut floats = vec![0.0; len + LINE];
        let start = floats.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        work(&mut floats[start..][..len]);
    }
}

/// The right to run parallel loops, the signal that cancels them, and the source of their scratch space.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    stop: &'a (dyn Fn() -> bool + Sync),
    lender: &'a dyn Lender,
    limit: usize,
}

impl<'a> Threads<'a> {
    /// Loops that give up once `stop()` is true. It must stay true from then on.
    pub fn new(stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Threads { stop, lender: &Heap, limit: usize::MAX }
    }

    /// Loops that always run to their end.
    pub fn unstoppable() -> Self {
        Threads::new(&|| false)
    }

    /// The same, on at most `n` threads, the caller's among them.
    #[must_use]
    pub fn at_most(self, n: usize) -> Self {
        Threads { limit: self.limit.min(n.max(1)), ..self }
    }

    /// The same, with scratch space from `lender`.
    #[must_use]
    pub fn borrowing_from(self, lender: &'a dyn Lender) -> Self {
        Threads { lender, ..self }
    }

    /// As [`Lender::lend`].
    #[inline]
    pub(crate) fn with_scratch(&self, len: usize, work: impl FnOnce(&mut [f32])) {
        if len == 0 {
            return work(&mut []);
        }
        let mut work = Some(work);
        self.lender.lend(len, &mut |scratch| {
            assert_eq!(scratch.len(), len);
            work.take().into_iter().for_each(|work| work(scratch));
        });
    }

    /// The most threads that may work on one loop.
    pub fn count(&self) -> usize {
        self.limit.min(POOL.size())
    }

    /// Whether the work was cancelled. If so, the output of a loop is incomplete.
    pub fn stopped(&self) -> bool {
        (self.stop)()
    }

    /// Runs `task(0)` to `task(tasks - 1)`, skipping those not yet begun once stopped. A lone task is simply called.
    ///
    /// If a task panics, the caller does, after the tasks in progress have ended.
    #[inline]
    pub fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        match tasks {
            0 => {}
            1 => task(0),
            _ => self.share(tasks, task),
        }
    }

    fn share(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        let _caller = enter();
        POOL.run(tasks, self.count(), self.stop, task);
    }

    /// Runs `f(offset, chunk)` on each chunk of `out`, as tasks of [`Threads::for_each`]. The last may be shorter.
    #[inline]
    pub fn for_each_chunk<T: Send>(
        &self,
        out: &mut [T],
        chunk_len: usize,
        f: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let (len, chunk_len) = (out.len(), chunk_len.max(1));
        let out = Disjoint::new(out);
        let tasks = if len <= chunk_len { len.min(1) } else { len.div_ceil(chunk_len) };
        self.for_each(tasks, &|task| {
            let start = task * chunk_len;
            // SAFETY: each task runs at most once, and the ranges of two tasks do not overlap.
            f(start, unsafe { out.part(start..start + chunk_len.min(len - start)) });
        });
    }
}

/// A mutable slice that several tasks share by keeping to parts of their own.
pub(crate) struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: sharing it hands `&mut T` to other threads and nothing else, which is what `T: Send` allows.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

impl<'a, T> Disjoint<'a, T> {
    pub fn new(slice: &'a mut [T]) -> Self {
        Disjoint { start: slice.as_mut_ptr(), len: slice.len(), borrow: PhantomData }
    }

    pub fn start(&self) -> *mut T {
        self.start
    }

    /// # Safety
    /// Nothing else may touch `range` while the result lives.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn part(&self, range: Range<usize>) -> &mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is inside the borrowed slice, and the caller has it alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}

#[cfg(test)]
mod tests {
    use super::shares::Shares;

    #[test]
    fn a_thread_takes_its_own_share_and_then_what_is_left() {
        let shares = Shares::new(8, 3);
        assert_eq!(shares.take(0), Some(0));
        assert_eq!(
            std::iter::from_fn(|| shares.take(1)).collect::<Vec<_>>(),
            [3, 4, 5, 6, 7, 1, 2]
        );
        assert!(!shares.has_tasks());
    }
}
