//! Sorts pairs by target row and column, with a thread for each source block and no communication between them.
//!
//! A pair's rank is its rank in its own source row plus, by a binary search, its rank in each other row that feeds the
//! target row. The same searches meet the pair just before it, and so give its number of fresh blocks.

use warploom::prelude::*;
use warploom::{Result, Scan};

use super::geometry::Geometry;
use super::placement::Placement;
use crate::{Pattern, PatternView, SparseIndex};

/// The distance between the source blocks whose rows are looked up beforehand.
const LANDMARK: usize = 64;
/// The last steps of a search are unrolled, so that their distances are part of the loads.
const UNROLLED_STEPS: u32 = 4;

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

/// The position of the first index that is not below `key`, among `count` from position `at` that never fall.
///
/// The first step leaves one less than a power of two, so that no later one can pass the end.
///
/// # Safety
///
/// The indices can be read.
#[device]
#[inline(always)]
unsafe fn skip_below<U: Integer>(indices: *const U, mut at: U, count: U, key: U) -> U {
    if count == U::ZERO {
        return at;
    }
    let mut span = U::ONE << (U::BITS - 1 - count.leading_zeros());
    let mut try_step = |step: U| {
        // SAFETY: the steps add up to `count`, at most.
        if unsafe { *indices.add(at.to_usize()).add((step - U::ONE).to_usize()) } < key {
            at += step;
        }
    };
    try_step(count - span + U::ONE);
    while span > U::ONE << UNROLLED_STEPS {
        span = span >> 1;
        try_step(span);
    }
    #[unroll]
    for done in 0..UNROLLED_STEPS {
        let step = U::ONE << (UNROLLED_STEPS - 1 - done);
        if span > step {
            try_step(step);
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
        let row = skip_below(offsets.add(1), *landmark, *landmark.add(1) - *landmark, offset + one);
        let (own_rank, column) = (offset - *offsets.add(row.to_usize()), stored - base);
        let left = if own_rank == zero { zero } else { *columns.add(slot - 1) + one };
        let run = geometry.columns.targets(column);

        for target_row in geometry.rows.targets(row) {
            // `after` is one more than the stored column of the pair just before this one, or zero.
            let (mut rank, mut after) = (own_rank, left);
            let feeding = geometry.rows.sources(target_row);
            let mut other = feeding.start;
            while other + one < feeding.end {
                let is_above = other < row;
                let bounds = offsets.add((other + I::Unsigned::from_u64(!is_above as u64)).to_usize());
                let (start, key) = (*bounds - base, stored + I::Unsigned::from_u64(is_above as u64));
                let beyond = skip_below(columns, start, *bounds.add(1) - *bounds, key);
                if beyond != start {
                    after = after.max(*columns.add(beyond.to_usize()).offset(-1) + one);
                }
                (rank, other) = (rank + (beyond - start), other + one);
            }
            let reached = if after == zero { zero } else { geometry.columns.targets(after - one - base).end };
            let pair = *pair_offsets.get_unchecked(target_row.to_usize()) + rank.to_usize();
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
    pub fn new(source: &'a Pattern<I>, geometry: &Geometry, stream: &Stream) -> Result<Self> {
        let (rows, blocks) = (geometry.rows.target_count(), source.block_count());
        let mut pair_offsets = Array::zeros(rows + 1, stream)?;
        count_pairs(source, *geometry).over(rows).scan(Sum, Scan::Offsets, &mut pair_offsets).run(stream)?;
        let mut landmarks = Array::zeros(blocks.div_ceil(LANDMARK) + 1, stream)?;
        if blocks > 0 {
            find_landmark(&mut landmarks, source).run(stream)?;
        }
        Ok(Self { source, geometry: *geometry, landmarks, pair_offsets })
    }

    /// Waits for the number of pairs.
    pub fn pair_count(&self, stream: &Stream) -> Result<usize> {
        self.pair_offsets.at(self.pair_offsets.len() - 1)?.get(stream)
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
