//! Block matrices on the host, and a serial re-blocking that goes through their entries one by one.

use std::collections::BTreeMap;

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, BlockShape, Format, SparseIndex};
use warploom_testkit::Random;

/// A block matrix's arrays. Indices include the base.
#[derive(Clone, Debug, PartialEq)]
pub struct Host<T> {
    pub shape: [usize; 2],
    pub format: Format,
    pub row_offsets: Vec<usize>,
    pub columns: Vec<usize>,
    pub values: Vec<T>,
}

/// Blocks of this size, with a random layout and base.
pub fn random_format(rows: usize, columns: usize, random: &mut Random) -> Format {
    Format {
        block: BlockShape::new(rows, columns).unwrap(),
        layout: [Order::RowMajor, Order::ColumnMajor][random.below(2)],
        base: [Base::Zero, Base::One][random.below(2)],
    }
}

impl<T: Number> Host<T> {
    /// Rows that are empty, sparse or full. `value` is given each position, so padding is not zero.
    pub fn random(shape: [usize; 2], format: Format, random: &mut Random, value: impl Fn(usize) -> T) -> Self {
        let ([block_rows, block_columns], base) = (format.block.grid(shape), format.base.offset());
        let (mut row_offsets, mut columns) = (vec![base], Vec::new());
        for _ in 0..block_rows {
            let density = [0.0, 0.05, 0.05, 0.2, 0.5, 1.0][random.below(6)];
            columns.extend((base..base + block_columns).filter(|_| random.unit() < density));
            row_offsets.push(columns.len() + base);
        }
        let values = (0..columns.len() * format.block.area()).map(value).collect();
        Self { shape, format, row_offsets, columns, values }
    }

    pub fn upload<I: SparseIndex>(&self, stream: &Stream) -> Result<BlockMatrix<T, I>> {
        let narrow = |indices: &[usize]| indices.iter().map(|&index| I::from_usize(index)).collect::<Vec<_>>();
        let (row_offsets, columns) = (narrow(&self.row_offsets), narrow(&self.columns));
        BlockMatrix::from_slices(self.shape, self.format, &row_offsets, &columns, &self.values, stream)
    }

    pub fn download<I: SparseIndex>(matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        let widen = |indices: Vec<I>| indices.into_iter().map(I::to_usize).collect();
        Ok(Self {
            shape: matrix.shape(),
            format: matrix.format(),
            row_offsets: widen(matrix.pattern().row_offsets().to_vec(stream)?),
            columns: widen(matrix.pattern().columns().to_vec(stream)?),
            values: matrix.values().to_vec(stream)?,
        })
    }

    /// The row, column and value of each stored entry inside the true shape.
    pub fn entries(&self) -> Vec<(usize, usize, T)> {
        let (block, base) = (self.format.block, self.format.base.offset());
        let mut entries = Vec::new();
        for (block_row, bounds) in self.row_offsets.windows(2).enumerate() {
            for position in (bounds[0] - base) * block.area()..(bounds[1] - base) * block.area() {
                let (slot, within) = (position / block.area(), position % block.area());
                let (i, j) = match self.format.layout {
                    Order::RowMajor => (within / block.columns(), within % block.columns()),
                    Order::ColumnMajor => (within % block.rows(), within / block.rows()),
                };
                let (row, column) = (block_row * block.rows() + i, (self.columns[slot] - base) * block.columns() + j);
                if row < self.shape[0] && column < self.shape[1] {
                    entries.push((row, column, self.values[position]));
                }
            }
        }
        entries
    }

    /// Every block of the new grid that holds an entry, as a small dense matrix.
    pub fn reblocked(&self, format: Format) -> Self {
        let (rows, columns, base) = (format.block.rows(), format.block.columns(), format.base.offset());
        let mut blocks = BTreeMap::new();
        for (row, column, value) in self.entries() {
            let block = blocks.entry((row / rows, column / columns)).or_insert_with(|| vec![T::ZERO; rows * columns]);
            let (i, j) = (row % rows, column % columns);
            block[if format.layout == Order::RowMajor { i * columns + j } else { j * rows + i }] = value;
        }
        let places: Vec<_> = blocks.keys().copied().collect();
        let start = |row| places.partition_point(|place| place.0 < row) + base;
        Self {
            shape: self.shape,
            format,
            row_offsets: (0..=self.shape[0].div_ceil(rows)).map(start).collect(),
            columns: places.iter().map(|place| place.1 + base).collect(),
            values: blocks.into_values().flatten().collect(),
        }
    }
}
