//! The `tare` command. It exits with 0 only if all went well, and prints its summary last.

mod check;
mod console;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::console::Console;

/// Runs and checks TensorFlow models, without TensorFlow or a JVM.
#[derive(Parser)]
#[command(name = "tare", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
}

fn main() -> ExitCode {
    let mut console = Console::new();
    let went_well = match Arguments::parse().command {
        Command::Check(check) => check.run(&mut console),
    };
    if went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
