//! Sorts pairs by target row and column, with a thread for each source block and no communication between them.
//!
//! A pair's rank is its rank in its own source row plus, by a binary search, its rank in each other row that feeds the
//! target row. The same searches meet the pair just before it, and so give its number of fresh blocks.

use warploom::prelude::*;
use warploom::{Pending, Result, Scan};

use super::geometry::Geometry;
use super::placement::Placement;
use crate::{Pattern, PatternView, SparseIndex};

/// The distance between the source blocks whose rows are looked up beforehand.
const LANDMARK: usize = 64;
/// The last steps of a search of a row, which have no branches.
const UNROLLED_STEPS: u32 = 5;

#[kernel]
fn count_pairs<I: SparseIndex>(#[index] row: usize, source: PatternView<I>, geometry: Geometry) -> usize {
    let feeding = geometry.rows.sources(row);
    source.start(feeding.end) - source.start(feeding.start)
}

#[kernel]
fn find_landmark<I: SparseIndex>(#[index] landmark: usize, row: &mut I::Unsigned, source: PatternView<I>) {
    let slot = (landmark * LANDMARK).min(source.block_count() - 1);
    let after = source.stored_offsets().partition_point(|start| source.without_base(*start) <= slot);
    *row = I::Unsigned::from_usize(after - 1);
}

/// The position of the last index below `key` among the `count` from position `at`, which never fall; or else `at`.
///
/// Its last `unrolled` steps are made whatever `count` is.
///
/// # Safety
///
/// `count` is not zero, and the indices can be read.
#[device]
#[inline(always)]
unsafe fn last_below<U: Integer>(indices: *const U, mut at: U, mut count: U, key: U, unrolled: u32) -> U {
    let last = at + (count - U::ONE);
    let mut try_step = |step: U| {
        let further = at.wrapping_add(step).min(last);
        // SAFETY: it is between the first and the last.
        at = if unsafe { *indices.add(further.to_usize()) } < key { further } else { at };
    };
    while count > U::ONE << unrolled {
        try_step(count >> 1);
        count -= count >> 1;
    }
    #[unroll]
    for done in 0..UNROLLED_STEPS {
        if done < unrolled {
            try_step(U::ONE << (unrolled - 1 - done));
        }
    }
    at
}

/// # Safety
///
/// `landmarks` and `pair_offsets` are those of `source` and `geometry`, and the outputs have room for every pair.
#[kernel]
unsafe fn place_pairs<I: SparseIndex>(
    #[index] slot: usize,
    sources: Scatter<I>,
    fresh: Scatter<I>,
    placements: Scatter<Placement>,
    landmarks: &[I::Unsigned],
    pair_offsets: &[usize],
    source: PatternView<I>,
    geometry: Geometry,
    #[constant] narrow: bool,
) {
    let (geometry, zero, one) = (geometry.assuming(narrow), I::Unsigned::ZERO, I::Unsigned::ONE);
    let offsets = source.stored_offsets().as_ptr().cast::<I::Unsigned>();
    let columns = source.stored_columns().as_ptr().cast::<I::Unsigned>();
    // SAFETY: a pattern's offsets lead to its columns, and its indices are not negative. Ties between pairs go to the
    // upper source row, so no two have the same rank.
    unsafe {
        let (base, stored) = (source.base().cast_unsigned(), *columns.add(slot));
        let (offset, landmark) = (I::Unsigned::from_usize(slot) + base, landmarks.as_ptr().add(slot / LANDMARK));
        let row = last_below(offsets, *landmark, *landmark.add(1) - *landmark + one, offset + one, 0);
        let (own_rank, column) = (offset - *offsets.add(row.to_usize()), stored - base);
        let left = if own_rank == zero { zero } else { *columns.add(slot - 1) + one };
        let run = geometry.columns.targets(column);

        for target_row in geometry.rows.targets(row) {
            // `after` is one more than the stored column of the pair just before this one, or zero.
            let (mut rank, mut after) = (own_rank, left);
            let (feeding, first_pair) =
                (geometry.rows.sources(target_row), *pair_offsets.get_unchecked(target_row.to_usize()));
            let mut other = feeding.start;
            while other + one < feeding.end {
                let is_above = other < row;
                let bounds = offsets.add((other + I::Unsigned::from_u64(!is_above as u64)).to_usize());
                let (start, key) = (*bounds - base, stored + I::Unsigned::from_u64(is_above as u64));
                if *bounds.add(1) != *bounds {
                    let found = last_below(columns, start, *bounds.add(1) - *bounds, key, UNROLLED_STEPS);
                    let before = *columns.add(found.to_usize());
                    if before < key {
                        (rank, after) = (rank + (found - start + one), after.max(before + one));
                    }
                }
                other += one;
            }
            let reached = if after == zero { zero } else { geometry.columns.targets(after - one - base).end };
            let pair = first_pair + rank.to_usize();
            *sources.address_unchecked([pair]) = I::from_usize(slot);
            *fresh.address_unchecked([pair]) = I::from_u64((run.end - run.start.max(reached)).to_u64());
            *placements.address_unchecked([pair]) = Placement::new([row, column], [target_row, run.end], geometry);
        }
    }
}

/// The tables from which each source block finds its pairs' places.
pub(super) struct Ranking<'a, I: SparseIndex> {
    source: &'a Pattern<I>,
    geometry: Geometry,
    /// The row of every [`LANDMARK`]th source block, and of the last.
    landmarks: Array<I::Unsigned>,
    /// Where each target row's pairs start, and lastly how many there are.
    pub pair_offsets: Array<usize>,
}

impl<'a, I: SparseIndex> Ranking<'a, I> {
    /// Makes the tables. If it `counts`, it waits for the number of pairs and gives that too.
    pub fn new(
        source: &'a Pattern<I>,
        geometry: &Geometry,
        counts: bool,
        stream: &Stream,
    ) -> Result<(Self, Option<usize>)> {
        let (rows, blocks) = (geometry.rows.target_count(), source.block_count());
        let mut pair_offsets = Array::zeros(rows + 1, stream)?;
        let scan = count_pairs(source, *geometry).over(rows).scan(Sum, Scan::Offsets, &mut pair_offsets);
        let count = if counts { Some(scan.total(stream)?) } else { scan.run(stream).map(|()| None)? };
        // SAFETY: they are read only by `place`, which is skipped if this launch is.
        let mut landmarks = unsafe { Array::uninitialized(blocks.div_ceil(LANDMARK) + 1, stream) }?;
        if blocks > 0 {
            find_landmark(&mut landmarks, source).run(stream)?;
        }
        Ok((Self { source, geometry: *geometry, landmarks, pair_offsets }, count.map(Pending::get).transpose()?))
    }

    /// Writes each pair's source block, its number of fresh blocks and its placement, in order.
    ///
    /// # Safety
    ///
    /// The arrays have room for every pair.
    pub unsafe fn place(
        &self,
        sources: &mut Array<I>,
        fresh: &mut Array<I>,
        placements: &mut Array<Placement>,
        stream: &Stream,
    ) -> Result<()> {
        let Self { source, geometry, landmarks, pair_offsets } = self;
        // SAFETY: the caller's promise, and the tables are the source's.
        let launch = unsafe {
            place_pairs(sources, fresh, placements, landmarks, pair_offsets, *source, *geometry, geometry.is_narrow())
        };
        launch.over(source.block_count()).run(stream)
    }
}
