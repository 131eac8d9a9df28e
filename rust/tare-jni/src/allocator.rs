//! jemalloc, set up to live inside a JVM. It audits the ledger, and never feeds it.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use tikv_jemalloc_ctl::{background_thread, epoch, stats};
use tikv_jemallocator::Jemalloc;

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

/// jemalloc reads this while the library loads; `_RJEM_MALLOC_CONF` overrides it.
///
/// Freed pages wait five seconds for the next request before they go back to the system. By default
/// blocks from 8 MiB would go back at once, and a reused block would be zeroed by giving it back:
/// either way it would fault in again on each run.
#[unsafe(export_name = "_rjem_malloc_conf")]
static OPTIONS: Options = Options(
    c"dirty_decay_ms:5000,muzzy_decay_ms:0,narenas:16,max_background_threads:1,\
      oversize_threshold:0,calloc_madvise_threshold:268435456"
        .as_ptr(),
);

#[repr(transparent)]
struct Options(*const c_char);

// SAFETY: it points to a literal, which never changes.
unsafe impl Sync for Options {}

/// Lets pages decay in an idle process. Asking for this in the options can deadlock the loader.
pub fn start_background_thread() {
    // Some platforms have none, and there pages decay only while something allocates.
    _ = background_thread::write(true);
}

/// Gives all free pages back to the operating system now.
pub fn purge() {
    command(c"thread.tcache.flush");
    command(c"arena.4096.purge"); // 4096 stands for all arenas.
}

/// The bytes that are allocated, and an upper bound on those that are resident.
pub fn allocated_and_resident() -> [usize; 2] {
    _ = epoch::advance();
    [stats::allocated::read(), stats::resident::read()].map(Result::unwrap_or_default)
}

fn command(name: &CStr) {
    // SAFETY: the name ends in a NUL, and a command neither reads nor writes a value.
    unsafe { tikv_jemalloc_sys::mallctl(name.as_ptr(), null_mut(), null_mut(), null_mut(), 0) };
}
