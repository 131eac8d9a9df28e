//! Runs Tare's concurrent code under loom, which tries the ways in which threads can interleave.
//!
//! The modules below are the product's own files. They take their atomics, locks and threads from
//! `crate::sync`, which is loom's here, so no flag and no second build is needed.
#![allow(dead_code, unsafe_code, unused_imports)]

#[path = "../../../../rust/tare-core/src/ledger/mod.rs"]
mod ledger;
#[path = "../../../../rust/tare-cpu/src/threads/pool.rs"]
mod pool;
#[path = "../../../../rust/tare-cpu/src/threads/shares.rs"]
mod shares;
#[path = "../../../../rust/tare-jni/src/handles/table.rs"]
mod table;

mod accounts;
mod handles;
mod loops;

use tare_core::{Code, Error, Result};

mod sync {
    pub use loom::sync::atomic::{AtomicU64, AtomicUsize};
    pub use loom::sync::{Condvar, Mutex, MutexGuard};
    pub use loom::thread;

    pub fn clock() -> u64 {
        0
    }

    /// One look is enough: loom also tries the orders in which it comes earlier and later.
    pub fn spin_while(waiting: impl Fn() -> bool) {
        waiting();
    }
}

/// Tries every order in which threads are preempted at most that often, or as often as
/// `LOOM_MAX_PREEMPTIONS` says.
fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(model);
}
