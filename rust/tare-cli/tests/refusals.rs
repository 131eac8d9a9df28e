//! Replays recorded cases once for each charge that they make, with that charge refused.
//!
//! Charges are counted in the whole process, so these tests have one of their own, and take turns.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{env, iter};

use tare_cases::{Case, Outcome, Refuse, find_case_files, read_cases};

/// An unoptimised build would take an hour, so it takes a sample; `slowCheck` takes all.
const IS_SAMPLING: bool = cfg!(debug_assertions);

/// Gives the number of replays, or the first fault.
fn refuse_each_charge(case: &Case) -> Result<usize, String> {
    let (replayer, mut replays) = (tare_cli::replayer(), 0);
    let sampled_from = if IS_SAMPLING { 200 } else { usize::MAX };
    let next = |&nth: &usize| Some(nth + 1 + nth.saturating_sub(sampled_from) / 2);
    for nth in iter::successors(Some(0), next) {
        for refuse in [Refuse::Only(nth), Refuse::From(nth)] {
            match replayer.replay_refusing(case, refuse) {
                None => return Ok(replays),
                Some(Outcome::Failed(why)) => {
                    return Err(format!("{}, {refuse:?}: {why}", case.name));
                }
                Some(_) => replays += 1,
            }
        }
    }
    Ok(replays)
}

/// Takes the first `most` cases of each file at a path from the repository's root.
fn check(path: &str, most: usize) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let (mut replays, mut faults) = (0, Vec::new());
    for file in find_case_files(&path).unwrap() {
        for case in read_cases(&file).unwrap().take(most) {
            match refuse_each_charge(&case.unwrap()) {
                Ok(count) => replays += count,
                Err(fault) => faults.push(fault),
            }
        }
    }
    println!("{replays} replays of {}", path.display());
    assert!(replays > 0 && faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn loading_and_running_small_models_survives_the_refusal_of_each_charge() {
    let some = ["frozen_lookup", "v1_sharded", "v2_counter", "vocabulary_asset"];
    let more =
        ["init_main_op", "keras3_dense", "keras2_with_optimizer", "mutable_table", "sparse_input"];
    for model in some.iter().chain(more.iter().filter(|_| !IS_SAMPLING)) {
        check(&format!("tests/models/{model}.jsonl"), 1);
    }
}

/// `TARE_CASES=FOLDER` takes all the cases there instead.
#[test]
fn every_op_survives_the_refusal_of_each_charge() {
    match env::var("TARE_CASES") {
        Ok(folder) => check(&folder, usize::MAX),
        Err(_) if IS_SAMPLING => {
            for op in ["Conv2D", "ControlTrigger", "If", "StringSplitV2", "While"] {
                check(&format!("tests/cases/ops/{op}.jsonl.gz"), 1);
            }
        }
        Err(_) => check("tests/cases/ops", 1),
    }
}
