//! Panics on demand, with which tests fail each native call of a workload in turn.
//!
//! The count is one thread's, so the cleaner can't disturb it. Unused, it costs a call one load.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jni::Env;
use jni::sys::jint;

use crate::entry::Reply;

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CALLS_TO_SPARE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Spares this thread's next `calls`, and makes the one after them panic. A negative count is never.
pub fn panic_after(_: &mut Env, calls: jint) -> Reply<()> {
    IS_IN_USE.store(true, Relaxed);
    CALLS_TO_SPARE.set(calls.try_into().ok());
    Ok(())
}

#[inline]
pub fn panic_if_due() {
    if IS_IN_USE.load(Relaxed) {
        count_call();
    }
}

#[cold]
fn count_call() {
    let to_spare = CALLS_TO_SPARE.get();
    CALLS_TO_SPARE.set(to_spare.and_then(|calls| calls.checked_sub(1)));
    assert!(to_spare != Some(0), "a test asked for this panic");
}
