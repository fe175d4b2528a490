//! Transposition.

use warploom::Result;
use warploom::prelude::*;

use super::coordinates::{group, rows_of_slots};
use super::grouping::Grouping;
use crate::{BlockMatrix, BlockShape, Pattern, SparseIndex};

impl<I: SparseIndex> Pattern<I> {
    /// The pattern of the transposed matrix. Its arrays are this one's in compressed columns.
    pub fn transpose(&self, stream: &Stream) -> Result<Self> {
        Ok(self.by_columns(stream)?.pattern)
    }

    fn by_columns(&self, stream: &Stream) -> Result<Grouping<I>> {
        let ([height, width], block) = (self.shape(), BlockShape::new(self.block().columns(), self.block().rows())?);
        let rows = rows_of_slots(self.row_offsets(), self.base(), self.block_count(), stream)?;
        group(([width, height], block, self.base()), [self.columns(), rows.view()], true, stream)
    }
}

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// The transposed matrix, not conjugated, with `layout` inside its blocks.
    ///
    /// With the opposite of this one's layout each block's values keep their order, so the result's arrays are this
    /// matrix in compressed block columns.
    pub fn transpose(&self, layout: Order, stream: &Stream) -> Result<Self> {
        self.pattern().by_columns(stream)?.sum(self.blocks()?.permuted([0, 2, 1])?, layout, stream)
    }
}
