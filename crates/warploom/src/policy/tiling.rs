//! Tiles, orders and launch bounds that a user chooses for a box.

use std::fmt;

use super::{Grid, Policy};
use crate::error::refuse;
use crate::{Device, MAX_RANK, Order, Result};

/// The most points of a tile that one thread can be given. Their calls are unrolled.
const MAX_POINTS_PER_THREAD: usize = 64;

/// Cuts a box into tiles. A GPU runs each tile as one block, and a CPU runs each on one thread, from start to end.
///
/// A launch needs none of this to run at full speed. It is for ported code, and for what
/// [`Launch::tune`](crate::Launch::tune) finds. Tiles at the edges are clipped.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn transpose(#[index] [i, j]: [usize; 2], to: &mut f32, from: View<f32, 2>) {
///     *to = from[[j, i]];
/// }
///
/// let stream = Device::best()?.stream()?;
/// let from = Array::from_fn([2, 3], |[i, j]| (10 * i + j) as f32, &stream)?;
/// let mut to = Array::zeros([3, 2], &stream)?;
/// let tiles = Tiling::new([64, 16]).points_per_thread([4, 1]).outer(Order::ColumnMajor);
/// transpose(&mut to, &from).policy(tiles).run(&stream)?;
/// assert_eq!(to.to_vec(&stream)?, [0.0, 10.0, 1.0, 11.0, 2.0, 12.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tiling {
    extents: Option<Counts>,
    points: Option<Counts>,
    pub(crate) inner: Option<Order>,
    pub(crate) outer: Option<Order>,
    /// The most threads in a block, and the fewest blocks on a multiprocessor.
    pub(crate) bounds: Option<(u32, u32)>,
}

/// A number for each axis; one past the rank.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Counts {
    rank: usize,
    along: [usize; MAX_RANK],
}

impl Counts {
    fn new(counts: &[usize]) -> Self {
        Self { rank: counts.len(), along: std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)) }
    }

    fn of<const N: usize>(counts: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= MAX_RANK, "a tile has 1 to 6 axes") };
        Self::new(&counts)
    }

    fn product(&self) -> usize {
        self.along.iter().fold(1, |product, &count| product.saturating_mul(count))
    }
}

impl fmt::Debug for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", &self.along[..self.rank])
    }
}

impl Tiling {
    /// Tiles with this many points along each axis.
    pub fn new<const N: usize>(extents: [usize; N]) -> Self {
        Self { extents: Some(Counts::of(extents)), ..Self::default() }
    }

    /// The tiles that a launch would get with no policy; to set only orders or launch bounds.
    pub fn automatic() -> Self {
        Self::default()
    }

    pub(crate) fn from_slices(extents: &[usize], points: &[usize]) -> Self {
        let points = Some(Counts::new(points)).filter(|points| points.product() > 1);
        Self { extents: Some(Counts::new(extents)), points, ..Self::default() }
    }

    /// Gives each of a GPU's threads this many points along each axis, 64 at most in all, rather than one.
    ///
    /// They must divide the tile's extents, and the block is that much smaller.
    #[must_use]
    pub fn points_per_thread<const N: usize>(self, points: [usize; N]) -> Self {
        Self { points: Some(Counts::of(points)), ..self }
    }

    /// Sets which index runs fastest within a tile. By default it is the one along which memory is contiguous.
    #[must_use]
    pub fn inner(self, order: Order) -> Self {
        Self { inner: Some(order), ..self }
    }

    /// Sets which index runs fastest from tile to tile. By default it is the same as within one.
    #[must_use]
    pub fn outer(self, order: Order) -> Self {
        Self { outer: Some(order), ..self }
    }

    /// Promises a GPU's compiler blocks of at most `max_threads`, and asks it to keep to so few registers that a
    /// multiprocessor holds `min_blocks` of them. Zero blocks leave that to the compiler.
    #[must_use]
    pub fn launch_bounds(self, max_threads: u32, min_blocks: u32) -> Self {
        Self { bounds: Some((max_threads, min_blocks)), ..self }
    }

    /// The points of a tile along each axis, unless that is left to Warploom.
    pub fn extents(&self) -> Option<&[usize]> {
        self.extents.as_ref().map(|extents| &extents.along[..extents.rank])
    }

    /// A thread's points along an axis.
    pub(crate) fn points(&self, axis: usize) -> usize {
        self.points.map_or(1, |points| points.along[axis])
    }

    /// The block that a tile needs.
    fn threads(&self) -> Option<usize> {
        Some(self.extents?.product() / self.points.map_or(1, |points| points.product().max(1)))
    }

    fn check_shape(&self) -> Result<()> {
        match (self.extents, self.points) {
            (Some(extents), _) if extents.along.contains(&0) => refuse!("tile {extents:?} has no points"),
            (None, Some(points)) => refuse!("{points:?} points a thread need a tile to be part of"),
            (Some(extents), Some(points)) => {
                let divides = |axis: usize| extents.along[axis].is_multiple_of(points.along[axis]);
                if points.rank != extents.rank || !(0..MAX_RANK).all(divides) {
                    refuse!("{points:?} points a thread do not divide tile {extents:?}");
                } else if points.product() > MAX_POINTS_PER_THREAD {
                    refuse!("{points:?} points a thread are more than {MAX_POINTS_PER_THREAD}");
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

impl Policy for Tiling {
    /// Patterns that have no tiles get blocks of the same size.
    fn grid(&self, items: u64) -> Grid {
        let threads = self.threads().unwrap_or(self.bounds.map_or(256, |bounds| bounds.0.min(256) as usize));
        let threads = threads.try_into().unwrap_or(u32::MAX);
        Grid { blocks: items.div_ceil(u64::from(threads).max(1)), threads }
    }

    fn check(&self, device: &Device) -> Result<()> {
        self.check_shape()?;
        let limits = device.limits();
        if let Some((threads, blocks)) = self.bounds {
            Grid { blocks: 1, threads }.check(device)?;
            let resident = limits.max_threads_per_multiprocessor;
            if !device.is_cpu() && u64::from(threads) * u64::from(blocks) > resident.into() {
                refuse!(
                    "{blocks} blocks of {threads} threads do not fit a multiprocessor of {device}, which holds {resident}"
                );
            }
        }
        match (self.extents.zip(self.threads()), self.bounds) {
            (Some((tile, threads)), Some((limit, _))) if threads > limit as usize => {
                refuse!("tile {tile:?} needs {threads} threads, but its launch bounds allow {limit}")
            }
            (Some((tile, threads)), _) if threads > limits.max_block as usize && !device.is_cpu() => {
                refuse!("tile {tile:?} needs {threads} threads, but a block on {device} holds {}", limits.max_block)
            }
            _ => Ok(()),
        }
    }

    fn tiling(&self) -> Option<&Tiling> {
        Some(self)
    }
}

/// Prints the code that makes it.
impl fmt::Debug for Tiling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.extents {
            Some(extents) => write!(formatter, "Tiling::new({extents:?})"),
            None => write!(formatter, "Tiling::automatic()"),
        }?;
        self.points.iter().try_for_each(|points| write!(formatter, ".points_per_thread({points:?})"))?;
        self.inner.iter().try_for_each(|order| write!(formatter, ".inner(Order::{order:?})"))?;
        self.outer.iter().try_for_each(|order| write!(formatter, ".outer(Order::{order:?})"))?;
        self.bounds.iter().try_for_each(|bounds| write!(formatter, ".launch_bounds{bounds:?}"))
    }
}
