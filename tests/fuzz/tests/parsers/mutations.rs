//! A few seconds of what libFuzzer does for minutes. `TARE_FUZZ_ROUNDS=100` does a hundred times as
//! much.

use std::panic::catch_unwind;

use tare_fuzz::{ARCHIVE, CHECKPOINT, GRAPH, INPUTS, MODEL, Mutator, Target};

fn survives(name: &str, target: &Target, inputs: u64) {
    let rounds = std::env::var("TARE_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let (seeds, count) = ((target.seeds)(), inputs * rounds);
    let mut accepted = 0;
    for number in 0..count {
        let (mut random, mut mutator) =
            (fastrand::Rng::with_seed(number), Mutator::new(number, None));
        let mut input = random.choice(&seeds).unwrap().clone();
        for _ in 0..random.u8(1..4) {
            input = mutator.mutate(&input, random.choice(&seeds).unwrap());
        }
        let outcome = catch_unwind(|| target.run_briefly(&input)).unwrap_or_else(|_| {
            let path = format!("{}/{name}-{number}", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, &input).unwrap();
            panic!("the input is in {path}")
        });
        accepted += u64::from(outcome.is_ok());
    }
    // Otherwise the seeds are stale, or the mutations never get past the first check.
    assert!((count / 50 + 1..count).contains(&accepted), "{accepted} of {count} were accepted");
}

#[test]
fn graphs() {
    survives("graph", &GRAPH, 400);
}

#[test]
fn models() {
    survives("model", &MODEL, 25);
}

#[test]
fn archives() {
    survives("archive", &ARCHIVE, 200);
}

#[test]
fn checkpoints() {
    survives("checkpoint", &CHECKPOINT, 1000);
}

#[test]
fn examples_vocabularies_and_arrays() {
    survives("inputs", &INPUTS, 600);
}

#[test]
fn the_seeds_that_are_made_up_are_whole() {
    GRAPH.run(include_bytes!("../../seeds/graph.pbtxt")).unwrap();
    for target in [CHECKPOINT, ARCHIVE] {
        (target.seeds)().iter().for_each(|seed| target.run(seed).unwrap());
    }
}
