//! A matrix's index arrays as C gave them, and their checks.

use std::ops::Range;

use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, BlockShape, Pattern};

use super::descriptor::Direction;
use crate::arguments::{checked, size};
use crate::memory::{addresses, adopt, adopt_apart, is_among};
use crate::status::{Result, fail};

pub fn block_shape([rows, columns]: [i32; 2]) -> Result<BlockShape> {
    let block = BlockShape::new(rows.max(0) as usize, columns.max(0) as usize);
    block.or_else(|_| fail!(InvalidSize, "there are no blocks of {rows}x{columns}"))
}

#[derive(Clone, Copy, PartialEq)]
pub struct Source {
    grid: [usize; 2],
    /// `None` where the call leaves it to the last row offset.
    count: Option<usize>,
    block: BlockShape,
    base: Base,
    /// Addresses, so that a handle can remember them.
    arrays: [usize; 2],
}

impl Source {
    pub fn new(
        [mb, nb]: [i32; 2],
        nnzb: Option<i32>,
        block: [i32; 2],
        base: Base,
        [row_ptr, col_ind]: [*const i32; 2],
    ) -> Result<Self> {
        let (grid, count) = ([size("mb", mb)?, size("nb", nb)?], nnzb.map(|nnzb| size("nnzb", nnzb)).transpose()?);
        let source =
            Self { grid, count, block: block_shape(block)?, base, arrays: [row_ptr as usize, col_ind as usize] };
        if source.has_cells() {
            checked("row_ptr", row_ptr)?;
            if count.is_some_and(|count| count > 0) {
                checked("col_ind", col_ind)?;
            }
        }
        Ok(source)
    }

    pub fn has_cells(self) -> bool {
        !self.grid.contains(&0)
    }

    pub fn shape(self) -> [usize; 2] {
        [self.grid[0] * self.block.rows(), self.grid[1] * self.block.columns()]
    }

    /// Checks the arrays' contents on the device, and waits for the verdict.
    pub unsafe fn pattern(self, stream: &Stream) -> Result<Pattern> {
        let ([rows, _], base) = (self.grid, self.base.offset() as i32);
        let [row_ptr, col_ind] = self.arrays.map(|address| address as *const i32);
        // SAFETY: the crate's contract.
        let (offsets, columns) = unsafe {
            if self.has_cells() {
                let offsets = adopt("row_ptr", row_ptr, rows + 1, stream)?;
                let last = || size("the number of blocks", offsets.at([rows])?.get(stream)?.saturating_sub(base));
                let count = self.count.map_or_else(last, Ok)?;
                (offsets, adopt("col_ind", col_ind, count, stream)?)
            } else {
                (Array::filled(rows + 1, base, stream)?, Array::zeros(0, stream)?)
            }
        };
        Ok(Pattern::new(self.shape(), self.block, self.base, offsets, columns, stream)?)
    }
}

/// The pattern with the caller's values, or with a copy of them if the call writes there.
pub unsafe fn matrix<T: Number>(
    pattern: &Pattern,
    dir: Direction,
    val: *const T,
    written: &[Range<usize>],
    stream: &Stream,
) -> Result<BlockMatrix<T>> {
    // SAFETY: the crate's contract.
    let values = unsafe { adopt_apart("val", val, pattern.value_count(), written, stream) }?;
    Ok(BlockMatrix::new(pattern.clone(), dir.into(), values)?)
}

/// Refuses outputs that lie in a pattern's arrays, which kernels trust not to change.
pub fn check_outside(pattern: &Pattern, written: &[Range<usize>], stream: &Stream) -> Result {
    for indices in [pattern.row_offsets(), pattern.columns()] {
        if is_among(&addresses(indices.as_raw(stream)?, indices.len()), written) {
            fail!(InvalidPointer, "an output overlaps the matrix's row offsets or columns");
        }
    }
    Ok(())
}

/// Copies a pattern to the caller's arrays.
pub unsafe fn write_pattern(pattern: &Pattern, offsets: *mut i32, indices: *mut i32, stream: &Stream) -> Result {
    // SAFETY: the crate's contract.
    let (mut offsets, mut indices) = unsafe {
        let offsets = adopt("the result's offsets", offsets, pattern.block_rows() + 1, stream)?;
        (offsets, adopt("the result's indices", indices, pattern.block_count(), stream)?)
    };
    offsets.copy_from(pattern.row_offsets(), stream)?;
    Ok(indices.copy_from(pattern.columns(), stream)?)
}
