//! Keeps the blocks that hold something other than zero, of a dense matrix or a sparse one; and the way back to dense.

use warploom::Result;
use warploom::prelude::*;

use super::coordinates::rows_of_slots;
use crate::pattern::check;
use crate::{BlockMatrix, Format, MatrixView, Pattern, PatternView, SparseIndex};

/// Whether any entry of a block at `corner` is not zero. What hangs over `shape` does not count.
#[device]
#[inline(always)]
fn is_occupied<T: Number>(
    corner: [usize; 2],
    block: [usize; 2],
    shape: [usize; 2],
    entry: impl Fn(usize, usize) -> T,
) -> bool {
    let (rows, columns) = (block[0].min(shape[0] - corner[0]), block[1].min(shape[1] - corner[1]));
    (0..rows).any(|i| (0..columns).any(|j| entry(i, j) != T::ZERO))
}

#[kernel]
fn dense_block_is_occupied<T: Number>(
    #[index] [row, column]: [usize; 2],
    dense: View<T, 2>,
    block: [usize; 2],
) -> bool {
    let corner = [row * block[0], column * block[1]];
    is_occupied(corner, block, dense.shape(), |i, j| dense[[corner[0] + i, corner[1] + j]])
}

#[kernel]
fn stored_block_is_occupied<T: Number, I: SparseIndex>(
    #[index] slot: usize,
    row: &I,
    matrix: MatrixView<T, I>,
) -> bool {
    let (pattern, block) = (matrix.pattern(), matrix.block_shape());
    let corner = [pattern.without_base(*row) * block[0], pattern.column(slot) * block[1]];
    is_occupied(corner, block, matrix.shape(), |i, j| matrix.value(slot, i, j))
}

/// `kept` are rising positions in a grid of `width` columns.
#[kernel]
fn offset_in_grid<I: SparseIndex>(#[index] row: usize, offset: &mut I, kept: &[usize], width: usize, base: usize) {
    *offset = I::from_usize(kept.partition_point(|position| *position < row * width) + base);
}

#[kernel]
fn column_in_grid<I: SparseIndex>(column: &mut I, position: &usize, width: usize, base: usize) {
    *column = I::from_usize(*position % width + base);
}

#[kernel]
fn copy_from_dense<T: Number>(
    #[index] [slot, i, j]: [usize; 3],
    value: &mut T,
    kept: &[usize],
    dense: View<T, 2>,
    block: [usize; 2],
    width: usize,
) {
    let (row, column) = (kept[slot] / width * block[0] + i, kept[slot] % width * block[1] + j);
    if row < dense.shape()[0] && column < dense.shape()[1] {
        *value = dense[[row, column]];
    }
}

/// `kept` are rising slots.
#[kernel]
fn offset_among_kept<I: SparseIndex>(offset: &mut I, old: &I, kept: &[usize], base: usize) {
    *offset = I::from_usize(kept.partition_point(|slot| *slot + base < old.to_usize()) + base);
}

#[kernel]
fn copy_kept_column<I: SparseIndex>(column: &mut I, slot: &usize, old: &[I]) {
    *column = old[*slot];
}

#[kernel]
fn copy_kept_block<T: Number>(#[index] [slot, i, j]: [usize; 3], value: &mut T, kept: &[usize], old: View<T, 3>) {
    *value = old[[kept[slot], i, j]];
}

#[kernel]
fn copy_to_dense<T: Number, I: SparseIndex>(
    #[index] [slot, i, j]: [usize; 3],
    value: &T,
    dense: Scatter<T, 2>,
    rows: &[I],
    pattern: PatternView<I>,
    block: [usize; 2],
) {
    let (row, column) = (pattern.without_base(rows[slot]) * block[0] + i, pattern.column(slot) * block[1] + j);
    if row < dense.shape()[0] && column < dense.shape()[1] {
        // SAFETY: no two blocks of a pattern have the same row and column.
        unsafe { dense.write([row, column], *value) };
    }
}

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// Stores each block of `dense` that has an entry other than zero. Padding is zero.
    pub fn from_dense<'a>(dense: impl Into<ArrayView<'a, T, 2>>, format: Format, stream: &Stream) -> Result<Self> {
        let (dense, block, base) = (dense.into(), [format.block.rows(), format.block.columns()], format.base.offset());
        let (shape, [height, width]) = (dense.shape(), format.block.grid(dense.shape()));
        let mut kept = Array::<usize>::zeros(height * width, stream)?;
        let count =
            dense_block_is_occupied(dense, block).over([height, width]).select_positions(&mut kept, stream)?.get()?;
        check::sizes::<I>(shape, format.block, format.base, count)?;
        let kept = kept.slice(0..count)?;

        let (mut row_offsets, mut columns) = (Array::zeros(height + 1, stream)?, Array::zeros(count, stream)?);
        offset_in_grid::<I>(&mut row_offsets, kept, width, base).run(stream)?;
        column_in_grid::<I>(&mut columns, kept, width, base).run(stream)?;
        let pattern = Pattern::new(shape, format.block, format.base, row_offsets, columns, stream)?;
        let mut matrix = Self::zeros(pattern, format.layout, stream)?;
        copy_from_dense(matrix.blocks_mut()?, kept, dense, block, width).run(stream)?;
        Ok(matrix)
    }

    /// The matrix as a row-major array of its true shape.
    pub fn to_dense(&self, stream: &Stream) -> Result<Array<T, 2>> {
        let mut dense = Array::zeros(self.shape(), stream)?;
        let (pattern, block) = (self.pattern(), [self.block().rows(), self.block().columns()]);
        let rows = rows_of_slots(pattern.row_offsets(), pattern.base(), pattern.block_count(), stream)?;
        copy_to_dense(self.blocks()?, &mut dense, &rows, pattern, block).run(stream)?;
        Ok(dense)
    }

    /// A copy without the blocks whose entries are all zero.
    pub fn without_zero_blocks(&self, stream: &Stream) -> Result<Self> {
        let (old, base) = (self.pattern(), self.pattern().base());
        let rows = rows_of_slots(old.row_offsets(), base, old.block_count(), stream)?;
        let mut kept = Array::<usize>::zeros(old.block_count(), stream)?;
        let count = stored_block_is_occupied(&rows, self).select_positions(&mut kept, stream)?.get()?;
        let kept = kept.slice(0..count)?;

        let (mut row_offsets, mut columns) =
            (Array::zeros(old.block_rows() + 1, stream)?, Array::zeros(count, stream)?);
        offset_among_kept::<I>(&mut row_offsets, old.row_offsets(), kept, base.offset()).run(stream)?;
        copy_kept_column::<I>(&mut columns, kept, old.columns()).run(stream)?;
        let pattern = Pattern::new(self.shape(), self.block(), base, row_offsets, columns, stream)?;
        let mut matrix = Self::zeros(pattern, self.layout(), stream)?;
        copy_kept_block(matrix.blocks_mut()?, kept, self.blocks()?).run(stream)?;
        Ok(matrix)
    }
}
