//! Refuses each charge in turn of planning fused graphs, and of inspecting, copying and saving models.
//! The tests of `tare-cli` do the same to the loads and runs of recorded cases.
//!
//! Charges are counted in the whole process, so these tests have one of their own, and take turns.
#![allow(dead_code)]

#[path = "../models/fixtures.rs"]
mod fixtures;
#[path = "../equivalence/layers.rs"]
mod layers;
#[path = "../sessions/model.rs"]
mod model;
#[path = "../equivalence/net.rs"]
mod net;
#[path = "../equivalence/random.rs"]
mod random;

mod planning;
mod saving;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tare::core::ledger::faults::{refuse_charges, stop_refusing};
use tare::core::{Code, Result};

/// One trial's charges to refuse.
struct Trial {
    refused: Range<usize>,
    has_struck: bool,
}

impl Trial {
    /// Makes the call with the charges refused. It may do without them, or fail for their sake.
    fn attempt<T>(&mut self, call: impl FnOnce() -> Result<T>) -> Option<T> {
        refuse_charges(self.refused.clone());
        let outcome = call();
        self.has_struck = stop_refusing() > self.refused.start;
        let is_ours = |code| self.has_struck && code == Code::ResourceExhausted;
        outcome.inspect_err(|error| assert!(is_ours(error.code()), "{error}")).ok()
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            stop_refusing();
            eprintln!("with the charges {:?} refused", self.refused);
        }
    }
}

/// Runs the test for each charge of its attempt: with that one refused, and with all from it on.
/// An unoptimised build would take minutes, so past 200 it takes a sample; `slowCheck` takes all.
fn for_each_charge(test: impl Fn(&mut Trial)) {
    let sampled_from = if cfg!(debug_assertions) { 200 } else { usize::MAX };
    let next = |&nth: &usize| Some(nth + 1 + nth.saturating_sub(sampled_from) / 2);
    for nth in std::iter::successors(Some(0), next) {
        for end in [nth + 1, usize::MAX] {
            let mut trial = Trial { refused: nth..end, has_struck: false };
            test(&mut trial);
            if !trial.has_struck {
                return assert!(nth > 0, "the attempt charges nothing");
            }
        }
    }
}

fn turn() -> impl Drop {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
