//! The `tare` command. It exits with 0 only if all went well, and prints its summary last.

mod bench;
mod call;
mod check;
mod console;
mod feeds;
mod inspect;
mod made_up;
mod reload;
mod run;
mod size;
mod strip;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tare::core::Account;
use tare::cuda::{self, Device, GpuOptions};
use tare_cli::tensor;

use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  tare inspect tests/models/v2_counter
  tare run tests/models/v2_counter --input 'x=[1, 2]'
  tare bench tests/models/keras3_dense --batch 32
  tare check tests/models";

/// Inspects, runs, times, checks and strips TensorFlow models, without TensorFlow or a JVM.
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

    /// Where models compute: cpu, cuda or cuda:NUMBER
    #[arg(long, global = true, default_value = "cpu", help_heading = "Device")]
    device: Device,

    /// The most memory that models may take on the GPU
    #[arg(long, global = true, value_name = "SIZE", value_parser = size::parse_size, help_heading = "Device")]
    device_memory_limit: Option<usize>,

    /// Let the GPU's products round their inputs to ten bits of mantissa
    #[arg(long, global = true, help_heading = "Device")]
    tf32: bool,
}

#[derive(Subcommand)]
enum Command {
    Inspect(inspect::Inspect),
    Run(run::Run),
    Bench(bench::Bench),
    Check(check::Check),
    Reload(reload::Reload),
    Strip(strip::Strip),
}

fn main() -> ExitCode {
    let Arguments { command, threads, memory_limit, device, device_memory_limit, tf32 } =
        Arguments::parse();
    if let Some(threads) = threads {
        tare::set_threads(threads.get());
    }
    Account::process().set_limit(memory_limit);
    cuda::set_device_limit(device_memory_limit);
    let gpu = GpuOptions { device, allows_tf32: tf32, ..GpuOptions::default() };
    let mut console = Console::new();
    let outcome = match command {
        Command::Inspect(inspect) => inspect.run(&mut console),
        Command::Run(run) => run.run(gpu, &mut console).map(|()| true),
        Command::Bench(bench) => bench.run(gpu, &mut console).map(|()| true),
        Command::Reload(reload) => reload.run(gpu, &mut console).map(|()| true),
        Command::Check(check) => check.run(gpu, &mut console),
        Command::Strip(strip) => strip.run(&mut console).map(|()| true),
    };
    let went_well = outcome.unwrap_or_else(|error| {
        // The ledger's advice names Java's setting.
        let message = error.message().replace("raise tare.memory.limit", "raise --memory-limit");
        console.note(format_args!("not ok: {message}"));
        false
    });
    if went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
