//! Conversion from and to the host matrices that `warploom-formats` reads and writes.

use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_formats::{Compressed, Matrix, Structure, Value};

use crate::index::check_fits;
use crate::{BlockMatrix, BlockShape, Format, SparseIndex};

fn refusal(error: warploom_formats::Error) -> Error {
    Error::invalid(error.to_string())
}

impl<T: Number + Value, I: SparseIndex> BlockMatrix<T, I> {
    /// A file's matrix on the stream's device, with its symmetry expanded and its entries sorted and summed.
    ///
    /// It has the blocks of an `.npz` file in BSR form; otherwise it is CSR.
    pub fn from_file_matrix(matrix: &Matrix, stream: &Stream) -> Result<Self> {
        Self::from_compressed(matrix.to_blocks().map_err(refusal)?, stream)
    }

    /// Compressed rows on the stream's device.
    pub fn from_compressed(matrix: Compressed<T>, stream: &Stream) -> Result<Self> {
        let Compressed { shape, block_shape: [rows, columns], .. } = matrix;
        let widest = matrix.row_offsets.iter().copied().max().unwrap_or(0);
        check_fits::<I>(widest, widest, "blocks")?;
        let row_offsets: Vec<I> = matrix.row_offsets.into_iter().map(I::from_usize).collect();
        let indices: Vec<I> = matrix.columns.into_iter().map(|column| I::from_u64(column.into())).collect();
        Self::from_slices(shape, Format::blocks(rows, columns)?, &row_offsets, &indices, &matrix.values, stream)
    }

    /// The matrix on the host, ready to be written: CSR if its blocks are 1x1, otherwise BSR with its true shape.
    pub fn to_file_matrix(&self, stream: &Stream) -> Result<Matrix> {
        let (pattern, block) = (self.pattern(), self.block());
        let base = pattern.base().offset();
        let row_offsets = pattern.row_offsets().to_vec(stream)?.into_iter().map(|at| at.to_usize() - base).collect();
        let narrow = |column: I| u32::try_from(column.to_usize() - base);
        let Ok(columns) = pattern.columns().to_vec(stream)?.into_iter().map(narrow).collect() else {
            refuse!("{} block columns are too many for a file", pattern.block_columns());
        };
        let values = self.blocks()?.to_vec(stream)?;
        let block_shape = (block != BlockShape::SCALAR).then(|| [block.rows(), block.columns()]);
        Matrix::new(self.shape(), Structure::Compressed { block_shape, row_offsets, columns }, values).map_err(refusal)
    }
}
