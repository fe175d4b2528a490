//! The pattern of a re-blocking on a GPU, with the same work for every source block however long its row is.
//!
//! A *pair* is a source block as one target row sees it. Each pair finds its place among its target row's pairs, which
//! are ordered by column, with a binary search in each other source row that feeds it. The same searches show which of
//! its target blocks are *fresh*: reached by no earlier pair. One scan of their counts then places every target block.

use warploom::prelude::*;
use warploom::{Result, Scan};

use super::counts::accumulate;
use super::geometry::Geometry;
use super::placement::Placement;
use crate::{Pattern, PatternView, SparseIndex};

/// The distance between the source blocks whose rows are looked up beforehand.
const LANDMARK: usize = 64;

/// All pairs, by target row and then by column. Any spare ones at the end are all zero bits, and copy nothing.
pub(super) struct Pairs<I> {
    /// The slot of each one's source block.
    sources: Array<I>,
    /// The slot after each one's last target block.
    ends: Array<I>,
    placements: Array<Placement>,
}

/// [`Pairs`] as a kernel reads them.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
pub(super) struct PairsView<'a, I> {
    pub sources: &'a [I],
    pub ends: &'a [I],
    pub placements: &'a [Placement],
}

impl<I: SparseIndex> Arg<fn(PairsView<I>)> for &Pairs<I> {
    fn binding(self) -> impl Binding<fn(PairsView<I>)> {
        let fields = PairsViewArgs { sources: &self.sources, ends: &self.ends, placements: &self.placements };
        Arg::<fn(PairsView<I>)>::binding(fields)
    }
}

#[device]
impl<I: SparseIndex> PairsView<'_, I> {
    /// How many target blocks there are.
    #[inline(always)]
    pub fn block_count(&self) -> usize {
        self.blocks_before(self.ends.len()).to_usize()
    }

    /// How many target blocks the pairs before this one reach.
    #[inline(always)]
    fn blocks_before(&self, pair: usize) -> I {
        if pair == 0 { I::ZERO } else { self.ends[pair - 1] }
    }
}

#[kernel]
fn count_pairs<I: SparseIndex>(#[index] row: usize, source: PatternView<I>, geometry: Geometry) -> usize {
    let feeding = geometry.rows.sources(row);
    source.start(feeding.end) - source.start(feeding.start)
}

#[kernel]
fn find_landmark<I: SparseIndex>(#[index] landmark: usize, row: &mut usize, source: PatternView<I>) {
    let slot = (landmark * LANDMARK).min(source.block_count() - 1);
    *row = source.stored_offsets().partition_point(|start| source.without_base(*start) <= slot) - 1;
}

/// How many of `count` rising indices are below `key`, and the last of them or else the highest `U`.
///
/// # Safety
///
/// The indices can be read.
#[device]
#[inline(always)]
unsafe fn count_below<U: Integer>(indices: *const U, mut count: U, key: U) -> (U, U) {
    let (mut below, mut last) = (U::ZERO, U::HIGHEST);
    while count != U::ZERO {
        let half = count >> 1;
        // SAFETY: `below + count` never grows, and `half` is less than `count`.
        let index = unsafe { *indices.add((below + half).to_usize()) };
        let passes = index < key;
        (below, last) = if passes { (below + half + U::ONE, index) } else { (below, last) };
        count = (count - U::from_u64(passes as u64)) >> 1;
    }
    (below, last)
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
    landmarks: &[usize],
    pair_offsets: &[usize],
    source: PatternView<I>,
    geometry: Geometry,
) {
    let narrow = |number: usize| I::Unsigned::from_usize(number);
    // SAFETY: a pattern's offsets lead to its columns, and its indices are not negative. Ties between pairs go to the
    // upper source row, so no two have the same rank.
    unsafe {
        let offsets = source.stored_offsets().as_ptr().cast::<I::Unsigned>();
        let columns = source.stored_columns().as_ptr().cast::<I::Unsigned>();
        let (base, stored) = (*offsets, *columns.add(slot));
        let nearby = *landmarks.get_unchecked(slot / LANDMARK)..*landmarks.get_unchecked(slot / LANDMARK + 1);
        let nearby_starts = &source.stored_offsets()[nearby.start + 1..nearby.end + 1];
        let row = nearby.start + nearby_starts.partition_point(|start| source.without_base(*start) <= slot);
        let own_rank = narrow(slot) + base - *offsets.add(row);
        let left =
            if own_rank == I::Unsigned::ZERO { I::Unsigned::ZERO } else { *columns.add(slot - 1) + I::Unsigned::ONE };
        let column = (stored - base).to_usize();
        let run = geometry.columns.targets(column);

        for target_row in geometry.rows.targets(row) {
            // `after` is one more than the stored column of the pair just before this one, or zero.
            let (mut rank, mut after) = (own_rank, left);
            let feeding = geometry.rows.sources(target_row);
            let (feeders, own) = (offsets.add(feeding.start), (row - feeding.start) as u32);
            for other in 0..feeding.len() as u32 - 1 {
                let bounds = feeders.add((other + (other >= own) as u32) as usize);
                let (start, key) = (*bounds, stored + narrow((other < own) as usize));
                let indices = columns.add((start - base).to_usize());
                let (below, last) = count_below(indices, *bounds.add(1) - start, key);
                (rank, after) = (rank + below, after.max(last.wrapping_add(I::Unsigned::ONE)));
            }
            let previous = after.wrapping_sub(base + I::Unsigned::ONE).to_usize();
            let reached = if after == I::Unsigned::ZERO { 0 } else { geometry.columns.targets(previous).end };
            let pair = *pair_offsets.get_unchecked(target_row) + rank.to_usize();
            *sources.address_unchecked([pair]) = I::from_usize(slot);
            *fresh.address_unchecked([pair]) = I::from_usize(run.end - run.start.max(reached));
            *placements.address_unchecked([pair]) = Placement::new([row, column], [target_row, run.end], geometry);
        }
    }
}

