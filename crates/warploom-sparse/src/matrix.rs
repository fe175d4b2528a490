//! A sparse matrix of equal rectangular blocks.

use std::fmt;

use warploom::Result;
use warploom::prelude::*;

use crate::pattern::check_packed;
use crate::{BlockShape, Format, Pattern, SparseIndex};

/// A [`Pattern`] and the values of its blocks, on one device. With 1x1 blocks it is CSR.
///
/// The values of block `k` start at `k * rows * columns`. Where a block hangs over the matrix's true shape, its values
/// are padding: no operation depends on them.
///
/// A kernel takes `&matrix` as a [`MatrixView`](crate::MatrixView).
pub struct BlockMatrix<T, I: SparseIndex = i32> {
    pattern: Pattern<I>,
    layout: Order,
    values: Array<T>,
}

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// Joins a pattern and its values, without a copy. To wrap foreign memory, adopt it with [`Array::from_raw`].
    pub fn new(pattern: Pattern<I>, layout: Order, values: Array<T>) -> Result<Self> {
        check_packed(values.view(), "values", pattern.device())?;
        let (count, needed, given) = (pattern.block_count(), pattern.value_count(), values.len());
        if given != needed {
            refuse!("{count} blocks of {} need {needed} values, but there are {given}", pattern.block());
        }
        Ok(Self { pattern, layout, values })
    }

    /// A matrix whose stored values are all zero.
    pub fn zeros(pattern: Pattern<I>, layout: Order, stream: &Stream) -> Result<Self> {
        let values = Array::zeros(pattern.value_count(), stream)?;
        Self::new(pattern, layout, values)
    }

    /// Copies host arrays to the stream's device and checks them. `shape` counts values, not blocks.
    pub fn from_slices(
        shape: [usize; 2],
        format: Format,
        row_offsets: &[I],
        columns: &[I],
        values: &[T],
        stream: &Stream,
    ) -> Result<Self> {
        let pattern = Pattern::from_slices(shape, format.block, format.base, row_offsets, columns, stream)?;
        Self::new(pattern, format.layout, Array::from_slice(values, stream)?)
    }

    /// Which blocks are stored.
    pub fn pattern(&self) -> &Pattern<I> {
        &self.pattern
    }

    /// The true rows and columns, without padding.
    pub fn shape(&self) -> [usize; 2] {
        self.pattern.shape()
    }

    /// The shape of every block.
    pub fn block(&self) -> BlockShape {
        self.pattern.block()
    }

    /// The order of the values inside a block.
    pub fn layout(&self) -> Order {
        self.layout
    }

    /// The block shape, layout and index base together.
    pub fn format(&self) -> Format {
        Format { block: self.block(), layout: self.layout, base: self.pattern.base() }
    }

    /// Where the arrays are.
    pub fn device(&self) -> &Device {
        self.pattern.device()
    }

    /// The stored values, block after block.
    pub fn values(&self) -> ArrayView<'_, T> {
        self.values.view()
    }

    /// The stored values, to write.
    pub fn values_mut(&mut self) -> ArrayViewMut<'_, T> {
        self.values.view_mut()
    }

    /// The pattern, and the values to write, for a kernel that takes both.
    pub fn parts_mut(&mut self) -> (&Pattern<I>, ArrayViewMut<'_, T>) {
        (&self.pattern, self.values.view_mut())
    }

    /// Takes the matrix apart.
    pub fn into_parts(self) -> (Pattern<I>, Array<T>) {
        (self.pattern, self.values)
    }

    /// A copy on the stream's device. On the same device it shares the pattern.
    pub fn to_device(&self, stream: &Stream) -> Result<Self> {
        Self::new(self.pattern.to_device(stream)?, self.layout, self.values.to_array(stream)?)
    }
}

impl<T: Number, I: SparseIndex> fmt::Debug for BlockMatrix<T, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "BlockMatrix<{}>({:?}, {:?})", std::any::type_name::<T>(), self.pattern, self.layout)
    }
}
