//! Times a stencil and a solve on ranks of one core each, beside one process with as many threads on the same cores.
//!
//! `scaling RANKS.. [stencil=SIDE] [cube=SIDE] [file=PATH]` starts every process itself, through `$MPIRUN` or `mpirun`,
//! and prints one JSON object a line.

mod cases;

use std::env;
use std::error::Error;
use std::process::{Command, Stdio};

use cases::{Case, Figures};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Tells a process that `scaling` started whether it is a rank, and its case.
const ROLE: &str = "WARPLOOM_SCALING_ROLE";

fn main() -> Result<()> {
    if let Ok(role) = env::var(ROLE) {
        let (is_rank, name): (bool, String) = serde_json::from_str(&role)?;
        let case = Case::named(&name).ok_or("no such case")?;
        let figures =
            if is_rank { warploom_mpi::run(|world| Ok(case.on_ranks(world)?)) } else { Some(case.on_threads()?) };
        figures.inspect(|figures| println!("{}", json!(figures)));
        return Ok(());
    }
    let (mut counts, mut names) = (Vec::new(), Vec::new());
    for argument in env::args().skip(1) {
        argument.parse().map_or_else(|_| names.push(argument), |count| counts.push(count));
    }
    if names.is_empty() {
        names = vec!["stencil=384".into(), "cube=64".into()];
    }
    for ranks in if counts.is_empty() { vec![1, 2] } else { counts } {
        names.iter().try_for_each(|name| compare(name, ranks))?;
    }
    Ok(())
}

fn compare(name: &str, ranks: usize) -> Result<()> {
    let case = Case::named(name).ok_or("usage: scaling RANKS.. [stencil=SIDE] [cube=SIDE] [file=PATH]")?;
    let [peer_us, peer_check, peer_peak, bytes, ceiling] = start(name, ranks, false)?;
    let [us, check, peak, ..] = start(name, ranks, true)?;
    if (check - peer_check).abs() > case.tolerance() * peer_check.abs() {
        return Err(format!("{case} on {ranks} ranks gives {check}, but {peer_check} on threads").into());
    }
    let line = json!({
        "group": "mpi", "case": case.to_string(), "ranks": ranks, "device": "cpu", "us": us, "bytes": bytes as u64,
        "ceiling_gbs": ceiling, "peer": "threads", "peer_us": peer_us,
        "peak_bytes": peak as u64, "peer_peak_bytes": peer_peak as u64,
    });
    println!("{line}");
    Ok(())
}

/// Runs a case on the first `count` cores that this process may use.
fn start(name: &str, count: usize, as_ranks: bool) -> Result<Figures> {
    let mut command = Command::new("taskset");
    command.args(["-c", &first_cores(count)?]);
    if as_ranks {
        command.args(env::var("MPIRUN").unwrap_or("mpirun".into()).split_whitespace());
        command.args(["--bind-to", "none", "-n", &count.to_string()]);
    }
    command.env(ROLE, json!((as_ranks, name)).to_string());
    command.env("WARPLOOM_DEVICE", "cpu").env_remove("RAYON_NUM_THREADS");
    let output = command.arg(env::current_exe()?).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{name} failed on {count} cores: {}", output.status).into());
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
