//! The `warploom` command as a function, for its own binary and for packages that install it.

mod check;
mod commands;
mod pattern_plot;
#[cfg(feature = "mpi")]
mod ranks;
mod report;
mod session;

use std::ffi::OsString;

use anyhow::Result;
use clap::{Parser, Subcommand};
use commands::{devices, inspect, reblock, scale, solve};
use report::Report;
use session::Session;

/// Sparse matrices on CPUs and GPUs.
#[derive(Parser)]
#[command(name = "warploom", bin_name = "warploom", version)]
#[command(after_help = "Exit status: 0 done, 1 bad input or no convergence, 2 bad usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Where to run: cpu, cuda[:N] or hip[:N]. By default WARPLOOM_DEVICE, or else the first GPU, or else the CPU
    #[arg(long, global = true, value_parser = session::device_name, verbatim_doc_comment)]
    #[allow(rustdoc::broken_intra_doc_links)]
    device: Option<String>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices that were found, and why any is unusable
    Devices(devices::Arguments),
    /// Multiply a vector's or a matrix's values by a number
    Scale(scale::Arguments),
    /// Convert a matrix to another block shape
    Reblock(reblock::Arguments),
    /// Describe a matrix, and find the block shape with the fastest product
    Inspect(inspect::Arguments),
    /// Solve A x = b; with no file, a built-in 3-D problem
    Solve(solve::Arguments),
}

/// Runs the command line `arguments`, of which the first is the program's name, and returns the exit status.
///
/// It prints to the process's standard output and error, and never exits the process, unless that is a rank of an MPI
/// job in which another has failed.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let parsed = Arguments::try_parse_from(arguments.into_iter().map(Into::into));
    #[cfg(feature = "mpi")]
    if warploom_mpi::is_launched() {
        return ranks::run(parsed);
    }
    run_alone(parsed)
}

fn run_alone(parsed: Result<Arguments, clap::Error>) -> u8 {
    match parsed {
        Ok(arguments) => execute(&arguments).unwrap_or_else(|error| Report::of_error(&error)).print(arguments.json),
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print();
            if message.use_stderr() { 2 } else { 0 }
        }
    }
}

fn execute(Arguments { command, device, .. }: &Arguments) -> Result<Report> {
    let session = || Session::open(device.as_deref());
    match command {
        Command::Devices(arguments) => devices::run(arguments, device.as_deref()),
        Command::Scale(arguments) => scale::run(arguments, session()?),
        Command::Reblock(arguments) => reblock::run(arguments, session()?),
        Command::Inspect(arguments) => inspect::run(arguments, session()?),
        Command::Solve(arguments) => solve::run(arguments, session()?),
    }
}
