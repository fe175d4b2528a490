//! The pattern of a re-blocking on a GPU, with the same work for every source block however long its row is.
//!
//! A *pair* is a source block as one target row sees it. A target row's pairs are ordered by column, and a pair's
//! *fresh* target blocks are those that no earlier pair reaches. One scan of their counts places every target block.

use warploom::prelude::*;
use warploom::{Result, Zeroable};

use super::counts::accumulate;
use super::geometry::Geometry;
use super::placement::{LONGEST_SIDE, Placement};
use super::rank::Ranking;
use crate::{Pattern, PatternView, SparseIndex};

/// The pairs of one block past which rows are merged instead. That saves memory, but is slow on long rows.
const MOST_A_BLOCK: usize = 4;

/// All pairs, by target row and then by column. Any spare ones at the end are all zero bits, and copy nothing.
pub(super) struct Pairs<I> {
    /// The slot of each one's source block.
    sources: Array<I>,
    /// The slot after each one's last target block.
    ends: Array<I>,
    placements: Array<Placement>,
    /// Where each target row's pairs start, and lastly how many there are without the spare ones.
    pub row_starts: Array<usize>,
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
    pub fn blocks_before(&self, pair: usize) -> I {
        if pair == 0 { I::ZERO } else { self.ends[pair - 1] }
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
    let (start, end) = (pairs.blocks_before(pair).to_usize(), pairs.ends[pair].to_usize());
    if start < end {
        let after = geometry.columns.targets(source.column(pairs.sources[pair].to_usize())).end;
        for slot in start..end {
            // SAFETY: the ends never fall, so a slot is fresh in only one pair.
            unsafe { columns.write([slot], I::from_usize(after - (end - slot)) + base) };
        }
    }
}

/// # Safety
///
/// Unless it is `zeroed`, no element is read before it is written.
unsafe fn blank<T: Element + Zeroable>(length: usize, zeroed: bool, stream: &Stream) -> Result<Array<T>> {
    // SAFETY: the caller's promise.
    if zeroed { Array::zeros(length, stream) } else { unsafe { Array::uninitialized(length, stream) } }
}

impl<I: SparseIndex> Pairs<I> {
    /// Whether pairs can describe a geometry, and are few beside its source blocks or its target blocks.
    ///
    /// Tall, thin blocks that become short, wide ones would have a pair for each value.
    pub fn suit(Geometry { rows, columns }: &Geometry) -> bool {
        let longest = rows.sides().into_iter().chain(columns.sides()).fold(0, usize::max);
        longest <= LONGEST_SIDE && rows.most_targets().min(columns.most_sources()) <= MOST_A_BLOCK
    }

    /// The pairs, and the target's row offsets. Unless it `may_wait` to learn how many pairs there are, it makes room
    /// for the most that there can be.
    pub fn new(
        source: &Pattern<I>,
        geometry: &Geometry,
        base: I,
        may_wait: bool,
        stream: &Stream,
    ) -> Result<(Self, Array<I>)> {
        let most_targets = geometry.rows.most_targets();
        let (ranking, count) = Ranking::new(source, geometry, may_wait && most_targets > 1, stream)?;
        let count = count.unwrap_or(source.block_count() * most_targets);
        // SAFETY: there are at least as many places as pairs. If there are more, or if the caller will not wait and so
        // cannot learn of a skipped launch, they start as zeros.
        let (sources, mut ends, placements) = unsafe {
            let (mut sources, mut fresh) = (blank(count, !may_wait, stream)?, blank(count, !may_wait, stream)?);
            let mut placements = blank(count, !may_wait, stream)?;
            ranking.place(&mut sources, &mut fresh, &mut placements, stream)?;
            (sources, fresh, placements)
        };
        accumulate(&mut ends, count * geometry.columns.most_targets(), base, stream)?;
        let pairs = Self { sources, ends, placements, row_starts: ranking.pair_offsets };
        // SAFETY: as for the pairs.
        let mut offsets = unsafe { blank(pairs.row_starts.len(), !may_wait, stream) }?;
        start_row(&mut offsets, &pairs.row_starts, &pairs, base).run(stream)?;
        Ok((pairs, offsets))
    }

    /// How many there are, spare ones included.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.len() * (2 * size_of::<I>() + size_of::<Placement>()) + self.row_starts.len() * size_of::<usize>()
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
