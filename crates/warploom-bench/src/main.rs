//! Checks and times Warploom's operations beside their peers.

// The harness serves all groups, and any of them can be left out of a build.
#![cfg_attr(not(feature = "default"), allow(dead_code, unused_imports))]

mod groups;
mod harness;
#[cfg(feature = "sparse")]
mod patterns;
mod peers;

use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

/// What a group needs.
mod prelude {
    pub use anyhow::{Context, Result, bail, ensure};
    pub use warploom::prelude::*;

    pub use crate::harness::{Bench, Case, Random, check_all_close, check_close, check_sample, median};
}

/// Checks each result, then times it beside its peers. Times are medians of warm runs.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The groups to run; by default, all
    #[arg(value_name = "GROUP", value_parser = PossibleValuesParser::new(groups::ALL.iter().map(|group| group.0)))]
    groups: Vec<String>,
    /// `cpu`, `cuda:N` or `hip:N`; by default, the best
    #[arg(long)]
    device: Option<String>,
    /// Print one JSON object a line instead of a table
    #[arg(long)]
    json: bool,
    /// Run only the cases whose names contain this; may be repeated
    #[arg(long = "case", value_name = "TEXT")]
    cases: Vec<String>,
    /// Seeds the data and the odd sizes
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run each case this many times, and keep Warploom's best median and each peer's; for a machine that is shared
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Use tiny sizes, to check that everything runs
    #[arg(long)]
    quick: bool,
    /// Do not measure a copy, so that nothing runs before the first case
    #[arg(long, hide = true)]
    no_ceiling: bool,
}

fn run(options: Options) -> anyhow::Result<()> {
    let mut bench = harness::Bench::new(&options)?;
    let wanted = |name: &str| options.groups.is_empty() || options.groups.iter().any(|group| group == name);
    for &(name, group) in groups::ALL.iter().filter(|group| wanted(group.0)) {
        bench.run_group(name, group);
    }
    bench.verdict()
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
