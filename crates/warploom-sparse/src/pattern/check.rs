//! The checks that make a pattern: kernels find the first flaw, and the host reads just enough to describe it.

use warploom::Result;
use warploom::prelude::*;

use super::Pattern;
use crate::index::check_fits;
use crate::{Base, BlockShape, SparseIndex};

/// The most rows or columns of a matrix, which leaves room for padding in 64-bit arithmetic.
const LONGEST_SIDE: usize = 1 << 62;
/// What the kernels report for a position that is in order.
const SOUND: usize = usize::MAX;

/// Refuses a matrix that `I` cannot index, or whose values could not be counted.
pub(crate) fn sizes<I: SparseIndex>(shape: [usize; 2], block: BlockShape, base: Base, count: usize) -> Result<()> {
    if shape.iter().any(|&side| side > LONGEST_SIDE) {
        refuse!("the matrix is {} x {}, but no side can be over 2^62", shape[0], shape[1]);
    }
    let block_columns = block.grid(shape)[1];
    check_fits::<I>((block_columns + base.offset()).saturating_sub(1), block_columns, "block columns")?;
    // Searches use the number after a column, as an unsigned one.
    check_fits::<I::Unsigned>(block_columns + base.offset(), block_columns, "block columns")?;
    check_fits::<I>(count.saturating_add(base.offset()), count, "blocks")?;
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

#[kernel]
fn find_bad_offset<I: SparseIndex>(#[index] row: usize, offsets: &[I], first: I, last: I) -> usize {
    let offset = offsets[row];
    let follows = if row == 0 { offset == first } else { offset >= offsets[row - 1] };
    if follows && (row + 1 < offsets.len() || offset == last) { SOUND } else { row }
}

/// Only a row's first column may fail to rise, so only those need a search in the offsets.
#[kernel]
fn find_bad_column<I: SparseIndex>(#[index] slot: usize, offsets: &[I], columns: &[I], base: I, width: usize) -> usize {
    let column = columns[slot];
    if column < base || (column - base).to_usize() >= width {
        return slot;
    }
    if slot == 0 || columns[slot - 1] < column {
        return SOUND;
    }
    let offset = I::from_usize(slot) + base;
    if offsets[offsets.partition_point(|start| *start < offset)] == offset { SOUND } else { slot }
}

/// Refuses row offsets unless they go from the base to `count` blocks without falling.
pub(crate) fn offsets<I: SparseIndex>(offsets: ArrayView<I>, base: Base, count: usize, stream: &Stream) -> Result<()> {
    let (first, last) = (I::from_usize(base.offset()), I::from_usize(count + base.offset()));
    match find_bad_offset(offsets, first, last).over(offsets.len()).reduce(Min, stream)?.get()? {
        SOUND => Ok(()),
        row => refuse_offset(read_pair(offsets, row, stream)?, row, base.offset(), count),
    }
}

/// Refuses a pattern whose offsets or columns are out of order or out of range.
pub(super) fn contents<I: SparseIndex>(pattern: &Pattern<I>, stream: &Stream) -> Result<()> {
    offsets(pattern.row_offsets(), pattern.base(), pattern.block_count(), stream)?;
    let (offsets, columns, count) = (pattern.row_offsets(), pattern.columns(), pattern.block_count());
    let base = I::from_usize(pattern.base().offset());
    let slot =
        find_bad_column(offsets, columns, base, pattern.block_columns()).over(count).reduce(Min, stream)?.get()?;
    if slot != SOUND {
        return refuse_column(pattern, slot, stream);
    }
    Ok(())
}

/// The element at `position`, and the one before it if there is one.
fn read_pair<I: SparseIndex>(array: ArrayView<I>, position: usize, stream: &Stream) -> Result<(Option<I>, I)> {
    let read = array.slice(position.saturating_sub(1)..position + 1)?.to_vec(stream)?;
    Ok(((position > 0).then(|| read[0]), read[read.len() - 1]))
}

fn refuse_offset<I: SparseIndex>(pair: (Option<I>, I), position: usize, base: usize, count: usize) -> Result<()> {
    match pair {
        (None, first) if first != I::from_usize(base) => {
            refuse!("the row offsets start at {first}, but the index base is {base}")
        }
        (Some(start), end) if end < start => {
            refuse!("the row offsets fall from {start} to {end} at block row {}", position - 1 + base)
        }
        (_, end) => {
            let counted = end.to_usize() - base;
            refuse!("the row offsets count {counted} blocks, but there are {count} block columns")
        }
    }
}

fn refuse_column<I: SparseIndex>(pattern: &Pattern<I>, slot: usize, stream: &Stream) -> Result<()> {
    let (base, width) = (pattern.base().offset(), pattern.block_columns());
    let offsets = pattern.row_offsets().to_vec(stream)?;
    let row = offsets.partition_point(|start| start.to_usize() <= slot + base) - 1 + base;
    let (before, column) = read_pair(pattern.columns(), slot, stream)?;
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
