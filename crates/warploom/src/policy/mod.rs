//! How a GPU spreads a launch over blocks and threads.

mod automatic;
mod candidates;
mod shape;
mod standard;
mod tiling;

use std::sync::Arc;

pub(crate) use automatic::{Traffic, capped_blocks, default_threads, most_threads, points_per_thread};
pub(crate) use candidates::candidates;
pub(crate) use shape::{Walk, cpu_tile, gpu_tile};
pub use standard::{BlockReduce, BlockReduceAtomic, GridStride, ThreadDirect};
pub use tiling::Tiling;

use crate::error::refuse;
use crate::{Device, Result, Stream};

/// The shape of a launch on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// How many blocks.
    pub blocks: u64,
    /// How many threads in each.
    pub threads: u32,
}

/// How the blocks of a reduction combine their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The last block to finish folds them in order, so every run gives the same bits.
    Ordered,
    /// Each adds its own atomically, so a sum of floats varies from run to run. An accumulator that is not a plain
    /// number is merged in order.
    Atomic,
}

/// A rule that gives a launch its grid. On the CPU any legal policy is only a hint.
///
/// Threads stride through the points, so every legal grid covers each of them once. A grid that is larger than the
/// device or the launch can use is cut down.
///
/// ```
/// use warploom::{Grid, Policy};
///
/// /// Eight points a thread.
/// #[derive(Clone)]
/// struct Coarse;
///
/// impl Policy for Coarse {
///     fn grid(&self, items: u64) -> Grid {
///         Grid { blocks: items.div_ceil(8 * 128), threads: 128 }
///     }
/// }
/// ```
pub trait Policy: Send + Sync {
    /// The grid for a number of points, which is not zero.
    fn grid(&self, items: u64) -> Grid;

    /// Whether a device can run it. Every launch asks, and so does [`on`](Self::on).
    fn check(&self, device: &Device) -> Result<()> {
        self.grid(1).check(device)
    }

    /// How a reduction's blocks combine.
    fn merge(&self) -> Merge {
        Merge::Ordered
    }

    /// The tiles to cut a box into. They take the place of the grid in `run` and `reduce`.
    fn tiling(&self) -> Option<&Tiling> {
        None
    }

    /// Clones the policy onto a stream: the result is the same queue, with this policy for each launch that names
    /// none. That is how a policy reaches library calls, which take only a stream.
    fn on(&self, stream: &Stream) -> Result<Stream>
    where
        Self: Clone + 'static,
    {
        self.check(stream.device())?;
        let mut stream = stream.clone();
        stream.policy = Some(Arc::new(self.clone()));
        Ok(stream)
    }
}

macro_rules! delegate {
    ($($pointer:ty),*) => {$(
        impl<P: Policy + ?Sized> Policy for $pointer {
            fn grid(&self, items: u64) -> Grid {
                P::grid(self, items)
            }

            fn check(&self, device: &Device) -> Result<()> {
                P::check(self, device)
            }

            fn merge(&self) -> Merge {
                P::merge(self)
            }

            fn tiling(&self) -> Option<&Tiling> {
                P::tiling(self)
            }
        }
    )*};
}

delegate!(&P, Box<P>, Arc<P>);

impl Grid {
    /// Whether a device can launch it.
    pub fn check(&self, device: &Device) -> Result<()> {
        let limit = device.limits().max_block;
        if !(1..=limit).contains(&self.threads) {
            refuse!("a block of {} threads cannot run on {device}, which takes 1 to {limit}", self.threads);
        } else if self.blocks == 0 {
            refuse!("a grid needs at least 1 block");
        }
        Ok(())
    }

    /// Whether a device can reduce with it: its blocks must also be whole waves.
    pub fn check_reduction(&self, device: &Device) -> Result<()> {
        self.check(device)?;
        let wave = device.limits().wave_width;
        if !self.threads.is_multiple_of(wave) {
            refuse!("a block of {} threads cannot reduce on {device}, which needs a multiple of {wave}", self.threads);
        }
        Ok(())
    }
}

/// What a launch does with its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    ForEach,
    Reduce,
    Scan,
}

/// The blocks and threads that a user's policy gives `points`, checked whatever its own `check` says.
pub(crate) fn chosen_grid(policy: &dyn Policy, points: usize, pattern: Pattern, device: &Device) -> Result<(u32, u32)> {
    let grid = policy.grid(points as u64);
    if pattern != Pattern::ForEach { grid.check_reduction(device) } else { grid.check(device) }?;
    let useful = (points as u64).div_ceil(grid.threads.into()).min(device.limits().max_blocks(grid.threads).into());
    Ok((grid.blocks.min(useful) as u32, grid.threads))
}
