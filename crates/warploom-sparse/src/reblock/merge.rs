//! Re-blocking for a CPU: each target row merges the source rows that it overlaps, and keeps nothing between steps.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::counts::accumulate;
use super::geometry::{Geometry, Strides, Transfer};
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

/// Gives `visit` the block columns of a target row, as rising runs.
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
    if feeding.len() == 1 {
        for slot in source.row(feeding.start) {
            let run = columns.targets(source.column(slot));
            visit(run.start.max(reached)..run.end);
            reached = run.end;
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
    let mut slot = (offsets[first] - base).to_usize();
    for row in first..(offsets.len() - 1).min(first + BATCH) {
        merge_row(row, source, geometry, cursors, |run| {
            for column in run {
                // SAFETY: the row has as many columns as were counted, so the slot is its own.
                unsafe { columns.write([slot], I::from_usize(column) + base) };
                slot += 1;
            }
        });
    }
}

/// What a source row gives to a target row.
#[device]
struct Strip {
    slots: Range<usize>,
    height: usize,
    /// Where the strip starts in a source block and in a target block.
    from: usize,
    to: usize,
}

/// Copies a strip of source blocks into the blocks of a target row, which are in `row_columns`.
#[device]
#[inline(always)]
#[allow(clippy::too_many_arguments)]
fn copy_strip<T: Number, I: SparseIndex>(
    strip: Strip,
    source: PatternView<I>,
    values: &[T],
    (row_columns, base): (&[I], I),
    row_values: &mut [T],
    geometry: Geometry,
    (from, to): (Strides, Strides),
    single: bool,
) {
    let (from_side, to_side) = (geometry.columns.source.divisor as usize, geometry.columns.target.divisor as usize);
    let mut block = 0;
    for slot in strip.slots {
        let column = source.column(slot);
        let first = geometry.columns.targets(column).start;
        let stored = I::from_usize(first) + base;
        block += (row_columns[block] < stored) as usize;
        while row_columns[block] < stored {
            block += 1;
        }
        let mut across = column * from_side - first * to_side;
        let mut read = slot * from.block as usize + strip.from;
        let mut write = block * to.block as usize + strip.to;
        if single {
            row_values[write + across * to.across as usize] = values[read];
            continue;
        }
        for _ in 0..geometry.columns.source_side(column) {
            for i in 0..strip.height {
                row_values[write + across * to.across as usize + i * to.down as usize] =
                    values[read + i * from.down as usize];
            }
            (read, across) = (read + from.across as usize, across + 1);
            if across == to_side {
                (write, across) = (write + to.block as usize, 0);
            }
        }
    }
}

/// # Safety
///
/// `offsets` never fall, and `target` is contiguous.
#[kernel]
unsafe fn copy_rows<T: Number, I: SparseIndex>(
    #[index] row: usize,
    target: Scatter<T>,
    offsets: &[I],
    columns: &[I],
    source: PatternView<I>,
    values: &[T],
    geometry: Geometry,
    strides: (Strides, Strides),
) {
    let ((from, to), base) = (strides, offsets[0]);
    let (start, end) = ((offsets[row] - base).to_usize(), (offsets[row + 1] - base).to_usize());
    if start == end {
        return;
    }
    let (first, length) = (start * to.block as usize, (end - start) * to.block as usize);
    // SAFETY: the last value is in bounds, and no other row has these blocks.
    let row_values = unsafe {
        target.address([first + length - 1]);
        std::slice::from_raw_parts_mut(target.address([first]), length)
    };
    row_values.fill(T::ZERO);
    let rows = geometry.rows;
    let top = row * rows.target.divisor as usize;
    for feeder in rows.sources(row) {
        let feeder_top = feeder * rows.source.divisor as usize;
        let upper = top.max(feeder_top);
        let lower = (top + rows.target.divisor as usize).min(feeder_top + rows.source_side(feeder));
        let strip = Strip {
            slots: source.row(feeder),
            height: lower - upper,
            from: (upper - feeder_top) * from.down as usize,
            to: (upper - top) * to.down as usize,
        };
        let single = from.block == 1;
        copy_strip(strip, source, values, (&columns[start..end], base), row_values, geometry, strides, single);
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

/// Writes the target's values.
///
/// # Safety
///
/// As for [`write_columns`], and the target's values are contiguous.
pub(super) unsafe fn write_values<T: Number, I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    [offsets, columns]: [ArrayView<I>; 2],
    Transfer { source: values, from, target, to }: Transfer<T>,
    stream: &Stream,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let launch = unsafe { copy_rows(target, offsets, columns, source, values, *geometry, (from, to)) };
    launch.over(offsets.len() - 1).run(stream)
}
