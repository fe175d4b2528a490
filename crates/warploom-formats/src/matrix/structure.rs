//! Where a matrix's stored values lie, and the checks that make that safe to rely on.

use std::ops::Range;

use crate::error::fail;
use crate::{Result, Symmetry};

/// Where each stored value lies in its matrix. Indices count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Structure {
    /// Every value, column by column.
    Dense,
    /// A row and a column for each value, in any order. Values at the same place add up.
    Coordinates {
        /// The row of each value.
        rows: Vec<u32>,
        /// The column of each value.
        columns: Vec<u32>,
    },
    /// Compressed rows of single values (CSR), or of blocks whose values go row by row (BSR).
    ///
    /// Blocks may overhang the matrix's last row and column; the values out there are padding.
    Compressed {
        /// The rows and columns of a block; `None` for CSR.
        block_shape: Option<[usize; 2]>,
        /// Where each block row starts in `columns`, and lastly how many blocks there are.
        row_offsets: Vec<usize>,
        /// The block column of each block.
        columns: Vec<u32>,
    },
}

impl Structure {
    /// Checks that this places exactly `value_count` values, all in the stored part of a matrix of `shape`.
    pub(super) fn check(&self, shape: [usize; 2], symmetry: Symmetry, value_count: usize) -> Result<()> {
        let needed = match self {
            Self::Dense => symmetry.dense_count(shape).into(),
            Self::Coordinates { rows, columns } => {
                if rows.len() != columns.len() {
                    fail!("there are {} row indices but {} column indices", rows.len(), columns.len());
                }
                check_indices(rows, shape[0], "row")?;
                check_indices(columns, shape[1], "column")?;
                rows.len() as u128
            }
            Self::Compressed { block_shape, row_offsets, columns } => {
                if symmetry != Symmetry::General {
                    fail!("compressed rows store the whole matrix, so they cannot be marked {symmetry}");
                }
                let [height, width] = block_shape.unwrap_or([1, 1]);
                if height == 0 || width == 0 {
                    fail!("the block shape is {height} x {width}, but a block needs at least one row and one column");
                }
                let [row, column] =
                    if block_shape.is_some() { ["block row", "block column"] } else { ["row", "column"] };
                check_offsets(row_offsets, shape[0].div_ceil(height), columns.len(), row)?;
                check_indices(columns, shape[1].div_ceil(width), column)?;
                crate::limits::indexable([height as u64, width as u64]).map_err(|error| error.within("a block"))?;
                columns.len() as u128 * height as u128 * width as u128
            }
        };
        if needed != value_count as u128 {
            fail!("the matrix has places for {needed} values, but there are {value_count}");
        }
        Ok(())
    }

    /// Calls `visit(index, row, column)` for the values whose index is in `range`, padding included.
    ///
    /// For a dense triangle, this takes a step for each column before the range.
    #[inline(always)]
    pub(crate) fn for_each_place(
        &self,
        shape: [usize; 2],
        symmetry: Symmetry,
        range: Range<usize>,
        mut visit: impl FnMut(usize, usize, usize),
    ) {
        if range.is_empty() {
            return;
        }
        match self {
            Self::Dense => {
                let mut column = if symmetry == Symmetry::General { range.start / shape[0] } else { 0 };
                let mut start = column * shape[0];
                while start < range.end {
                    let rows = symmetry.stored_rows(shape[0], column);
                    for index in start.max(range.start)..range.end.min(start + rows.len()) {
                        visit(index, rows.start + index - start, column);
                    }
                    start += rows.len();
                    column += 1;
                }
            }
            Self::Coordinates { rows, columns } => {
                for ((&row, &column), index) in rows[range.clone()].iter().zip(&columns[range.clone()]).zip(range) {
                    visit(index, row as usize, column as usize);
                }
            }
            Self::Compressed { block_shape, row_offsets, columns } => {
                let [height, width] = block_shape.unwrap_or([1, 1]);
                let (mut block, inside) = (range.start / (height * width), range.start % (height * width));
                let (mut down, mut across) = (inside / width, inside % width);
                let mut block_row = row_offsets.partition_point(|&offset| offset <= block) - 1;
                for index in range {
                    while row_offsets[block_row + 1] <= block {
                        block_row += 1;
                    }
                    visit(index, block_row * height + down, columns[block] as usize * width + across);
                    across += 1;
                    if across == width {
                        (down, across) = (down + 1, 0);
                    }
                    if down == height {
                        (block, down) = (block + 1, 0);
                    }
                }
            }
        }
    }
}

fn check_indices(indices: &[u32], extent: usize, noun: &str) -> Result<()> {
    match indices.iter().position(|&index| index as usize >= extent) {
        Some(at) => {
            fail!("{noun} index {} of entry {at} is out of range: the matrix has {extent} {noun}s", indices[at])
        }
        None => Ok(()),
    }
}

/// Checks that `offsets` cut `total` entries into `extent` runs, each called a `noun`.
pub(crate) fn check_offsets(offsets: &[usize], extent: usize, total: usize, noun: &str) -> Result<()> {
    if offsets.len() != extent + 1 {
        fail!("{extent} {noun}s need {} offsets, but there are {}", extent + 1, offsets.len());
    }
    if offsets[0] != 0 {
        fail!("the {noun} offsets must start at 0, not {}", offsets[0]);
    }
    if let Some(at) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
        fail!("the {noun} offsets fall from {} to {} at {noun} {at}", offsets[at], offsets[at + 1]);
    }
    if offsets[extent] != total {
        fail!("the {noun} offsets end at {}, but the number of indices is {total}", offsets[extent]);
    }
    Ok(())
}
