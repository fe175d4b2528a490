//! The pattern of a re-blocking by rows: each target row merges, once, the source rows that it overlaps.
//!
//! The merge leaves each source block's *rank*: the position, in the target row, of the first block that it overlaps.
//! The columns and values then follow with no search.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::counts::accumulate;
use super::geometry::{Axis, Geometry};
use crate::{Pattern, PatternView, SparseIndex};

/// The target rows that one call on a CPU merges in turn, with one set of cursors.
const BATCH: usize = 16;
/// The column of a cursor at the end of its row.
const FINISHED: usize = usize::MAX;
/// The most ranks of a source block: for its first target row, for its last, and for all between, which are alike.
const LAYERS: usize = 3;

/// Where the ranks of a source row's blocks in one of its target rows are, relative to their slots.
#[device]
#[inline(always)]
pub(super) fn layer_start<I: SparseIndex>(feeder: usize, row: usize, rows: Axis, source: PatternView<I>) -> usize {
    let targets = rows.targets(feeder);
    let layer = if row == targets.start { 0 } else { 2 - (row + 1 == targets.end) as usize };
    layer * source.block_count()
}

/// A place in a source row.
#[device]
#[derive(Clone, Copy)]
struct Cursor {
    slot: usize,
    end: usize,
    column: usize,
    layer_start: usize,
}

/// The merge of one target row. If `NESTED`, no source column lies in two target columns, which saves arithmetic.
#[device]
struct Merge<'a, I, const NESTED: bool> {
    source: PatternView<'a, I>,
    ranks: *mut I,
    axis: Axis,
    /// The target blocks so far, and the column after the last.
    count: usize,
    reached: usize,
}

/// Each method's slots are those of rows that feed the target row, whose ranks in it no other merge writes.
#[device]
impl<I: SparseIndex, const NESTED: bool> Merge<'_, I, NESTED> {
    /// Counts the target blocks of a source column that is not left of any before it, and gives its rank.
    #[inline(always)]
    fn take(&mut self, column: usize) -> I {
        if NESTED {
            let end = self.axis.target_at(column * self.axis.source.divisor as usize) + 1;
            (self.count, self.reached) = (self.count + (end != self.reached) as usize, end);
            return I::from_usize(self.count - 1);
        }
        let run = self.axis.targets(column);
        self.count += run.end - run.start.max(self.reached);
        self.reached = run.end;
        I::from_usize(self.count - (run.end - run.start))
    }

    /// # Safety
    ///
    /// See the `impl`.
    #[inline(always)]
    unsafe fn one_row(&mut self, slots: Range<usize>, layer_start: usize) {
        for slot in slots {
            // SAFETY: the caller's promise.
            unsafe { *self.ranks.add(layer_start + slot) = self.take(self.source.column_unchecked(slot)) };
        }
    }

    /// Which row goes next is often a toss-up, so there is no branch on it: both get the rank, until it is theirs.
    ///
    /// # Safety
    ///
    /// See the `impl`.
    #[inline(always)]
    unsafe fn two_rows(&mut self, [mut upper, middle, end]: [usize; 3], layer_starts: [usize; 2]) {
        let (mut lower, stored) = (middle, self.source.stored_columns().as_ptr());
        // SAFETY: the caller's promise.
        unsafe {
            while (upper < middle) & (lower < end) {
                let (first, second) = (*stored.add(upper), *stored.add(lower));
                let rank = self.take(self.source.without_base(first.min(second)));
                *self.ranks.add(layer_starts[0] + upper) = rank;
                *self.ranks.add(layer_starts[1] + lower) = rank;
                (upper, lower) = (upper + (first <= second) as usize, lower + (second <= first) as usize);
            }
            let (rest, layer_start) =
                if upper < middle { (upper..middle, layer_starts[0]) } else { (lower..end, layer_starts[1]) };
            self.one_row(rest, layer_start);
        }
    }

    /// Each step takes the least column, and passes all that reach no further than it does.
    ///
    /// # Safety
    ///
    /// See the `impl`.
    #[inline(always)]
    unsafe fn many_rows(&mut self, cursors: &mut [Cursor]) {
        let mut least = cursors.iter().fold(FINISHED, |least, cursor| least.min(cursor.column));
        let [from_side, to_side] = [self.axis.source.divisor as usize, self.axis.target.divisor as usize];
        while least != FINISHED {
            self.take(least);
            let edge = self.reached * to_side;
            let unreached = if edge >= self.axis.extent { FINISHED } else { self.axis.source_at(edge) };
            least = FINISHED;
            for cursor in cursors.iter_mut() {
                let Cursor { mut slot, end, mut column, layer_start } = *cursor;
                while column < unreached {
                    let is_in_last = NESTED || column * from_side + to_side >= edge;
                    let back = if is_in_last { 1 } else { self.reached - self.axis.target_at(column * from_side) };
                    // SAFETY: the caller's promise, and a cursor with a column is inside its row.
                    unsafe {
                        *self.ranks.add(layer_start + slot) = I::from_usize(self.count - back);
                        slot += 1;
                        column = if slot < end { self.source.column_unchecked(slot) } else { FINISHED };
                    }
                }
                (cursor.slot, cursor.column, least) = (slot, column, least.min(column));
            }
        }
    }
}

