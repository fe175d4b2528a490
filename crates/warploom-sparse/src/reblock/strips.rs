//! The values of a re-blocking on a CPU: a target row is cleared and, while it is in cache, each source row copies in
//! its strip.

use std::ops::Range;

use warploom::Result;
use warploom::lang::prefetch;
use warploom::prelude::*;

use super::geometry::{Axis, Geometry, Strides, Transfer};
use super::merge::layer_start;
use crate::{Pattern, PatternView, SparseIndex};

/// A height or width that is known only at run time.
const ANY: usize = 0;
/// How far ahead of its use the source is fetched.
const AHEAD_BYTES: usize = 2048;

/// What a source row gives to a target row.
#[device]
#[derive(Clone, Copy)]
struct Strip<'a, T, I> {
    source: PatternView<'a, I>,
    /// Those of the source's first block in the strip's layer.
    ranks: *const I,
    /// The strip's first value in the source's first block, and in the target row's.
    read: *const T,
    write: *mut T,
    from: Strides,
    to: Strides,
    /// Whether it writes the target row's block columns; where they go, and their base.
    lists: bool,
    columns: *mut I,
    base: I,
    axis: Axis,
    /// The values of the target row. So far beyond each write, the next row will be.
    ahead: usize,
}

#[device]
impl<T: Number, I: SparseIndex> Strip<'_, T, I> {
    /// Copies `height` rows of each block.
    ///
    /// # Safety
    ///
    /// The slots are the source row's, and the strip has so many rows. `HEIGHT` is that too, and `WIDTH` is a source
    /// block's, unless they are [`ANY`].
    #[inline(never)]
    unsafe fn copy<const HEIGHT: usize, const WIDTH: usize>(&self, slots: Range<usize>, height: usize) {
        let Strip { source, ranks, read, write, from, to, lists, columns, base, axis, .. } = *self;
        let from_side = if WIDTH == ANY { axis.source.divisor as usize } else { WIDTH };
        let to_side = axis.target.divisor as usize;
        for slot in slots {
            // SAFETY: the slot is one of a row's, and the values are inside its block and the blocks that it overlaps.
            unsafe {
                let (column, rank) = (source.column_unchecked(slot), (*ranks.add(slot)).cast_unsigned().to_usize());
                let (first, read) = (axis.target_at(column * from_side), read.add(slot * from.block as usize));
                let (mut block, mut across) = (rank, column * from_side - first * to_side);
                let listed = I::from_usize(first - rank) + base;
                prefetch((read as *const u8).wrapping_offset(AHEAD_BYTES as isize));
                for j in 0..if WIDTH == ANY { axis.source_side(column) } else { WIDTH } {
                    let read = read.add(j * from.across as usize);
                    let write = write.add(block * to.block as usize + across * to.across as usize);
                    prefetch(write.wrapping_offset(self.ahead as isize) as *const T);
                    for i in 0..if HEIGHT == ANY { height } else { HEIGHT } {
                        *write.add(i * to.down as usize) = *read.add(i * from.down as usize);
                    }
                    if lists {
                        *columns.add(block) = listed + I::from_usize(block);
                    }
                    let wraps = across + 1 == to_side;
                    (block, across) = (block + wraps as usize, (across + 1) * !wraps as usize);
                }
            }
        }
    }

    /// # Safety
    ///
    /// As for [`copy`](Self::copy).
    #[inline(always)]
    unsafe fn copy_any_width<const HEIGHT: usize>(&self, slots: Range<usize>, height: usize) {
        let (axis, width) = (self.axis, self.axis.source.divisor as usize);
        // SAFETY: the caller's promise, and a width is compiled in only if no block has padding.
        unsafe {
            match if axis.whole_sources * width == axis.extent { width } else { ANY } {
                1 => self.copy::<HEIGHT, 1>(slots, height),
                2 => self.copy::<HEIGHT, 2>(slots, height),
                3 => self.copy::<HEIGHT, 3>(slots, height),
                4 => self.copy::<HEIGHT, 4>(slots, height),
                _ => self.copy::<HEIGHT, ANY>(slots, height),
            }
        }
    }
}

/// # Safety
///
/// As for [`write`]. Without `columns`, it is empty.
#[kernel]
unsafe fn copy_row<T: Number, I: SparseIndex>(
    #[index] row: usize,
    target: Scatter<T>,
    columns: Scatter<I>,
    offsets: &[I],
    ranks: &[I],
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
    let (lists, top) = (!columns.is_empty(), row * rows.target.divisor as usize);
    // SAFETY: no other row has these blocks, and a strip is the overlap of its two rows.
    unsafe {
        let columns = columns.address_unchecked([if lists { start } else { 0 }]);
        let row_values = target.address([start * to.block as usize]);
        std::slice::from_raw_parts_mut(row_values, (end - start) * to.block as usize).fill(T::ZERO);
        for feeder in rows.sources(row) {
            let (feeder_top, slots) = (feeder * rows.source.divisor as usize, source.row(feeder));
            let upper = top.max(feeder_top);
            let lower = (top + rows.target.divisor as usize).min(feeder_top + rows.source_side(feeder));
            let read = values.as_ptr().add((upper - feeder_top) * from.down as usize);
            let write = row_values.add((upper - top) * to.down as usize);
            let ranks = ranks.as_ptr().add(layer_start(feeder, row, rows, source));
            let strip = Strip {
                source,
                ranks,
                read,
                write,
                from,
                to,
                lists,
                columns,
                base,
                axis,
                ahead: (end - start) * to.block as usize,
            };
            match lower - upper {
                1 => strip.copy_any_width::<1>(slots, 1),
                2 => strip.copy_any_width::<2>(slots, 2),
                3 => strip.copy_any_width::<3>(slots, 3),
                4 => strip.copy_any_width::<4>(slots, 4),
                height => strip.copy::<ANY, ANY>(slots, height),
            }
        }
    }
}

/// Writes the target's values, and its block columns if they are given.
///
/// # Safety
///
/// `ranks` and `offsets` are those that `source` and `geometry` lead to. The transfer has the source's values. Its
/// target and the columns are contiguous and have room for all blocks, or else the stream has a fault.
pub(super) unsafe fn write<T: Number, I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    [ranks, offsets]: [ArrayView<I>; 2],
    columns: Option<ArrayViewMut<I>>,
    Transfer { source: values, from, target, to }: Transfer<T>,
    stream: &Stream,
) -> Result<()> {
    let mut no_columns = Array::zeros(0, stream)?;
    let columns = columns.unwrap_or(no_columns.view_mut());
    // SAFETY: the caller's promise.
    let launch = unsafe { copy_row(target, columns, offsets, ranks, source, values, *geometry, [from, to]) };
    launch.over(offsets.len() - 1).run(stream)
}
