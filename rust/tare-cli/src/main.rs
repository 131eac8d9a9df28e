//! The `tare` command. It exits with 0 only if all went well, and prints its summary last.

mod bench;
mod call;
mod check;
mod console;
mod feeds;
mod inspect;
mod made_up;
mod run;
mod size;
mod tensor;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tare::core::Account;

use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  tare inspect tests/models/v2_counter
  tare run tests/models/v2_counter --input 'x=[1, 2]'
  tare bench tests/models/keras3_dense --batch 32
  tare check tests/models";

/// Inspects, runs, times and checks TensorFlow models, without TensorFlow or a JVM.
#[derive(Parser)]
#[command(name = "tare", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// How many threads compute [default: one for each processor]
    #[arg(long, global = true, value_name = "N", help_heading = "Limits")]
    threads: Option<NonZeroUsize>,

    /// The most memory that models and tensors may take, such as 512m or 2g
    #[arg(long, global = true, value_name = "SIZE", value_parser = size::parse_size, help_heading = "Limits")]
    memory_limit: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    Inspect(inspect::Inspect),
    Run(run::Run),
    Bench(bench::Bench),
    Check(check::Check),
}

fn main() -> ExitCode {
    let Arguments { command, threads, memory_limit } = Arguments::parse();
    if let Some(threads) = threads {
        tare::set_threads(threads.get());
    }
    Account::process().set_limit(memory_limit);
    let mut console = Console::new();
    let outcome = match command {
        Command::Inspect(inspect) => inspect.run(&mut console),
        Command::Run(run) => run.run(&mut console).map(|()| true),
        Command::Bench(bench) => bench.run(&mut console).map(|()| true),
        Command::Check(check) => Ok(check.run(&mut console)),
    };
    let went_well = outcome.unwrap_or_else(|error| {
        // The ledger's advice names Java's setting.
        let message = error.message().replace("raise tare.memory.limit", "raise --memory-limit");
        console.note(format_args!("not ok: {message}"));
        false
    });
    if went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
