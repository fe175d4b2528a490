//! A pattern and a block matrix as one kernel argument each.

// The lint takes the unnamed lifetime in `fn(PatternView<I>)` for a bound that the trait lacks.
#![allow(refining_impl_trait)]

use std::ops::Range;

use warploom::prelude::*;

use crate::{BlockMatrix, Pattern, SparseIndex};

/// A [`Pattern`] as a kernel reads it. The caller passes `&pattern`.
///
/// A *slot* is the position of a stored block. Slots, rows and columns count from zero, whatever the index base.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
pub struct PatternView<'a, I> {
    row_offsets: &'a [I],
    columns: &'a [I],
    base: I,
}

impl<I: SparseIndex> Arg<fn(PatternView<I>)> for &Pattern<I> {
    fn binding(self) -> impl Binding<fn(PatternView<I>)> {
        let base = I::from_usize(self.base().offset());
        let fields = PatternViewArgs { row_offsets: self.row_offsets(), columns: self.columns(), base };
        Arg::<fn(PatternView<I>)>::binding(fields)
    }
}

#[device]
impl<I: SparseIndex> PatternView<'_, I> {
    /// The number of rows of blocks.
    #[inline(always)]
    pub fn block_rows(&self) -> usize {
        self.row_offsets.len() - 1
    }

    /// The number of stored blocks.
    #[inline(always)]
    pub fn block_count(&self) -> usize {
        self.columns.len()
    }

    /// The row offsets as they are stored, with the index base.
    #[inline(always)]
    pub fn stored_offsets(&self) -> &[I] {
        self.row_offsets
    }

    /// The block columns as they are stored, with the index base.
    #[inline(always)]
    pub fn stored_columns(&self) -> &[I] {
        self.columns
    }

    /// The index base.
    #[inline(always)]
    pub fn base(&self) -> I {
        self.base
    }

    /// Takes the index base off a stored offset or column.
    #[inline(always)]
    pub fn without_base(&self, stored: I) -> usize {
        (stored - self.base).cast_unsigned().to_usize()
    }

    /// The first slot of a block row; for the row after the last, the number of blocks.
    #[inline(always)]
    #[track_caller]
    pub fn start(&self, block_row: usize) -> usize {
        self.without_base(self.row_offsets[block_row])
    }

    /// The slots of a block row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, block_row: usize) -> Range<usize> {
        self.start(block_row)..self.start(block_row + 1)
    }

    /// The block column of a slot.
    #[inline(always)]
    #[track_caller]
    pub fn column(&self, slot: usize) -> usize {
        self.without_base(self.columns[slot])
    }

    /// As [`start`](Self::start), without a bounds check.
    ///
    /// # Safety
    ///
    /// `block_row` is at most the number of block rows.
    #[inline(always)]
    pub unsafe fn start_unchecked(&self, block_row: usize) -> usize {
        // SAFETY: the caller's promise.
        self.without_base(unsafe { *self.row_offsets.get_unchecked(block_row) })
    }

    /// As [`column`](Self::column), without a bounds check.
    ///
    /// # Safety
    ///
    /// `slot` is less than the number of blocks, as every slot of a row is.
    #[inline(always)]
    pub unsafe fn column_unchecked(&self, slot: usize) -> usize {
        // SAFETY: the caller's promise.
        self.without_base(unsafe { *self.columns.get_unchecked(slot) })
    }

    /// The slot of a block, if it is stored. It is a binary search of the row.
    #[inline(always)]
    #[track_caller]
    pub fn find(&self, block_row: usize, block_column: usize) -> Option<usize> {
        let slots = self.row(block_row);
        let row = &self.columns[slots.start..slots.end];
        let slot = slots.start + row.partition_point(|stored| self.without_base(*stored) < block_column);
        (slot < slots.end && self.column(slot) == block_column).then_some(slot)
    }
}

/// A [`BlockMatrix`] as a kernel reads it. The caller passes `&matrix`.
///
/// A GPU bakes in the block shape and layout, so loops over a block unroll.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
pub struct MatrixView<'a, T, I: SparseIndex> {
    pattern: PatternView<'a, I>,
    values: &'a [T],
    shape: [usize; 2],
    /// A block's rows and columns, and then its strides.
    #[constant]
    block: [u32; 4],
}

impl<T: Number, I: SparseIndex> Arg<fn(MatrixView<T, I>)> for &BlockMatrix<T, I> {
    fn binding(self) -> impl Binding<fn(MatrixView<T, I>)> {
        let [down, across] = self.block().strides(self.layout());
        let block = [self.block().rows(), self.block().columns(), down, across].map(|size| size as u32);
        let fields = MatrixViewArgs { pattern: self.pattern(), values: self.values(), shape: self.shape(), block };
        Arg::<fn(MatrixView<T, I>)>::binding(fields)
    }
}

#[device]
impl<'a, T: Number, I: SparseIndex> MatrixView<'a, T, I> {
    /// Which blocks are stored.
    #[inline(always)]
    pub fn pattern(&self) -> PatternView<'a, I> {
        self.pattern
    }

    /// The true rows and columns, without padding.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The rows and columns of a block.
    #[inline(always)]
    pub fn block_shape(&self) -> [usize; 2] {
        [self.block[0] as usize, self.block[1] as usize]
    }

    /// The distance between a block's neighbouring rows, and between its neighbouring columns.
    #[inline(always)]
    pub fn strides(&self) -> [usize; 2] {
        [self.block[2] as usize, self.block[3] as usize]
    }

    /// All stored values, block after block.
    #[inline(always)]
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// The values of the block in a slot.
    #[inline(always)]
    #[track_caller]
    pub fn block(&self, slot: usize) -> &'a [T] {
        let ([rows, columns], count) = (self.block_shape(), self.pattern.block_count());
        assert!(slot < count, "there is no slot {slot} in a matrix of {count} blocks");
        // SAFETY: a matrix has a whole block of values for each slot.
        unsafe { std::slice::from_raw_parts(self.values.as_ptr().add(slot * rows * columns), rows * columns) }
    }

    /// The value in row `i` and column `j` of the block in a slot.
    #[inline(always)]
    #[track_caller]
    pub fn value(&self, slot: usize, i: usize, j: usize) -> T {
        let ([rows, columns], [down, across]) = (self.block_shape(), self.strides());
        assert!((i < rows) & (j < columns), "there is no entry [{i}, {j}] in a block of {rows}x{columns}");
        self.block(slot)[i * down + j * across]
    }

    /// The entry in a row and column of the matrix: zero unless it is stored.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, row: usize, column: usize) -> T {
        let ([height, width], [rows, columns]) = (self.shape, self.block_shape());
        assert!((row < height) & (column < width), "there is no entry [{row}, {column}] in {height} x {width}");
        match self.pattern.find(row / rows, column / columns) {
            Some(slot) => self.value(slot, row % rows, column % columns),
            None => T::ZERO,
        }
    }
}
