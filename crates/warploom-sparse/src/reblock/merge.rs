//! The pattern of a re-blocking on a CPU: each target row merges the source rows that it overlaps.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::counts::accumulate;
use super::geometry::Geometry;
use crate::{Pattern, PatternView, SparseIndex};

/// The target rows that one call merges in turn, with one set of cursors.
const BATCH: usize = 16;
/// The column of a cursor at the end of its row.
const FINISHED: usize = usize::MAX;

/// A place in a source row.
#[device]
#[derive(Clone, Copy)]
struct Cursor {
    slot: usize,
    end: usize,
    column: usize,
}

#[device]
impl Cursor {
    #[inline(always)]
    fn at<I: SparseIndex>(slot: usize, end: usize, source: PatternView<I>) -> Self {
        Self { slot, end, column: if slot < end { source.column(slot) } else { FINISHED } }
    }
}

/// Gives `visit` the block columns of a target row, as rising runs. A run may be empty, but not the first.
#[device]
#[inline(always)]
fn merge_row<I: SparseIndex>(
    row: usize,
    source: PatternView<I>,
    geometry: Geometry,
    cursors: &mut [Cursor],
    mut visit: impl FnMut(Range<usize>),
) {
    let (feeding, columns) = (geometry.rows.sources(row), geometry.columns);
    let mut reached = 0;
    if feeding.len() <= 2 {
        // Which of two rows goes next is often a toss-up, so both steps are arithmetic and not branches.
        let (middle, end) = (source.start(feeding.start + 1), source.start(feeding.end));
        let (mut upper, mut lower) = (source.start(feeding.start), middle);
        let mut take = |column: usize| {
            let run = columns.targets(column);
            visit(run.start.max(reached)..run.end);
            reached = run.end;
        };
        while (upper < middle) & (lower < end) {
            let (first, second) = (source.column(upper), source.column(lower));
            take(first.min(second));
            (upper, lower) = (upper + (first <= second) as usize, lower + (second <= first) as usize);
        }
        for slot in if upper < middle { upper..middle } else { lower..end } {
            take(source.column(slot));
        }
        return;
    }
    let (cursors, mut least) = (&mut cursors[..feeding.len()], FINISHED);
    for (cursor, feeder) in cursors.iter_mut().zip(feeding) {
        let slots = source.row(feeder);
        *cursor = Cursor::at(slots.start, slots.end, source);
        least = least.min(cursor.column);
    }
    while least != FINISHED {
        let run = columns.targets(least);
        visit(run.start.max(reached)..run.end);
        reached = run.end;
        if reached * columns.target.divisor as usize >= columns.extent {
            break;
        }
        let unreached = columns.sources(reached).start;
        least = FINISHED;
        for cursor in cursors.iter_mut() {
            while cursor.column < unreached {
                *cursor = Cursor::at(cursor.slot + 1, cursor.end, source);
            }
            least = least.min(cursor.column);
        }
    }
}

#[kernel]
fn count_rows<I: SparseIndex>(
    #[index] batch: usize,
    cursors: &mut [Cursor],
    counts: Scatter<I>,
    source: PatternView<I>,
    geometry: Geometry,
) {
    for row in batch * BATCH..counts.len().min(batch * BATCH + BATCH) {
        let mut count = 0;
        merge_row(row, source, geometry, cursors, |run| count += run.end - run.start);
        // SAFETY: the row is in no other batch.
        unsafe { counts.write([row], I::from_usize(count)) };
    }
}

/// # Safety
///
/// `offsets` are those that [`count`] gave for `source` and `geometry`.
#[kernel]
unsafe fn list_rows<I: SparseIndex>(
    #[index] batch: usize,
    cursors: &mut [Cursor],
    columns: Scatter<I>,
    offsets: &[I],
    source: PatternView<I>,
    geometry: Geometry,
) {
    let (first, base) = (batch * BATCH, offsets[0]);
    let end = (offsets.len() - 1).min(first + BATCH);
    // This also holds for every batch if the count was skipped after a fault.
    if offsets[first] == offsets[end] {
        return;
    }
    let mut slot = (offsets[first] - base).to_usize();
    for row in first..end {
        merge_row(row, source, geometry, cursors, |run| {
            // SAFETY: the row has as many columns as were counted, so the slots are its own. An empty run writes the
            // last column again, which is cheaper than a branch.
            unsafe {
                for column in run.start..run.end - 1 {
                    columns.write([slot + (column - run.start)], I::from_usize(column) + base);
                }
                slot += run.end - run.start;
                columns.write([slot - 1], I::from_usize(run.end - 1) + base);
            }
        });
    }
}

/// A row of cursors for each batch of target rows.
fn cursors(geometry: &Geometry, stream: &Stream) -> Result<Array<Cursor, 2>> {
    // SAFETY: `merge_row` sets each cursor before it reads it.
    unsafe {
        Array::uninitialized([geometry.rows.target_count().div_ceil(BATCH), geometry.rows.most_sources()], stream)
    }
}

/// The target's row offsets.
pub(super) fn count<I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    base: I,
    stream: &Stream,
) -> Result<Array<I>> {
    let rows = geometry.rows.target_count();
    let mut offsets = Array::zeros(rows + 1, stream)?;
    offsets.slice_mut(0..1)?.fill(base, stream)?;
    count_rows(&mut cursors(geometry, stream)?, offsets.slice_mut(1..rows + 1)?, source, *geometry).run(stream)?;
    let bound = source.block_count() * geometry.rows.most_targets() * geometry.columns.most_targets();
    accumulate(&mut offsets, bound, base, stream)?;
    Ok(offsets)
}

/// Writes the target's block columns.
///
/// # Safety
///
/// `offsets` are those that [`count`] gave for `source` and `geometry`.
pub(super) unsafe fn write_columns<I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    offsets: ArrayView<I>,
    columns: ArrayViewMut<I>,
    stream: &Stream,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { list_rows(&mut cursors(geometry, stream)?, columns, offsets, source, *geometry).run(stream) }
}
