//! The parts of the `tare` command that tests and fuzzers call too.

mod replayer;
pub mod tensor;

pub use replayer::replayer;
