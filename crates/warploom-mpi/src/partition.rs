//! A range of indices, cut into one run for each rank.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use num_integer::Integer;
use warploom::Result;

use crate::World;

/// A multiple of every block side that a solver considers.
const ROUND: usize = 60;
/// Runs are rounded only if they are this many times longer, so that the ranks' loads stay close.
const ROUNDS_IN_A_RUN: usize = 16;

/// Where part `part` of `parts` nearly equal ones starts, if they are cut at multiples of `unit`.
pub(crate) fn even_start(length: usize, unit: usize, part: usize, parts: usize) -> usize {
    let units = length.div_ceil(unit);
    (part * (units / parts) + part.min(units % parts)).saturating_mul(unit).min(length)
}

/// Which rank owns which of the indices `0..len`: each a run, in the order of the ranks. A run may be empty.
#[derive(Clone)]
pub struct Partition<'w> {
    world: &'w World,
    /// For each rank, and then the length.
    starts: Rc<[usize]>,
}

impl<'w> Partition<'w> {
    /// Runs whose lengths differ by at most one.
    pub fn even(world: &'w World, length: usize) -> Self {
        Self::from_fn(world, |rank| even_start(length, 1, rank, world.size()))
    }

    /// Nearly equal runs that start at multiples of `side`, for a matrix with such blocks.
    ///
    /// Long runs start at multiples of 60 too, which leaves a solver free to choose any blocks.
    pub fn for_blocks(world: &'w World, length: usize, side: usize) -> Self {
        let side = side.clamp(1, length.max(1));
        let round = side.saturating_mul(ROUND / side.gcd(&ROUND));
        let unit = if length / world.size() / ROUNDS_IN_A_RUN >= round { round } else { side };
        Self::from_fn(world, |rank| even_start(length, unit, rank, world.size()))
    }

    /// Gives each rank as many indices as it asks for. Collective.
    pub fn from_count(world: &'w World, count: usize) -> Result<Self> {
        let mut starts = vec![0_usize];
        for (rank, count) in world.link.collect(&[count])?.into_iter().enumerate() {
            let Some(end) = starts[rank].checked_add(count) else { refuse!("the ranks' counts add up to over 2^64") };
            starts.push(end);
        }
        Ok(Self { world, starts: starts.into() })
    }

    /// Gives everything to rank 0.
    pub(crate) fn on_root(world: &'w World, length: usize) -> Self {
        Self::from_fn(world, |rank| if rank == 0 { 0 } else { length })
    }

    fn from_fn(world: &'w World, start: impl Fn(usize) -> usize) -> Self {
        Self { world, starts: (0..=world.size()).map(start).collect() }
    }

    /// The ranks.
    pub fn world(&self) -> &'w World {
        self.world
    }

    /// The number of indices on all ranks together.
    pub fn len(&self) -> usize {
        self.starts[self.world.size()]
    }

    /// Whether no rank has any.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// This rank's indices.
    pub fn own(&self) -> Range<usize> {
        self.of(self.world.rank())
    }

    /// A rank's indices; none if there is no such rank.
    pub fn of(&self, rank: usize) -> Range<usize> {
        let start = |rank: usize| self.starts[rank.min(self.world.size())];
        start(rank)..start(rank.saturating_add(1))
    }

    /// The rank that has an index, if any.
    pub fn owner(&self, index: usize) -> Option<usize> {
        (index < self.len()).then(|| self.starts.partition_point(|&start| start <= index) - 1)
    }

    /// The same, with each cut moved up to a multiple of `side`.
    pub(crate) fn aligned(&self, side: usize) -> Self {
        Self::from_fn(self.world, |rank| self.starts[rank].div_ceil(side).saturating_mul(side).min(self.len()))
    }

    pub(crate) fn is_aligned(&self, side: usize) -> bool {
        self.aligned(side) == *self
    }

    /// Refuses another partition of the thing that is `named`.
    pub(crate) fn check_same(&self, other: &Self, named: &str) -> Result<()> {
        if self != other {
            refuse!("{named} is split at {other:?}, but must be split at {self:?}");
        }
        Ok(())
    }
}

impl PartialEq for Partition<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.world, other.world) && self.starts == other.starts
    }
}

impl fmt::Debug for Partition<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.starts.fmt(formatter)
    }
}
