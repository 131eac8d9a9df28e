//! The one pool of the process, and the count of its callers.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::LazyLock;

use super::pool::Pool;

pub(super) static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(|| DEPTH.set(1)));

thread_local! {
    /// How many times this thread has entered. A worker starts at one, as it is counted as helping instead.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Sets how many threads compute at once, callers included. Workers start when a loop first needs them.
pub fn set_threads(n: usize) {
    POOL.resize(n);
}

/// Ends the workers and waits for them. Loops in progress finish on their callers, and a later one starts new workers.
pub fn shut_down_pool() {
    POOL.shut_down();
}

/// Counts its thread as computing, so that workers leave it a core.
#[must_use = "the thread is counted only while this lives"]
pub struct Caller {
    bound_to_thread: PhantomData<*const ()>,
}

/// Marks the start of a run on this thread. Nested runs count once.
pub fn enter() -> Caller {
    if DEPTH.replace(DEPTH.get() + 1) == 0 {
        POOL.caller_enters();
    }
    Caller { bound_to_thread: PhantomData }
}

impl Drop for Caller {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            POOL.caller_leaves();
        }
    }
}
