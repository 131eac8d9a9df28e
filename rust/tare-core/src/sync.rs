//! What the ledger synchronises with. `tests/loom` compiles the ledger against loom's instead.

pub use std::sync::atomic::AtomicUsize;
pub use std::sync::{Mutex, MutexGuard};
