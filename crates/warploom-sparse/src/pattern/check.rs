//! The checks that make a pattern: a kernel finds the first flaw, and the host reads just enough to describe it.

use warploom::Result;
use warploom::prelude::*;

use super::{Pattern, check_packed};
use crate::index::check_fits;
use crate::{Base, BlockShape, SparseIndex};

/// The most rows or columns of a matrix, which leaves room for padding in 64-bit arithmetic.
const LONGEST_SIDE: usize = 1 << 62;
/// How far past the last block a search may count, as an unsigned index.
const SEARCH_ROOM: usize = 64;
/// What the kernel reports for a column that is in order.
const SOUND: usize = usize::MAX;

/// Refuses a matrix that `I` cannot index, or whose values could not be counted.
pub(crate) fn sizes<I: SparseIndex>(shape: [usize; 2], block: BlockShape, base: Base, count: usize) -> Result<()> {
    if shape.iter().any(|&side| side > LONGEST_SIDE) {
        refuse!("the matrix is {} x {}, but no side can be over 2^62", shape[0], shape[1]);
    }
    let [block_rows, block_columns] = block.grid(shape);
    check_fits::<I::Unsigned>(block_rows, block_rows, "block rows")?;
    check_fits::<I>((block_columns + base.offset()).saturating_sub(1), block_columns, "block columns")?;
    // Searches use the number after a column, as an unsigned one.
    check_fits::<I::Unsigned>(block_columns + base.offset(), block_columns, "block columns")?;
    check_fits::<I>(count.saturating_add(base.offset()), count, "blocks")?;
    check_fits::<I::Unsigned>(count.saturating_add(SEARCH_ROOM), count, "blocks")?;
    check_fits::<isize>(count.saturating_mul(block.area()), count, &format!("blocks of {block}"))
}

/// Refuses any number of row offsets but one for each block row, and one more.
pub(crate) fn offset_count(shape: [usize; 2], block: BlockShape, given: usize) -> Result<()> {
    let needed = block.grid(shape)[0] + 1;
    if given != needed {
        refuse!("{} rows in blocks of {block} need {needed} row offsets, but there are {given}", shape[0]);
    }
    Ok(())
}

/// Refuses row offsets and block columns that are of the wrong length, have gaps or are not on the stream's device.
pub(super) fn arrays<I: SparseIndex>(
    shape: [usize; 2],
    block: BlockShape,
    base: Base,
    [offsets, columns]: [ArrayView<I>; 2],
    stream: &Stream,
) -> Result<()> {
    sizes::<I>(shape, block, base, columns.len())?;
    offset_count(shape, block, offsets.len())?;
    check_packed(offsets, "row offsets", stream.device())?;
    check_packed(columns, "block columns", stream.device())
}

/// Only a row's first column may fail to rise, so only those need a search in the offsets.
#[kernel]
fn find_bad_column<I: SparseIndex>(#[index] slot: usize, offsets: &[I], columns: &[I], base: I, width: usize) -> usize {
    let column = columns[slot];
    if is_outside(column, base, width) {
        return slot;
    }
    if slot == 0 || columns[slot - 1] < column {
        return SOUND;
    }
    let offset = I::from_usize(slot) + base;
    if offsets[offsets.partition_point(|start| *start < offset)] == offset { SOUND } else { slot }
}

#[device]
#[inline(always)]
fn is_outside<I: SparseIndex>(column: I, base: I, width: usize) -> bool {
    (column < base) | (column.to_usize().wrapping_sub(base.to_usize()) >= width)
}

/// How much is odd about a column that is not the very first: it is out of range, or fails to rise.
#[kernel]
fn count_oddities<I: SparseIndex>(before: &I, column: &I, base: I, width: usize) -> i64 {
    (*column <= *before) as i64 + is_outside(*column, base, width) as i64
}

/// Takes back the oddity of a row's first column that fails to rise, and adds that of the very first.
#[kernel]
fn excuse_row<I: SparseIndex>(start: &I, end: &I, columns: &[I], base: I, width: usize) -> i64 {
    let slot = (*start - base).to_usize();
    if *start == *end {
        0
    } else if slot == 0 {
        is_outside(columns[0], base, width) as i64
    } else {
        -((columns[slot] <= columns[slot - 1]) as i64)
    }
}

/// Whether [`find_bad_column`] would find nothing. With no search, it is much quicker on a CPU.
fn are_sound<I: SparseIndex>(pattern: &Pattern<I>, base: I, stream: &Stream) -> Result<bool> {
    let (offsets, columns, width) = (pattern.row_offsets(), pattern.columns(), pattern.block_columns());
    let Some(last) = columns.len().checked_sub(1) else { return Ok(true) };
    let oddities = count_oddities(columns.slice(..last)?, columns.slice(1..)?, base, width).reduce(Sum, stream)?;
    let (starts, ends) = (offsets.slice(..pattern.block_rows())?, offsets.slice(1..)?);
    Ok(oddities.get()? + excuse_row(starts, ends, columns, base, width).reduce(Sum, stream)?.get()? == 0)
}

/// Refuses row offsets unless they go from the base to `count` blocks without falling.
pub(crate) fn offsets<I: SparseIndex>(
    array: Array<I>,
    base: Base,
    count: usize,
    stream: &Stream,
) -> Result<Offsets<I>> {
    let offsets = Offsets::new(array, base.offset(), stream)?;
    if offsets.total() != count {
        refuse!("the row offsets count {} blocks, but there are {count} block columns", offsets.total());
    }
    Ok(offsets)
}

/// Refuses a pattern whose columns are out of order or out of range.
pub(super) fn columns<I: SparseIndex>(pattern: &Pattern<I>, stream: &Stream) -> Result<()> {
    let (offsets, columns, count) = (pattern.row_offsets(), pattern.columns(), pattern.block_count());
    let base = I::from_usize(pattern.base().offset());
    if stream.device().is_cpu() && are_sound(pattern, base, stream)? {
        return Ok(());
    }
    let slot =
        find_bad_column(offsets, columns, base, pattern.block_columns()).over(count).reduce(Min, stream)?.get()?;
    if slot != SOUND {
        return refuse_column(pattern, slot, stream);
    }
    Ok(())
}

fn refuse_column<I: SparseIndex>(pattern: &Pattern<I>, slot: usize, stream: &Stream) -> Result<()> {
    let (base, width) = (pattern.base().offset(), pattern.block_columns());
    let offsets = pattern.row_offsets().to_vec(stream)?;
    let row = offsets.partition_point(|start| start.to_usize() <= slot + base) - 1 + base;
    let read = pattern.columns().slice(slot.saturating_sub(1)..slot + 1)?.to_vec(stream)?;
    let (before, column) = ((slot > 0).then(|| read[0]), read[read.len() - 1]);
    match before {
        Some(before) if (base..base + width).contains(&column.to_usize()) => {
            if before == column {
                refuse!("block row {row} has block column {column} twice; `BlockMatrix::from_unsorted` sorts and sums")
            }
            refuse!(
                "block row {row} has block column {column} after {before}; `BlockMatrix::from_unsorted` sorts and sums"
            )
        }
        _ => refuse!("block row {row} has block column {column}, but the matrix has {width}, counted from {base}"),
    }
}
