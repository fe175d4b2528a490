//! The limits that keep a small file from costing much time or memory.

use crate::Result;
use crate::error::fail;

/// The most rows, or columns, that a matrix can have.
pub const MAX_DIMENSION: usize = u32::MAX as usize;

/// The rows, or columns, that any file may declare.
pub const FREE_DIMENSION: u64 = 1 << 24;

/// The rows, or columns, that each stored value adds to [`FREE_DIMENSION`].
pub const DIMENSION_PER_VALUE: u64 = 16;

/// The bytes that any compressed file may unpack to.
pub const FREE_UNPACKED_BYTES: u64 = 128 << 20;

/// The bytes that each compressed byte adds to [`FREE_UNPACKED_BYTES`].
pub const UNPACKED_BYTES_PER_BYTE: u64 = 200;

/// The longest line of a Matrix Market file, in bytes.
pub const MAX_LINE_BYTES: usize = 256 << 10;

/// Checks that every row and column has a 32-bit index.
pub(crate) fn indexable(shape: [u64; 2]) -> Result<[usize; 2]> {
    let [rows, columns] = shape;
    if rows.max(columns) > MAX_DIMENSION as u64 {
        fail!("the shape {rows} x {columns} is past the limit of {MAX_DIMENSION} rows or columns");
    }
    Ok(shape.map(|extent| extent as usize))
}

/// Checks the shape that a file declares. Whoever uses the matrix allocates by row, so values must pay for rows.
pub(crate) fn declared_shape(shape: [u64; 2], value_count: u64) -> Result<[usize; 2]> {
    let [rows, columns] = indexable(shape)?;
    let limit = FREE_DIMENSION.saturating_add(value_count.saturating_mul(DIMENSION_PER_VALUE));
    if rows.max(columns) as u64 > limit {
        fail!(
            "the shape {rows} x {columns} is past the limit of {limit} rows or columns for a file with an entry count \
             of {value_count}; remove the empty rows and columns"
        );
    }
    Ok([rows, columns])
}

/// The most that `packed_bytes` of compressed data may unpack to.
pub(crate) fn unpacked_bytes(packed_bytes: u64) -> u64 {
    FREE_UNPACKED_BYTES.saturating_add(packed_bytes.saturating_mul(UNPACKED_BYTES_PER_BYTE))
}
