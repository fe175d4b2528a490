//! Many threads and processes at once, for long enough that a leak or a rare race shows.

mod worker;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

use warploom::Platform;

use crate::prelude::*;
use worker::{Tally, Worker};

const THREADS: usize = 8;
const SHARED_STREAMS: usize = 3;
/// Memory is measured after each stage. The first half of them fill the pools and the caches.
const STAGES: usize = 10;
/// What the host's memory may grow by after them: about 16 bytes a launch.
const HOST_SLACK_BYTES: u64 = 8 << 20;
/// The same for the device, whose pool grows in pieces of up to this size.
const DEVICE_SLACK_BYTES: u64 = 32 << 20;
const PROCESSES: usize = 6;

pub fn run(bench: &Bench) -> Result<()> {
    bench.case(format!("launches from {THREADS} threads"), |case| launches(bench, case));
    if !bench.is_cpu() {
        bench.case(format!("{PROCESSES} processes on a cold cache"), |case| processes(bench, case));
    }
    Ok(())
}

fn launches(bench: &Bench, case: &mut Case<'_>) -> Result<()> {
    let device = bench.stream().device();
    let shared = (0..SHARED_STREAMS).map(|_| device.stream()).collect::<Result<Vec<_>, _>>()?;
    let worker = |number| Worker::new(&shared, bench.random(&format!("thread {number}")));
    let mut workers = (0..THREADS).map(worker).collect::<Result<Vec<_>>>()?;
    let share = bench.size(1_000_000_usize, 1_000_000, 8000).div_ceil(THREADS * STAGES);
    let (start, mut memory) = (Instant::now(), Vec::new());
    for stage in 1..=STAGES {
        thread::scope(|scope| {
            let threads: Vec<_> = workers.iter_mut().map(|it| scope.spawn(move || it.run(stage * share))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().ok().context("a thread panicked")?)
        })?;
        memory.push([resident_bytes(), device_bytes(device)?]);
    }
    let total = |count: fn(&Tally) -> usize| workers.iter().map(|worker| count(&worker.tally)).sum::<usize>();
    case.own_us(start.elapsed().as_secs_f64() * 1e6 / total(|tally| tally.launches) as f64);
    case.note("launches", total(|tally| tally.launches));
    case.note("exact_rounds", total(|tally| tally.exact));
    case.note("faults", total(|tally| tally.faults));
    case.note("failed_allocations", total(|tally| tally.failed_allocations));
    for (side, (name, slack)) in [("host", HOST_SLACK_BYTES), ("device", DEVICE_SLACK_BYTES)].into_iter().enumerate() {
        let used: Vec<_> = memory.iter().map(|both| both[side]).collect();
        let growth = used[STAGES - 1].saturating_sub(used[..STAGES / 2].iter().copied().max().unwrap_or(0));
        // A short run is still warming up, and may share the device.
        ensure!(bench.is_quick() || growth <= slack, "the {name}'s memory grew: {used:?} bytes");
        case.note(&format!("{name}_growth_bytes"), growth);
        case.note(&format!("{name}_megabytes"), used.iter().map(|bytes| bytes >> 20).collect::<Vec<_>>());
    }
    Ok(())
}

/// Zero where the system does not say.
fn resident_bytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).map_or(0, |kilobytes: u64| kilobytes << 10)
}

fn device_bytes(device: &Device) -> Result<u64> {
    let Some(gpu) = device.properties().filter(|gpu| gpu.platform != Platform::Emulated) else { return Ok(0) };
    let memory = warploom_driver::open(gpu.platform, gpu.ordinal)?.memory()?;
    Ok(memory.total_bytes - memory.free_bytes)
}

/// They all compile the same kernels at once. One more, afterwards, must find every entry whole.
fn processes(bench: &Bench, case: &mut Case<'_>) -> Result<()> {
    let cache = tempfile::tempdir()?;
    let together = |count| -> Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["soak", "--quick", "--no-ceiling", "--case", "launches"]);
        command.args(["--device", &bench.stream().device().to_string()]).env("WARPLOOM_CACHE_DIR", cache.path());
        let children: Vec<_> = (0..count).map(|_| command.stdout(Stdio::null()).spawn()).collect();
        let ends: Vec<_> = children.into_iter().map(|child| child?.wait()).collect();
        ensure!(ends.iter().all(|end| end.as_ref().is_ok_and(|end| end.success())), "a process failed: {ends:?}");
        Ok(())
    };
    let start = Instant::now();
    together(PROCESSES)?;
    case.own_us(start.elapsed().as_secs_f64() * 1e6);
    let written = entries(cache.path())?;
    ensure!(!written.is_empty(), "nothing was cached");
    ensure!(!written.iter().any(|entry| entry.0.ends_with(".partial")), "a part of an entry was left: {written:?}");
    together(1)?;
    let kept = entries(cache.path())?;
    ensure!(written.iter().all(|entry| kept.contains(entry)), "an entry had to be written again");
    case.note("entries", written.len());
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<(String, std::time::SystemTime)>> {
    let describe = |entry: fs::DirEntry| Ok((entry.file_name().display().to_string(), entry.metadata()?.modified()?));
    fs::read_dir(folder)?.map(|entry| describe(entry?)).collect()
}
