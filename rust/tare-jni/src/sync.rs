//! What the handle table synchronises with. `tests/loom` compiles the table against loom's instead.

pub use std::sync::atomic::AtomicUsize;
pub use std::sync::{Mutex, MutexGuard};
