//! A parser's target, and what must hold after each of its inputs.

use std::time::Duration;

use tare_core::{Account, Result};

/// What one input may be charged.
pub const LIMIT: usize = 32 << 20;
/// How long the ops of an input that may never end get to run.
const TIMEOUT: Duration = Duration::from_millis(200);

pub(crate) type Timeout = Option<Duration>;

pub struct Target {
    pub(crate) read: fn(&[u8], &Account, Timeout) -> Result<()>,
    /// Inputs that are whole, to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    /// An input may be refused. It may not cause a panic, or leave a byte charged.
    pub fn run(&self, input: &[u8]) -> Result<()> {
        self.run_within(input, None)
    }

    /// Like [`run`](Self::run), for an input that may never end. On a busy machine any may time out.
    pub fn run_briefly(&self, input: &[u8]) -> Result<()> {
        self.run_within(input, Some(TIMEOUT))
    }

    fn run_within(&self, input: &[u8], timeout: Timeout) -> Result<()> {
        let account = Account::root("the input");
        account.set_limit(Some(LIMIT));
        let outcome = (self.read)(input, &account, timeout);
        assert_eq!(account.live(), 0, "bytes stay charged after {outcome:?}");
        outcome
    }
}

/// Writes the seeds to the folder that `TARE_FUZZ_SEEDS` names, if it is set.
pub fn write_seeds(seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("TARE_FUZZ_SEEDS") else { return };
    for (number, seed) in seeds().iter().enumerate() {
        let path = std::path::Path::new(&folder).join(format!("seed-{number}"));
        std::fs::write(path, seed).expect("a seed can't be written");
    }
}

/// Makes a libFuzzer program of a [`Target`]. That also holds the heap to the account's limit, and
/// so finds what is allocated without being charged.
#[macro_export]
macro_rules! libfuzzer_program {
    ($target:expr) => {
        #[global_allocator]
        static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

        fn start() {
            tare::set_threads(1);
            $crate::write_seeds($target.seeds);
        }

        libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
            let before = HEAP.current_usage();
            HEAP.reset_peak_usage();
            _ = $target.run_briefly(input);
            let taken = HEAP.peak_usage() - before;
            assert!(taken <= $crate::LIMIT + (16 << 20), "the heap grew by {taken} bytes");
        });

        fn mutate(input: &[u8], donor: &[u8], most: usize, seed: u32) -> Vec<u8> {
            let blindly = |bytes: &mut Vec<u8>| {
                let len = bytes.len();
                bytes.resize(len + 64, 0);
                let len = libfuzzer_sys::fuzzer_mutate(bytes, len, len + 64);
                bytes.truncate(len);
            };
            let mut changed = $crate::Mutator::new(seed.into(), Some(blindly)).mutate(input, donor);
            changed.truncate(most);
            changed
        }

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            let changed = mutate(&data[..size], &data[..size], most, seed);
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        });

        libfuzzer_sys::fuzz_crossover!(|input: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
            let changed = mutate(input, donor, out.len(), seed);
            out[..changed.len()].copy_from_slice(&changed);
            changed.len()
        });
    };
}
