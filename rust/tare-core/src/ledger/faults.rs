//! Refusals on demand, with which tests fail each charge of a call in turn.
//!
//! The count is the whole process's, so such a test runs alone. Unused, it costs a charge one load.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static COUNT: Mutex<Count> = Mutex::new(Count { charges: 0, refused: 0..0 });

struct Count {
    charges: usize,
    refused: Range<usize>,
}

/// Numbers charges from zero, and refuses those in the range as a limit would.
pub fn refuse_charges(refused: Range<usize>) {
    *count() = Count { charges: 0, refused };
    IS_COUNTING.store(true, Relaxed);
}

/// Ends [`refuse_charges`], and says how many charges were numbered.
pub fn stop_refusing() -> usize {
    IS_COUNTING.store(false, Relaxed);
    count().charges
}

#[inline]
pub(super) fn refuses_this_charge() -> bool {
    IS_COUNTING.load(Relaxed) && number_charge()
}

#[cold]
fn number_charge() -> bool {
    let mut count = count();
    count.charges += 1;
    count.refused.contains(&(count.charges - 1))
}

fn count() -> MutexGuard<'static, Count> {
    COUNT.lock().unwrap_or_else(PoisonError::into_inner)
}
