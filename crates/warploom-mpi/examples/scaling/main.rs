//! Times a stencil and a solve on ranks of one core each, beside one process with as many threads on the same cores.
//!
//! `scaling [--side N] [--nodes N] RANKS...` starts every process itself, through `$MPIRUN` or `mpirun`, and prints one
//! JSON object a line.

mod cases;

use std::env;
use std::error::Error;
use std::process::{Command, Stdio};

use cases::{Case, Figures};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Tells a process that `scaling` started what to do.
const ROLE: &str = "WARPLOOM_SCALING_ROLE";

fn main() -> Result<()> {
    if let Ok(role) = env::var(ROLE) {
        let (is_solve, size, is_rank): (bool, usize, bool) = serde_json::from_str(&role)?;
        let case = if is_solve { Case::Solve(size) } else { Case::Stencil(size) };
        let print = |figures: Figures| println!("{}", json!(figures));
        if is_rank {
            warploom_mpi::run(|world| Ok(case.on_ranks(world)?.into_iter().for_each(print)));
        } else {
            print(case.on_threads()?);
        }
        return Ok(());
    }
    let (mut arguments, mut side, mut nodes, mut counts) = (env::args().skip(1), 384, 64, Vec::new());
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--side" => side = arguments.next().ok_or("--side needs a number")?.parse()?,
            "--nodes" => nodes = arguments.next().ok_or("--nodes needs a number")?.parse()?,
            count => counts.push(count.parse().map_err(|_| "usage: scaling [--side N] [--nodes N] RANKS...")?),
        }
    }
    for ranks in if counts.is_empty() { vec![1, 2] } else { counts } {
        compare(Case::Stencil(side), ranks)?;
        compare(Case::Solve(nodes), ranks)?;
    }
    Ok(())
}

fn compare(case: Case, ranks: usize) -> Result<()> {
    let [peer_us, peer_check, peer_peak, bytes, ceiling] = start(case, ranks, false)?;
    let [us, check, peak, ..] = start(case, ranks, true)?;
    if (check - peer_check).abs() > case.tolerance() * peer_check.abs() {
        return Err(format!("{case} on {ranks} ranks gives {check}, but {peer_check} on threads").into());
    }
    let line = json!({
        "group": "mpi", "case": format!("{case}, {ranks} ranks"), "device": "cpu", "us": us, "bytes": bytes as u64,
        "ceiling_gbs": ceiling, "peer": "threads", "peer_us": peer_us,
        "peak_bytes": peak as u64, "peer_peak_bytes": peer_peak as u64,
    });
    println!("{line}");
    Ok(())
}

/// Runs a case on the first `count` cores that this process may use.
fn start(case: Case, count: usize, as_ranks: bool) -> Result<Figures> {
    let mut command = Command::new("taskset");
    command.args(["-c", &first_cores(count)?]);
    if as_ranks {
        command.args(env::var("MPIRUN").unwrap_or("mpirun".into()).split_whitespace());
        command.args(["--bind-to", "none", "-n", &count.to_string()]);
    }
    let (Case::Stencil(size) | Case::Solve(size)) = case;
    command.env(ROLE, json!((matches!(case, Case::Solve(_)), size, as_ranks)).to_string());
    command.env("WARPLOOM_DEVICE", "cpu").env_remove("RAYON_NUM_THREADS");
    let output = command.arg(env::current_exe()?).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{case} failed on {count} cores: {}", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn first_cores(count: usize) -> Result<String> {
    // SAFETY: a set is plain bits, the call is told its size, and the cores are within it.
    let cores: Vec<_> = unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        (0..8 * size_of_val(&set)).filter(|&core| libc::CPU_ISSET(core, &set)).map(|core| core.to_string()).collect()
    };
    Ok(cores.get(..count).ok_or(format!("there are {} cores, not {count}", cores.len()))?.join(","))
}
