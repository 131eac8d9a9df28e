//! What each fuzz target does with its bytes. libFuzzer and the seeded tests call the same functions.

pub mod checkpoint;
mod fixtures;
mod graph;
mod inputs;
pub mod kernels;
mod model;
mod mutator;
mod target;

pub use checkpoint::CHECKPOINT;
pub use fixtures::{Files, one_file};
pub use graph::GRAPH;
pub use inputs::INPUTS;
pub use model::{ARCHIVE, MODEL, zipped};
pub use mutator::{Mutator, delimited};
pub use target::{LIMIT, Target, write_seeds};
