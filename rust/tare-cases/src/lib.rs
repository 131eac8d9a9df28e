//! Replays cases that TensorFlow recorded, and audits the ledger after each.
//!
//! `tests/README.md` describes the case files, and all that a replay checks.

mod audit;
mod compare;
mod format;
mod lacking;
mod one_node;
mod op_tests;
mod refuser;
mod replay;
mod step;
mod tally;

pub use format::{Case, Recorded, Step, find_case_files, read_cases};
pub use op_tests::replay_ops;
pub use refuser::Refuse;
pub use replay::{LoadSavedModel, Loaded, Model, Replayer, Side};
pub use tally::{Outcome, Tally};
