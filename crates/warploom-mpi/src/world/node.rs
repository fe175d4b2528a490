//! Shares a node's GPUs and cores among its ranks.

use std::env;
use std::num::NonZeroUsize;

use mpi::collective::SystemOperation;
use mpi::traits::{Communicator, CommunicatorCollectives};
use warploom::{Device, Platform, Result, Stream};

use super::Link;

/// The cores that an affinity mask can name.
const MOST_CORES: usize = 1024;

/// Sizes rayon's pool, and opens this rank's device.
pub(super) fn open(link: &Link, name: Option<&str>) -> Result<Stream> {
    let (node, allowed) = (link.messages.split_shared(0), allowed_cores());
    let mut sharers = vec![0; MOST_CORES];
    node.all_reduce_into(&allowed[..], &mut sharers[..], SystemOperation::sum());
    if env::var_os("RAYON_NUM_THREADS").is_none() {
        let quota = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // A pool that the program has already started is its own choice.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(fair_threads(&allowed, &sharers, quota)).build_global();
    }
    pick_device(name, node.rank() as usize)?.stream()
}

/// One for each core that this thread may run on.
#[cfg(target_os = "linux")]
fn allowed_cores() -> Vec<u32> {
    // SAFETY: a set is plain bits, as many as `MOST_CORES`, and the call is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        let is_known = libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0;
        (0..MOST_CORES).map(|core| u32::from(!is_known || libc::CPU_ISSET(core, &set))).collect()
    }
}

#[cfg(not(target_os = "linux"))]
fn allowed_cores() -> Vec<u32> {
    vec![1; MOST_CORES]
}

/// Each core is shared equally among the ranks that may run on it. `quota` is how many a rank alone could use.
fn fair_threads(allowed: &[u32], sharers: &[u32], quota: usize) -> usize {
    let shares = allowed.iter().zip(sharers).filter(|(allowed, _)| **allowed > 0).map(|(_, &ranks)| 1.0 / ranks as f64);
    let mean = shares.sum::<f64>() / f64::from(allowed.iter().sum::<u32>());
    ((quota as f64 * mean + 1e-6) as usize).max(1)
}

/// Counts GPUs without opening them, which would leave a context on each for every rank.
fn pick_device(name: Option<&str>, rank_on_node: usize) -> Result<Device> {
    let variable = env::var("WARPLOOM_DEVICE").ok().filter(|name| !name.is_empty());
    let wanted = name.or(variable.as_deref());
    for platform in [Platform::Cuda, Platform::Hip] {
        if wanted.is_none_or(|wanted| wanted == platform.to_string())
            && let Ok(count @ 1..) = warploom_driver::probe(platform).map(|gpus| gpus.len())
        {
            return format!("{platform}:{}", rank_on_node % count).parse();
        }
    }
    name.map_or_else(Device::best, str::parse)
}

#[cfg(test)]
mod tests {
    use super::fair_threads;

    #[test]
    fn cores_are_shared_whatever_the_binding() {
        assert_eq!(fair_threads(&[1; 12], &[3; 12], 12), 4);
        assert_eq!(fair_threads(&[1, 1, 1, 1, 0, 0, 0, 0], &[2, 2, 2, 2, 1, 1, 1, 1], 4), 2);
        assert_eq!(fair_threads(&[1; 64], &[2; 64], 8), 4);
        assert_eq!(fair_threads(&[1; 2], &[4; 2], 2), 1);
    }
}
