//! What the pool synchronises and waits with. `tests/loom` compiles the pool against loom's instead.

use std::sync::LazyLock;
pub use std::sync::atomic::{AtomicU64, AtomicUsize};
pub use std::sync::{Condvar, Mutex, MutexGuard};
pub use std::thread;
use std::time::{Duration, Instant};

/// Long enough to bridge the serial steps between two parallel kernels, which a wake-up through the system is not.
const SPIN: Duration = Duration::from_micros(200);

/// Nanoseconds since its first reading.
pub fn clock() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// Spins while `waiting()`, for `SPIN` at most.
pub fn spin_while(waiting: impl Fn() -> bool) {
    let start = Instant::now();
    while start.elapsed() < SPIN {
        for _ in 0..64 {
            if !waiting() {
                return;
            }
            std::hint::spin_loop();
        }
    }
}
