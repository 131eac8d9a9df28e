#![no_main]

use peak_alloc::PeakAlloc;
use tare_fuzz::kernels::{MOST_HEAP, program};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Random bytes, which between them choose each op's cases many times.
fn seeds() -> Vec<Vec<u8>> {
    (0..8000).map(tare_fuzz::kernels::seeded_bytes).collect()
}

libfuzzer_sys::fuzz_target!(init: tare_fuzz::write_seeds(seeds), |bytes: &[u8]| {
    let program = program(bytes);
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    program.try_every_way();
    let taken = HEAP.peak_usage() - before;
    assert!(taken <= MOST_HEAP, "the heap grew by {taken} bytes for\n{program}");
});
