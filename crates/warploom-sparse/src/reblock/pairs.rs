//! The pattern of a re-blocking on a GPU, with the same work for every source block however long its row is.
//!
//! A *pair* is a source block as one target row sees it. A target row's pairs are ordered by column, and a pair's
//! *fresh* target blocks are those that no earlier pair reaches. One scan of their counts places every target block.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::counts::accumulate;
use super::geometry::Geometry;
use super::placement::Placement;
use super::rank::Ranking;
use crate::{Pattern, PatternView, SparseIndex};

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

    /// Writes the columns of a pair's fresh blocks, as far as their slots are in `window`.
    ///
    /// # Safety
    ///
    /// The pairs are those of `source` and `geometry`, and have this one. `columns` has the window's slots, and no other
    /// call has both this pair and one of them.
    #[inline(always)]
    pub unsafe fn list_fresh(
        &self,
        pair: usize,
        window: Range<I>,
        columns: Scatter<I>,
        source: PatternView<I>,
        geometry: Geometry,
        base: I,
    ) {
        // SAFETY: the caller's promise. The ends never fall, so a slot is fresh in only one pair.
        unsafe {
            let before = if pair == 0 { I::ZERO } else { *self.ends.get_unchecked(pair - 1) };
            let (end, slot) = (*self.ends.get_unchecked(pair), *self.sources.get_unchecked(pair));
            let (mut fresh, last) = (before.max(window.start), end.min(window.end));
            if fresh < last {
                let column = I::Unsigned::from_usize(source.column_unchecked(slot.cast_unsigned().to_usize()));
                let ahead =
                    I::from_u64(geometry.columns.targets(column).end.to_u64()).wrapping_sub(end).wrapping_add(base);
                while fresh < last {
                    *columns.address_unchecked([fresh.cast_unsigned().to_usize()]) = fresh.wrapping_add(ahead);
                    fresh += I::ONE;
                }
            }
        }
    }
}

#[kernel]
fn start_row<I: SparseIndex>(offset: &mut I, first_pair: &usize, pairs: PairsView<I>, base: I) {
    *offset = pairs.blocks_before(*first_pair) + base;
}

#[kernel]
fn list_columns<I: SparseIndex>(
    #[index] pair: usize,
    columns: Scatter<I>,
    pairs: PairsView<I>,
    source: PatternView<I>,
    geometry: Geometry,
    base: I,
) {
    // SAFETY: the launch is over the pairs, and the window is all of the array.
    unsafe {
        pairs.list_fresh(
            pair,
            I::ZERO..I::from_usize(columns.len().min(I::HIGHEST.to_usize())),
            columns,
            source,
            geometry,
            base,
        )
    };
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
        let ranking = Ranking::new(source, geometry, stream)?;
        let most = source.block_count() * geometry.rows.most_targets();
        let mut pairs = if may_wait {
            let count = if geometry.rows.most_targets() > 1 { ranking.pair_count(stream)? } else { most };
            // SAFETY: the ranking writes them all, and the caller waits, so it learns of a skipped launch.
            unsafe {
                let (sources, ends) = (Array::uninitialized(count, stream)?, Array::uninitialized(count, stream)?);
                Self { sources, ends, placements: Array::uninitialized(count, stream)? }
            }
        } else {
            let (sources, ends) = (Array::zeros(most, stream)?, Array::zeros(most, stream)?);
            Self { sources, ends, placements: Array::zeros(most, stream)? }
        };
        let Self { sources, ends, placements } = &mut pairs;
        // SAFETY: there are at least as many places as pairs.
        unsafe { ranking.place(sources, ends, placements, stream) }?;
        let bound = ends.len() * geometry.columns.most_targets();
        accumulate(ends, bound, base, stream)?;
        let mut offsets = Array::zeros(ranking.pair_offsets.len(), stream)?;
        start_row(&mut offsets, &ranking.pair_offsets, &pairs, base).run(stream)?;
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
        list_columns(columns, self, source, *geometry, base).over(self.len()).run(stream)
    }
}
