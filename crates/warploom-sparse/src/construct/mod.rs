//! Ways to make a matrix other than from compressed rows that are already in order.

mod coordinates;
mod grouping;
mod nonzero;
mod transpose;

use warploom::Result;
use warploom::prelude::*;

use crate::{BlockMatrix, BlockShape, SparseIndex};

/// The shape and strides under which `count` blocks of values are indexed by `[slot, row, column]`.
fn block_axes(count: usize, block: BlockShape, layout: Order) -> ([usize; 3], [isize; 3]) {
    let [down, across] = block.strides(layout);
    ([count, block.rows(), block.columns()], [block.area(), down, across].map(|stride| stride as isize))
}

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// The stored values by `[slot, row, column]`, whatever the layout.
    pub fn blocks(&self) -> Result<ArrayView<'_, T, 3>> {
        let (shape, strides) = block_axes(self.pattern().block_count(), self.block(), self.layout());
        self.values().strided(0, shape, strides)
    }

    /// As [`blocks`](Self::blocks), to write. A kernel that takes it as `Atomics<T, 3>` can add into any block.
    pub fn blocks_mut(&mut self) -> Result<ArrayViewMut<'_, T, 3>> {
        let (shape, strides) = block_axes(self.pattern().block_count(), self.block(), self.layout());
        self.values_mut().strided(0, shape, strides)
    }
}