/// Writes a target row's ranks, and gives its number of blocks. One copy serves all instruction sets.
///
/// # Safety
///
/// `ranks` has every layer, and no other call has this row.
#[device]
#[inline(never)]
unsafe fn merge_row<I: SparseIndex, const NESTED: bool>(
    row: usize,
    ranks: *mut I,
    cursors: &mut [Cursor],
    source: PatternView<I>,
    geometry: &Geometry,
) -> usize {
    let (rows, feeding) = (geometry.rows, geometry.rows.sources(row));
    let first = feeding.start;
    let layer = |feeder: usize| layer_start(feeder, row, rows, source);
    let mut merge = Merge::<I, NESTED> { source, ranks, axis: geometry.columns, count: 0, reached: 0 };
    // SAFETY: a layer of a source row belongs to one target row, but for the rows that write nothing.
    unsafe {
        if feeding.len() > 2 {
            for (cursor, feeder) in cursors.iter_mut().zip(first..feeding.end) {
                let (slot, end) = (source.start(feeder), source.start(feeder + 1));
                let column = if slot < end { source.column(slot) } else { FINISHED };
                *cursor = Cursor { slot, end, column, layer_start: layer(feeder) };
            }
            merge.many_rows(&mut cursors[..feeding.len()]);
        } else if feeding.len() == 2 {
            let bounds = [source.start(first), source.start(first + 1), source.start(first + 2)];
            merge.two_rows(bounds, [layer(first), layer(first + 1)]);
        } else if (rows.targets(first).start + 1 < row) & (row + 1 < rows.targets(first).end) {
            // The row above has the same ranks.
            for slot in source.row(first) {
                merge.take(source.column_unchecked(slot));
            }
        } else {
            merge.one_row(source.row(first), layer(first));
        }
    }
    merge.count
}

/// # Safety
///
/// `ranks` has every layer.
#[kernel]
unsafe fn merge_rows<I: SparseIndex>(
    #[index] number: usize,
    cursors: &mut [Cursor],
    counts: Scatter<I>,
    ranks: Scatter<I>,
    source: PatternView<I>,
    geometry: Geometry,
    batch: usize,
    #[constant] nested: bool,
) {
    for row in number * batch..counts.len().min(number * batch + batch) {
        // SAFETY: the caller's promise, and the row is in no other batch.
        unsafe {
            let ranks = ranks.address_unchecked([0]);
            let count = match nested {
                true => merge_row::<I, true>(row, ranks, cursors, source, &geometry),
                false => merge_row::<I, false>(row, ranks, cursors, source, &geometry),
            };
            counts.write([row], I::from_usize(count));
        }
    }
}

/// # Safety
///
/// As for [`write_columns`].
#[kernel]
unsafe fn list_row<I: SparseIndex>(
    #[index] row: usize,
    columns: Scatter<I>,
    offsets: &[I],
    ranks: &[I],
    source: PatternView<I>,
    geometry: Geometry,
) {
    // This also holds for every row if the count was skipped after a fault.
    if offsets[row] == offsets[row + 1] {
        return;
    }
    let (base, first) = (offsets[0], (offsets[row] - offsets[0]).to_usize());
    for feeder in geometry.rows.sources(row) {
        let layer_start = layer_start(feeder, row, geometry.rows, source);
        for slot in source.row(feeder) {
            let mut place = first + ranks[layer_start + slot].to_usize();
            for column in geometry.columns.targets(source.column(slot)) {
                // SAFETY: the ranks lead to the row's own blocks.
                unsafe { columns.write([place], I::from_usize(column) + base) };
                place += 1;
            }
        }
    }
}

/// The ranks, and the target's row offsets.
pub(super) fn count<I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    base: I,
    stream: &Stream,
) -> Result<(Array<I>, Array<I>)> {
    let (rows, batch) = (geometry.rows.target_count(), if stream.device().is_cpu() { BATCH } else { 1 });
    let feeders = Some(geometry.rows.most_sources()).filter(|&feeders| feeders > 2).unwrap_or(0);
    let mut offsets = Array::zeros(rows + 1, stream)?;
    offsets.slice_mut(0..1)?.fill(base, stream)?;
    // SAFETY: a merge sets each cursor before it reads it, and only the ranks of a row that has blocks are read.
    let ranks = unsafe {
        let mut cursors = Array::<Cursor, 2>::uninitialized([rows.div_ceil(batch), feeders], stream)?;
        let mut ranks = Array::uninitialized(source.block_count() * geometry.rows.most_targets().min(LAYERS), stream)?;
        let (counts, nested) = (offsets.slice_mut(1..rows + 1)?, geometry.columns.most_targets() == 1);
        merge_rows(&mut cursors, counts, &mut ranks, source, *geometry, batch, nested).run(stream)?;
        ranks
    };
    let bound = source.block_count() * geometry.rows.most_targets() * geometry.columns.most_targets();
    accumulate(&mut offsets, bound, base, stream)?;
    Ok((ranks, offsets))
}

/// Writes the target's block columns.
///
/// # Safety
///
/// `ranks` and `offsets` are those that [`count`] gave for `source` and `geometry`.
pub(super) unsafe fn write_columns<I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    [ranks, offsets]: [ArrayView<I>; 2],
    columns: ArrayViewMut<I>,
    stream: &Stream,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { list_row(columns, offsets, ranks, source, *geometry) }.over(offsets.len() - 1).run(stream)
}
