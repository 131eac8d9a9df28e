//! Room for recursion whose depth an input decides.
//!
//! A Java thread may call with little more than 100 KiB of stack left, and to overflow that in native
//! code ends the JVM. Switching stacks would break calls back into Java, so such work gets a thread.

use std::panic::resume_unwind;
use std::thread::{Builder, scope};

use crate::{Result, error};

/// Enough for the deepest nesting that any limit allows, unoptimised. Only what is used is resident.
const DEEP_STACK_BYTES: usize = 16 << 20;

/// Waits for a thread with a large stack to do the work, which takes some 50 µs more.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    scope(|scope| {
        let thread = Builder::new().name("tare-deep".into()).stack_size(DEEP_STACK_BYTES);
        let thread = thread.spawn_scoped(scope, work).map_err(|cause| {
            error!(ResourceExhausted, "can't start a thread for deeply nested work: {cause}")
        })?;
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
