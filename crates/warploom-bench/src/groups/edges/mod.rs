//! Groups `c` and `python`: what each interface adds to the same call from Rust, from ten elements up.

pub mod c;
mod operands;
pub mod python;

use std::time::Instant;

use operands::Operands;

use crate::prelude::*;

/// Seconds. The two sides take turns, so that whatever else the machine does falls on both.
const TURN: f64 = 2e-3;
const BUDGET: f64 = 30e-3;

/// One call, and the number that it gives, or else 0.
type Call<'a> = Box<dyn FnMut() -> Result<f64> + 'a>;

/// A way to make the calls of [`Operands::call`] from another language.
trait Interface {
    /// Makes one call on fresh vectors, and gives what [`Operands::digest`] would.
    fn digest(&mut self, job: &str, operands: &mut Operands) -> Result<f64>;

    /// The seconds that some calls take, up to when the device has finished.
    fn time(&mut self, job: &str, calls: usize, operands: &mut Operands) -> Result<f64>;
}

/// 10, and then a length near each of the others.
fn lengths(bench: &Bench, others: &[usize]) -> Vec<usize> {
    let mut random = bench.random("lengths");
    let others = others.iter().take(bench.size(others.len(), others.len(), 1));
    [10].into_iter().chain(others.map(|&length| random.odd(length * 7 / 8..length * 9 / 8) + 1)).collect()
}

fn vector_lengths(bench: &Bench) -> Vec<usize> {
    lengths(bench, &[1000, 100_000, bench.size(1 << 24, 1 << 22, 0)])
}

fn matrix_orders(bench: &Bench) -> Vec<usize> {
    lengths(bench, &[1000, 10_000, 100_000, 1_000_000][..bench.size(4, 3, 1)])
}

fn time(mut call: Call<'_>, calls: usize, stream: &Stream) -> Result<f64> {
    // A GPU takes a while to come back from another process, which would hide the cost of queueing the calls.
    if !stream.device().is_cpu() {
        call()?;
    }
    stream.synchronize()?;
    let start = Instant::now();
    (0..calls).try_for_each(|_| call().map(drop))?;
    stream.synchronize()?;
    Ok(start.elapsed().as_secs_f64())
}

/// Checks that the interface computes what Rust does, and times both.
fn compare(
    bench: &Bench,
    case: &mut Case,
    job: &str,
    operands: &mut Operands,
    other: &mut dyn Interface,
) -> Result<()> {
    operands.reset()?;
    let number = operands.call(job)?()?;
    let (expected, found) = (operands.digest(number)?, other.digest(job, operands)?);
    ensure!((found - expected).abs() <= 1e-6 * expected.abs().max(1.0), "it gives {found}, but Rust gives {expected}");

    let once = time(operands.call(job)?, 2, bench.stream())? / 2.0;
    let (calls, turns) = ((TURN / once).ceil(), (BUDGET / once.max(TURN)).max(3.0));
    let (mut rust, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..if bench.is_quick() { 1 } else { turns as usize } {
        rust.push(time(operands.call(job)?, calls as usize, bench.stream())? * 1e6 / calls);
        theirs.push(other.time(job, calls as usize, operands)? * 1e6 / calls);
    }
    let added = median(theirs.iter().zip(&rust).map(|(theirs, rust)| theirs - rust).collect());
    case.bytes(operands.bytes(job));
    case.own_us(median(theirs));
    case.peer_us("Rust", median(rust));
    case.note("added_us", (added * 1e3).round() / 1e3);
    case.exclude_from_means();
    Ok(())
}
