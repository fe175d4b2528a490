//! The forms that callers compute with: compressed rows, dense columns and vectors, with symmetry expanded.

use std::ops::Range;

use super::compress::{self, overflow};
use super::values::{Number, with_numbers, zeros};
use super::{Matrix, Structure, Symmetry, Value, Values};
use crate::Result;
use crate::error::fail;

/// A whole matrix as compressed rows of blocks, each row's columns rising with no repeats. CSR has 1 x 1 blocks.
#[derive(Clone, Debug, PartialEq)]
pub struct Compressed<T> {
    /// The numbers of rows and columns, without padding.
    pub shape: [usize; 2],
    /// The rows and columns of a block.
    pub block_shape: [usize; 2],
    /// Where each block row starts in `columns`, and lastly how many blocks there are.
    pub row_offsets: Vec<usize>,
    /// The block column of each block, from 0.
    pub columns: Vec<u32>,
    /// The blocks' values, each block row by row. Padding is zero.
    pub values: Vec<T>,
}

impl Matrix {
    /// The whole matrix as CSR: symmetry expanded, columns sorted, and repeats summed in their stored order.
    ///
    /// A sparse matrix keeps its explicit zeros; a dense one drops its zeros.
    pub fn to_csr<T: Value>(&self) -> Result<Compressed<T>> {
        let (row_offsets, columns, values) = self.csr_arrays()?;
        Ok(Compressed { shape: self.shape, block_shape: [1, 1], row_offsets, columns, values: values.into_vec()? })
    }

    /// The whole matrix in the blocks that it is stored in, or else as [`Self::to_csr`] gives it.
    pub fn to_blocks<T: Value>(&self) -> Result<Compressed<T>> {
        let Structure::Compressed { block_shape, row_offsets, columns } = &self.structure else { return self.to_csr() };
        Ok(Compressed {
            shape: self.shape,
            block_shape: block_shape.unwrap_or([1, 1]),
            row_offsets: row_offsets.clone(),
            columns: columns.clone(),
            values: self.values.clone().into_vec()?,
        })
    }

    /// All the values of a matrix of one column or one row, whether it is stored dense or sparse.
    pub fn to_vector<T: Value>(&self) -> Result<Vec<T>> {
        let [rows, columns] = self.shape;
        if rows != 1 && columns != 1 {
            fail!("a vector has one column or one row, but the shape is {rows} x {columns}");
        }
        self.dense_values()?.into_vec()
    }

    /// The same matrix with both triangles stored.
    pub fn into_general(self) -> Result<Self> {
        if self.symmetry == Symmetry::General {
            return Ok(self);
        }
        let (structure, values) = match self.structure {
            Structure::Dense => (Structure::Dense, self.dense_values()?),
            _ => with_numbers!(&self.values, numbers => {
                let (mut rows, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
                self.for_each_entry(numbers, 0..self.shape[0], |row, column, value| {
                    rows.push(row as u32);
                    columns.push(column as u32);
                    values.push(value);
                });
                (Structure::Coordinates { rows, columns }, values.into())
            }),
        };
        Ok(Self::unchecked(self.shape, Symmetry::General, structure, values).narrowed_to(self.field(), self.precision))
    }

    /// The row offsets, columns and values of [`Self::to_csr`].
    pub(crate) fn csr_arrays(&self) -> Result<(Vec<usize>, Vec<u32>, Values)> {
        if let Structure::Compressed { block_shape: None | Some([1, 1]), row_offsets, columns } = &self.structure {
            return Ok((row_offsets.clone(), columns.clone(), self.values.clone()));
        }
        with_numbers!(&self.values, numbers => {
            let (row_offsets, columns, values) = compress::by_row(self, numbers)?;
            Ok((row_offsets, columns, values.into()))
        })
    }

    /// Every value of the matrix, column by column.
    pub(crate) fn dense_values(&self) -> Result<Values> {
        with_numbers!(&self.values, numbers => self.dense_numbers(numbers).map(Values::from))
    }

    fn dense_numbers<T: Number>(&self, numbers: &[T]) -> Result<Vec<T>> {
        let [rows, columns] = self.shape;
        let mut dense = zeros::<T>(rows.saturating_mul(columns))?;
        let mut result = Ok(());
        self.for_each_entry(numbers, 0..rows, |row, column, value| {
            let place = &mut dense[column * rows + row];
            // Adding to the initial zero would lose the sign of a negative zero.
            match if place.is_zero() { Some(value) } else { place.plus(value) } {
                Some(sum) => *place = sum,
                None => result = Err(overflow(row, column)),
            }
        });
        result.map(|()| dense)
    }

    /// Calls `visit(row, column, value)` for the entries in `rows`: mirrored ones too, but no padding.
    pub(super) fn for_each_entry<T: Number>(
        &self,
        numbers: &[T],
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, T),
    ) {
        let (shape, symmetry) = (self.shape, self.symmetry);
        self.structure.for_each_place(
            shape,
            symmetry,
            0..numbers.len(),
            #[inline(always)]
            move |index, row, column| {
                if rows.contains(&row) && column < shape[1] {
                    visit(row, column, numbers[index]);
                }
                if symmetry != Symmetry::General && row != column && rows.contains(&column) {
                    visit(column, row, symmetry.mirror(numbers[index]));
                }
            },
        );
    }
}
