//! Runs a box on the CPU tile by tile.

use std::ops::Range;

use super::{Job, halve};
use crate::launch::{Call, Space};
use crate::{MAX_RANK, Result, policy};

/// A space cut into tiles.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    /// A whole tile's extents.
    extent: [usize; MAX_RANK],
    /// The axes, in the order in which the tiles follow each other along them.
    order: [u8; MAX_RANK],
}

impl Cuts {
    /// The user's tiles, or else those that suit the cache, if any.
    pub fn new(call: &Call<'_, '_>) -> Option<Self> {
        let (space, arrangement) = (&call.space, &call.arrangement);
        let order = space.order_for(arrangement.tiles.and_then(|tiles| tiles.outer));
        let mut extent = [1; MAX_RANK];
        if let Some(given) = arrangement.tiles.and_then(|tiles| tiles.extents()) {
            (0..space.rank)
                .for_each(|axis| extent[axis] = given[usize::from(space.origin[axis])].min(space.extent[axis]));
        } else {
            let tile = policy::cpu_tile(
                &space.ordered_extents()[..space.rank],
                arrangement.walk?,
                arrangement.element_bytes,
                arrangement.collides,
                rayon::current_num_threads(),
            )?;
            (0..space.rank).for_each(|step| extent[usize::from(space.order[step])] = tile[step]);
        }
        Some(Self { extent, order })
    }

    fn count(&self, space: &Space) -> usize {
        (0..space.rank).map(|axis| space.extent[axis].div_ceil(self.extent[axis])).product()
    }

    /// The part of a space that is the tile with a given number.
    fn tile(&self, space: &Space, mut number: usize) -> Space {
        let mut tile = Space { count: 1, ..*space };
        for axis in self.order[..space.rank].iter().map(|&axis| usize::from(axis)) {
            let tiles = space.extent[axis].div_ceil(self.extent[axis]);
            let start = number % tiles * self.extent[axis];
            number /= tiles;
            tile.lower[axis] += start as isize;
            tile.extent[axis] = self.extent[axis].min(space.extent[axis] - start);
            tile.count *= tile.extent[axis];
        }
        tile
    }
}

impl Job<()> {
    /// # Safety
    ///
    /// As for [`Job::fold`].
    pub(super) unsafe fn for_each_tile(&self, bytes: &[u8], cuts: &Cuts) -> Result<()> {
        let (points, tiles, pace) = (self.space.count, cuts.count(&self.space), &self.instance.pace);
        let run = |numbers: Range<usize>| {
            let parts = numbers.map(|number| cuts.tile(&self.space, number));
            // SAFETY: the caller's promise, and tiles lie within the space and never overlap.
            self.guard(|| parts.for_each(|tile| unsafe { (self.run)(bytes, &tile, 0..tile.count) }))
        };
        let turn = pace.turn(points, self.instance.work);
        let timed =
            |numbers: Range<usize>| turn.piece(numbers.start == 0, points / tiles * numbers.len(), || run(numbers));
        halve(0..tiles, (tiles / turn.tasks).max(1), turn.tasks, &timed, &|(), ()| Ok(()))
    }
}
