//! `tare check`: replays case files.

use std::path::PathBuf;

use clap::Args;
use tare::core::{Account, Result};
use tare::cuda::{Gpu, GpuOptions};
use tare_cases::{Outcome, Tally, find_case_files};
use tare_cli::replayer;

use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  tare check tests/cases tests/models
  tare check tests/cases/ops/MatMul.jsonl.gz
  tare check --allow-missing-ops more-cases
  tare check --device cuda tests/cases";

/// Replay cases that TensorFlow recorded, and check the results and the memory ledger.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Case files (.jsonl or .jsonl.gz), or folders to search for them
    #[arg(required = true, value_name = "FILE|FOLDER")]
    paths: Vec<PathBuf>,

    /// Pass over cases that need ops that Tare lacks
    #[arg(long)]
    allow_missing_ops: bool,
}

impl Check {
    /// Says whether all went well.
    pub fn run(&self, gpu: GpuOptions, console: &mut Console) -> Result<bool> {
        // It keeps the context open from case to case.
        let _device = Gpu::open(gpu, Account::process())?;
        let mut tally = Tally::default();
        let mut files = Vec::new();
        for path in &self.paths {
            match find_case_files(path) {
                Ok(found) => files.extend(found),
                Err(error) => {
                    console.line(format_args!("FAILED {error}"));
                    tally.failed += 1;
                }
            }
        }
        let replayer = replayer().on(gpu);
        for (done, file) in files.iter().enumerate() {
            replayer.replay_file(file, &mut |name, outcome| {
                tally.add(&outcome);
                match outcome {
                    Outcome::Failed(why) => console.line(format_args!("FAILED {name}: {why}")),
                    Outcome::Lacks(ops) if !self.allow_missing_ops => {
                        console.line(format_args!("NOT RUN {name}: needs {}", ops.join(", ")));
                    }
                    Outcome::Lacks(_) | Outcome::Passed => {}
                }
                console.progress(format_args!("file {} of {}: {tally}", done + 1, files.len()));
            });
        }
        if tally.lacking > 0 {
            console.line(format_args!("Tare lacks: {}", tally.lacks()));
        }
        let went_well = tally.failed == 0 && (tally.lacking == 0 || self.allow_missing_ops);
        console.line(format_args!("{}: {tally}", if went_well { "ok" } else { "not ok" }));
        Ok(went_well)
    }
}
