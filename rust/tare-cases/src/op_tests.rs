//! The test that every op crate has.

use std::collections::HashSet;
use std::env;
use std::io::{self, Write};
use std::path::Path;

use tare_graph::{OpDef, Registry};

use crate::{Outcome, Replayer, Tally};

const FAILURES_SHOWN_PER_OP: usize = 5;

/// A crate's ops, by family.
type Category = &'static [&'static [OpDef]];

/// Replays `tests/cases/ops/<Op>.jsonl.gz` for each op of `own`, with those of `available` at hand.
/// Panics if a case fails, or if an op has none that can run.
///
/// `TARE_OPS=A,B` narrows it to those ops. `TARE_CASES=FOLDER`, absolute or from the repository's
/// root, takes the files from there, and passes over an op that has none.
pub fn replay_ops(available: &[Category], own: Category) {
    let mut listed = HashSet::new();
    let families = available.iter().chain([&own]).copied().flatten().copied();
    let families = families.filter(|family| listed.insert(family.first().map(OpDef::name)));
    let replayer = Replayer::new(Box::leak(Box::new(Registry::new(families))));

    let elsewhere = env::var_os("TARE_CASES");
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = repository.join(elsewhere.as_deref().unwrap_or("tests/cases/ops".as_ref()));
    assert!(folder.is_dir(), "{} is not a folder", folder.display());
    let only = env::var("TARE_OPS").ok();
    let is_wanted = |op: &&str| only.as_ref().is_none_or(|only| only.split(',').any(|o| o == *op));

    let (mut tally, mut faults) = (Tally::default(), Vec::new());
    for op in own.iter().copied().flatten().map(OpDef::name).filter(is_wanted) {
        let file = folder.join(format!("{op}.jsonl.gz"));
        let (mut ran, mut failures) = (0, Vec::new());
        if file.exists() {
            replayer.replay_file(&file, &mut |name, outcome| {
                tally.add(&outcome);
                ran += usize::from(!matches!(outcome, Outcome::Lacks(_)));
                if let Outcome::Failed(why) = outcome {
                    failures.push(format!("{name}: {why}"));
                }
            });
        }
        if ran == 0 && elsewhere.is_none() {
            faults.push(format!("{op} has no case that can run; see tests/README.md"));
        }
        let hidden = failures.len().saturating_sub(FAILURES_SHOWN_PER_OP);
        faults.extend(failures.into_iter().take(FAILURES_SHOWN_PER_OP));
        faults.extend((hidden > 0).then(|| format!("{op}: and {hidden} more")));
    }

    let lacks = if tally.lacking > 0 { format!(": {}", tally.lacks()) } else { String::new() };
    // Past the test runner's capture, so that cases which didn't run show even when the test passes.
    _ = writeln!(io::stderr(), "{tally}{lacks}");
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