#[kernel]
fn start_row<I: SparseIndex>(offset: &mut I, first_pair: &usize, pairs: PairsView<I>, base: I) {
    *offset = pairs.blocks_before(*first_pair) + base;
}

#[kernel]
fn list_fresh<I: SparseIndex>(
    #[index] pair: usize,
    columns: Scatter<I>,
    pairs: PairsView<I>,
    source: PatternView<I>,
    geometry: Geometry,
    base: I,
) {
    let (start, end) = (pairs.blocks_before(pair).to_usize(), pairs.ends[pair].to_usize());
    if start < end {
        let after = geometry.columns.targets(source.column(pairs.sources[pair].to_usize())).end;
        for slot in start..end {
            // SAFETY: the ends never fall, so no other pair has this slot.
            unsafe { columns.write([slot], I::from_usize(after - (end - slot)) + base) };
        }
    }
}

impl<I: SparseIndex> Pairs<I> {
    /// The pairs, and the target's row offsets. Unless it `may_wait` to learn how many pairs there are, it makes room
    /// for the most that there can be.
    pub fn new(
        source: &Pattern<I>,
        geometry: &Geometry,
        base: I,
        may_wait: bool,
        stream: &Stream,
    ) -> Result<(Self, Array<I>)> {
        let (rows, blocks) = (geometry.rows.target_count(), source.block_count());
        let most = blocks * geometry.rows.most_targets();
        let mut pair_offsets = Array::zeros(rows + 1, stream)?;
        let mut landmarks = Array::zeros(blocks.div_ceil(LANDMARK) + 1, stream)?;
        if blocks > 0 {
            find_landmark(&mut landmarks, source).run(stream)?;
        }
        let counting = count_pairs(source, *geometry).over(rows).scan(Sum, Scan::Offsets, &mut pair_offsets);
        let mut pairs = if may_wait {
            let count = if geometry.rows.most_targets() > 1 {
                counting.total(stream)?.get()?
            } else {
                counting.run(stream).map(|()| most)?
            };
            // SAFETY: `place_pairs` writes them all, and the caller waits, so it learns of a skipped launch.
            unsafe {
                let (sources, ends) = (Array::uninitialized(count, stream)?, Array::uninitialized(count, stream)?);
                Self { sources, ends, placements: Array::uninitialized(count, stream)? }
            }
        } else {
            counting.run(stream)?;
            let (sources, ends) = (Array::zeros(most, stream)?, Array::zeros(most, stream)?);
            Self { sources, ends, placements: Array::filled(most, Placement::NOWHERE, stream)? }
        };
        let Self { sources, ends, placements } = &mut pairs;
        // SAFETY: the tables were made just above, and there are at least as many places as pairs.
        unsafe { place_pairs(sources, &mut *ends, placements, &landmarks, &pair_offsets, source, *geometry) }
            .over(blocks)
            .run(stream)?;
        let bound = ends.len() * geometry.columns.most_targets();
        accumulate(ends, bound, base, stream)?;
        let mut offsets = Array::zeros(rows + 1, stream)?;
        start_row(&mut offsets, &pair_offsets, &pairs, base).run(stream)?;
        Ok((pairs, offsets))
    }

    /// How many there are, spare ones included.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.len() * (2 * size_of::<I>() + size_of::<Placement>())
    }

    /// Writes the target's block columns.
    pub fn write_columns(
        &self,
        source: &Pattern<I>,
        geometry: &Geometry,
        base: I,
        columns: ArrayViewMut<I>,
        stream: &Stream,
    ) -> Result<()> {
        list_fresh(columns, self, source, *geometry, base).over(self.len()).run(stream)
    }
}
