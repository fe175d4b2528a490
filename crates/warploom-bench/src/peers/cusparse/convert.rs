//! cuSPARSE's conversion between block shapes, `gebsr2gebsr`, for row-major blocks counted from zero.

use std::ptr::null_mut;

use warploom_sparse::{BlockMatrix, BlockShape, Pattern};

use super::{Cusparse, Opaque, ROW_DIRECTION};
use crate::prelude::*;

/// A conversion whose buffer and outputs are allocated, so that timing it times only cuSPARSE.
pub struct Conversion<'a> {
    cusparse: &'a Cusparse,
    source: &'a BlockMatrix<f64>,
    block: BlockShape,
    stream: &'a Stream,
    description: Opaque,
    pub buffer: Array<u8>,
    pub row_offsets: Array<i32>,
    pub columns: Array<i32>,
    pub values: Array<f64>,
}

/// A pattern's block rows, block columns and blocks, and then the sides of a block.
fn sizes(pattern: &Pattern) -> [i32; 5] {
    let block = pattern.block();
    [pattern.block_rows(), pattern.block_columns(), pattern.block_count(), block.rows(), block.columns()]
        .map(|n| n as i32)
}

impl<'a> Conversion<'a> {
    /// Converts once.
    pub fn new(
        cusparse: &'a Cusparse,
        source: &'a BlockMatrix<f64>,
        block: BlockShape,
        stream: &'a Stream,
    ) -> Result<Self> {
        let (mut description, mut bytes, pattern) = (null_mut(), 0, source.pattern());
        let [rows, columns, count, height, width] = sizes(pattern);
        let (offsets, indices) = (pattern.row_offsets().as_raw(stream)?, pattern.columns().as_raw(stream)?);
        let values = source.values().as_raw(stream)?;
        // SAFETY: these are the functions' signatures, and the arrays are a checked matrix.
        unsafe {
            call!(cusparse, cusparseCreateMatDescr(&raw mut description => *mut Opaque))?;
            call!(cusparse, cusparseDgebsr2gebsr_bufferSize(
                cusparse.handle => Opaque, ROW_DIRECTION => i32, rows => i32, columns => i32, count => i32,
                description => Opaque, values => *const f64, offsets => *const i32, indices => *const i32,
                height => i32, width => i32, block.rows() as i32 => i32, block.columns() as i32 => i32,
                &raw mut bytes => *mut i32,
            ))?;
        }
        let buffer = Array::zeros(usize::try_from(bytes)?.max(1), stream)?;
        let row_offsets = Array::zeros(block.grid(source.shape())[0] + 1, stream)?;
        let (columns, values) = (Array::zeros(0, stream)?, Array::zeros(0, stream)?);
        let mut conversion =
            Self { cusparse, source, block, stream, description, buffer, row_offsets, columns, values };
        let count = conversion.count()?;
        conversion.columns = Array::zeros(count, stream)?;
        conversion.values = Array::filled(count * block.area(), f64::NAN, stream)?;
        conversion.fill().map(|()| conversion)
    }

    /// Writes the row offsets, and waits for the number of blocks.
    pub fn count(&mut self) -> Result<usize> {
        let (pattern, stream, mut total) = (self.source.pattern(), self.stream, 0);
        let [rows, columns, count, height, width] = sizes(pattern);
        let (offsets, indices) = (pattern.row_offsets().as_raw(stream)?, pattern.columns().as_raw(stream)?);
        let (output, buffer) = (self.row_offsets.as_raw_mut(stream)?, self.buffer.as_raw_mut(stream)?);
        // SAFETY: this is the function's signature, and the arrays have the sizes that it asks for.
        unsafe {
            call!(self.cusparse, cusparseXgebsr2gebsrNnz(
                self.cusparse.handle => Opaque, ROW_DIRECTION => i32, rows => i32, columns => i32, count => i32,
                self.description => Opaque, offsets => *const i32, indices => *const i32, height => i32, width => i32,
                self.description => Opaque, output => *mut i32, self.block.rows() as i32 => i32,
                self.block.columns() as i32 => i32, &raw mut total => *mut i32, buffer => *mut u8,
            ))?;
        }
        Ok(usize::try_from(total)?)
    }

    /// Writes the columns and values. It is all that cuSPARSE repeats when only the values change.
    pub fn fill(&mut self) -> Result<()> {
        let (pattern, stream) = (self.source.pattern(), self.stream);
        let [rows, columns, count, height, width] = sizes(pattern);
        let (offsets, indices) = (pattern.row_offsets().as_raw(stream)?, pattern.columns().as_raw(stream)?);
        let (values, buffer) = (self.source.values().as_raw(stream)?, self.buffer.as_raw_mut(stream)?);
        let (to_offsets, to_indices) = (self.row_offsets.as_raw_mut(stream)?, self.columns.as_raw_mut(stream)?);
        let to_values = self.values.as_raw_mut(stream)?;
        // SAFETY: this is the function's signature, and the outputs have the size that it counted.
        unsafe {
            call!(self.cusparse, cusparseDgebsr2gebsr(
                self.cusparse.handle => Opaque, ROW_DIRECTION => i32, rows => i32, columns => i32, count => i32,
                self.description => Opaque, values => *const f64, offsets => *const i32, indices => *const i32,
                height => i32, width => i32, self.description => Opaque, to_values => *mut f64, to_offsets => *mut i32,
                to_indices => *mut i32, self.block.rows() as i32 => i32, self.block.columns() as i32 => i32,
                buffer => *mut u8,
            ))
        }
    }
}

impl Drop for Conversion<'_> {
    fn drop(&mut self) {
        // SAFETY: the description is not used again. A failure here would change nothing that was measured.
        let _ = unsafe { call!(self.cusparse, cusparseDestroyMatDescr(self.description => Opaque)) };
    }
}
