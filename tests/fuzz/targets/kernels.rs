#![no_main]

use arbitrary::{Arbitrary, Result, Unstructured};
use peak_alloc::PeakAlloc;
use tare_fuzz::kernels::{MOST_HEAP, Program, program, seeded_bytes};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// A type of its own, so that `cargo fuzz` shows a finding as a program and not as bytes.
struct Input(Program);

impl Arbitrary<'_> for Input {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> Result<Self> {
        Ok(Self(program(bytes.bytes(bytes.len())?)))
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(&self.0, f)
    }
}

/// Random bytes, which between them choose each op several times.
fn seeds() -> Vec<Vec<u8>> {
    (0..3000).map(seeded_bytes).collect()
}

libfuzzer_sys::fuzz_target!(init: tare_fuzz::write_seeds(seeds), |input: Input| {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    input.0.try_every_way();
    let taken = HEAP.peak_usage() - before;
    assert!(taken <= MOST_HEAP, "the heap grew by {taken} bytes");
});
