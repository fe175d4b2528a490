//! The values of a re-blocking on a CPU: a target row is cleared and, while it is in cache, each source row copies in
//! its strip. It needs nothing but the two patterns.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::geometry::{Axis, Geometry, Strides, Transfer};
use crate::{Pattern, PatternView, SparseIndex};

/// The block columns that a search compares at once, which saves it an unpredictable branch.
const LOOKAHEAD: usize = 4;

/// What a source row gives to a target row.
#[device]
struct Strip<'a, T, I> {
    source: PatternView<'a, I>,
    slots: Range<usize>,
    /// The strip's first value in the source's first block, and in the target row's.
    read: *const T,
    write: *mut T,
    from: Strides,
    to: Strides,
    /// The target row's block columns, with their base.
    columns: &'a [I],
    base: I,
    axis: Axis,
}

#[device]
impl<T: Number, I: SparseIndex> Strip<'_, T, I> {
    /// Where a block column is in the target row, which has it at `block` or later.
    #[inline(always)]
    fn advance(&self, mut block: usize, column: usize) -> usize {
        let stored = I::from_usize(column) + self.base;
        while self.columns[block] < stored {
            block += 1;
            if block + LOOKAHEAD <= self.columns.len() {
                block +=
                    self.columns[block..block + LOOKAHEAD].iter().map(|next| (*next < stored) as usize).sum::<usize>();
            }
        }
        block
    }

    /// Copies `height` rows. With `thin`, a source block has one column. Callers pass literals where they can.
    ///
    /// # Safety
    ///
    /// The strip has so many rows, and the target row has every block that it overlaps.
    #[inline(always)]
    unsafe fn copy(&self, height: usize, thin: bool) {
        let (axis, from, to, mut block) = (self.axis, self.from, self.to, 0);
        let (from_side, to_side) = (if thin { 1 } else { axis.source.divisor as usize }, axis.target.divisor as usize);
        for slot in self.slots.start..self.slots.end {
            // SAFETY: the slot is one of a row's, and the values are inside its block and the blocks that it overlaps.
            unsafe {
                let column = self.source.column_unchecked(slot);
                let first = axis.target_at(column * from_side);
                block = self.advance(block, first);
                let (read, mut across) =
                    (self.read.add(slot * from.block as usize), column * from_side - first * to_side);
                let mut start = block * to.block as usize;
                for j in 0..if thin { 1 } else { axis.source_side(column) } {
                    let (read, write) =
                        (read.add(j * from.across as usize), self.write.add(start + across * to.across as usize));
                    for i in 0..height {
                        *write.add(i * to.down as usize) = *read.add(i * from.down as usize);
                    }
                    let wraps = across + 1 == to_side;
                    start += wraps as usize * to.block as usize;
                    across = (across + 1) * !wraps as usize;
                }
            }
        }
    }
}

/// # Safety
///
/// As for [`write_values`].
#[kernel]
unsafe fn copy_rows<T: Number, I: SparseIndex>(
    #[index] row: usize,
    target: Scatter<T>,
    offsets: &[I],
    columns: &[I],
    source: PatternView<I>,
    values: &[T],
    geometry: Geometry,
    strides: [Strides; 2],
) {
    let ([from, to], base, Geometry { rows, columns: axis }) = (strides, offsets[0], geometry);
    let (start, end) = ((offsets[row] - base).to_usize(), (offsets[row + 1] - base).to_usize());
    if start == end {
        return;
    }
    let (columns, top) = (&columns[start..end], row * rows.target.divisor as usize);
    // SAFETY: no other row has these blocks, and a strip is the overlap of its two rows.
    unsafe {
        let row_values = target.address([start * to.block as usize]);
        std::slice::from_raw_parts_mut(row_values, (end - start) * to.block as usize).fill(T::ZERO);
        for feeder in rows.sources(row) {
            let feeder_top = feeder * rows.source.divisor as usize;
            let upper = top.max(feeder_top);
            let lower = (top + rows.target.divisor as usize).min(feeder_top + rows.source_side(feeder));
            let read = values.as_ptr().add((upper - feeder_top) * from.down as usize);
            let write = row_values.add((upper - top) * to.down as usize);
            let strip = Strip { source, slots: source.row(feeder), read, write, from, to, columns, base, axis };
            match lower - upper {
                1 if axis.source.divisor == 1 => strip.copy(1, true),
                1 => strip.copy(1, false),
                2 => strip.copy(2, false),
                3 => strip.copy(3, false),
                4 => strip.copy(4, false),
                height => strip.copy(height, false),
            }
        }
    }
}

/// Writes the target's values.
///
/// # Safety
///
/// The indices are those that `source` and `geometry` lead to. The transfer has the source's values, and its target is
/// contiguous and has room for all blocks, or else the stream has a fault.
pub(super) unsafe fn write_values<T: Number, I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    [offsets, columns]: [ArrayView<I>; 2],
    Transfer { source: values, from, target, to }: Transfer<T>,
    stream: &Stream,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let launch = unsafe { copy_rows(target, offsets, columns, source, values, *geometry, [from, to]) };
    launch.over(offsets.len() - 1).run(stream)
}
