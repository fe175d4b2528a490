//! A short self-test of a device: every launch pattern, beside serial code on the host.

mod cooperative;
mod independent;

use std::fmt::Debug;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use warploom::{Device, Stream};

/// Several blocks' worth of points, and a multiple of no wave or tile.
const COUNT: usize = 100_003;

type Check = fn(&Stream) -> Result<()>;

const CHECKS: &[(&str, Check)] = &[
    ("arithmetic over a range", independent::range),
    ("box", independent::stencil),
    ("reduction, every policy", independent::reduction),
    ("replay", independent::replay),
    ("fault and recovery", independent::fault),
    ("scan", cooperative::scan),
    ("atomics", cooperative::atomics),
    ("teams", cooperative::teams),
    ("work graph", cooperative::work_graph),
];

/// Runs each check on a stream of its own, and gives its name, time and result.
pub fn run_all(device: &Device) -> impl Iterator<Item = (&'static str, Duration, Result<()>)> {
    CHECKS.iter().map(move |&(name, check)| {
        let start = Instant::now();
        let result = device.stream().map_err(Into::into).and_then(|stream| check(&stream));
        (name, start.elapsed(), result)
    })
}

/// Irregular whole numbers below 1000, whose sums are exact in any order.
fn samples() -> Vec<f64> {
    (0..COUNT as u64).map(|index| (index * index % 997) as f64).collect()
}

/// Names the first place where the device's results differ from the host's.
fn compare<T: PartialEq + Debug>(device: &[T], host: impl IntoIterator<Item = T>) -> Result<()> {
    let host: Vec<T> = host.into_iter().collect();
    ensure!(device.len() == host.len(), "{} results in place of {}", device.len(), host.len());
    match device.iter().zip(&host).position(|(device, host)| device != host) {
        Some(index) => bail!("result {index} is {:?}, but should be {:?}", device[index], host[index]),
        None => Ok(()),
    }
}
