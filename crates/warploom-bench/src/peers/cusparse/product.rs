//! cuSPARSE's products: `SpMV` for CSR, after its preprocessing, and `bsrmv` for square row-major blocks.

use std::ptr::null_mut;

use warploom_sparse::{BlockMatrix, BlockShape};

use super::{Cusparse, INDEX_32, Opaque, REAL_64, ROW_DIRECTION};
use crate::prelude::*;

const NOT_TRANSPOSED: i32 = 0;
const BASE_ZERO: i32 = 0;
const DEFAULT_ALGORITHM: i32 = 0;

/// Times y = Ax as the case's peer, and returns y.
#[cfg(feature = "spmv")]
pub fn time_product(
    case: &mut Case,
    cusparse: &Cusparse,
    a: &BlockMatrix<f64>,
    x: &Array<f64>,
    stream: &Stream,
) -> Result<Array<f64>> {
    let mut result = Array::zeros(a.shape()[0], stream)?;
    let (x, y) = (x.as_raw(stream)?, result.as_raw_mut(stream)?);
    // SAFETY: the caller's `x` suits the matrix, and so does the result.
    unsafe { with_product(cusparse, a, (x, y), stream, |multiply| case.peer("cuSPARSE", multiply)) }?;
    Ok(result)
}

/// Gives `work` a call that queues y = Ax. The matrix is counted from zero and has no padding.
///
/// # Safety
///
/// `x` and `y` are vectors of the matrix's lengths on the device.
pub unsafe fn with_product(
    cusparse: &Cusparse,
    a: &BlockMatrix<f64>,
    (x, y): (*const f64, *mut f64),
    stream: &Stream,
    work: impl FnOnce(&dyn Fn() -> Result<()>) -> Result<()>,
) -> Result<()> {
    let pattern = a.pattern();
    let [rows, columns, count] = [pattern.block_rows(), pattern.block_columns(), pattern.block_count()];
    let (offsets, indices) = (pattern.row_offsets().as_raw(stream)?, pattern.columns().as_raw(stream)?);
    let values = a.values().as_raw(stream)?;
    let (one, zero, mut matrix) = (&1.0, &0.0, null_mut());
    // SAFETY: these are the functions' signatures, and the arrays are a checked matrix and vectors of its lengths.
    unsafe {
        if a.block() != BlockShape::SCALAR {
            call!(cusparse, cusparseCreateMatDescr(&raw mut matrix => *mut Opaque))?;
            work(&|| {
                call!(cusparse, cusparseDbsrmv(
                    cusparse.handle => Opaque, ROW_DIRECTION => i32, NOT_TRANSPOSED => i32, rows as i32 => i32,
                    columns as i32 => i32, count as i32 => i32, one => *const f64, matrix => Opaque,
                    values => *const f64, offsets => *const i32, indices => *const i32, a.block().rows() as i32 => i32,
                    x => *const f64, zero => *const f64, y => *mut f64,
                ))
            })?;
            call!(cusparse, cusparseDestroyMatDescr(matrix => Opaque))?;
            return Ok(());
        }
        call!(cusparse, cusparseCreateConstCsr(
            &raw mut matrix => *mut Opaque, rows as i64 => i64, columns as i64 => i64, count as i64 => i64,
            offsets => *const i32, indices => *const i32, values => *const f64, INDEX_32 => i32, INDEX_32 => i32,
            BASE_ZERO => i32, REAL_64 => i32,
        ))?;
        let [mut input, mut output] = [null_mut(); 2];
        for (vector, length, data) in [(&raw mut input, columns, x.cast_mut()), (&raw mut output, rows, y)] {
            call!(cusparse, cusparseCreateDnVec(
                vector => *mut Opaque, length as i64 => i64, data => *mut f64, REAL_64 => i32,
            ))?;
        }
        macro_rules! spmv {
            ($name:ident, $last:expr => $ty:ty) => {
                call!(cusparse, $name(
                    cusparse.handle => Opaque, NOT_TRANSPOSED => i32, one => *const f64, matrix => Opaque,
                    input => Opaque, zero => *const f64, output => Opaque, REAL_64 => i32, DEFAULT_ALGORITHM => i32,
                    $last => $ty,
                ))
            };
        }
        let mut bytes = 0;
        spmv!(cusparseSpMV_bufferSize, &raw mut bytes => *mut usize)?;
        let mut room = Array::<u8>::zeros(bytes.max(1), stream)?;
        let buffer = room.as_raw_mut(stream)?;
        spmv!(cusparseSpMV_preprocess, buffer => *mut u8)?;
        work(&|| spmv!(cusparseSpMV, buffer => *mut u8))?;
        call!(cusparse, cusparseDestroySpMat(matrix => Opaque))?;
        [input, output].into_iter().try_for_each(|vector| call!(cusparse, cusparseDestroyDnVec(vector => Opaque)))?;
    }
    Ok(())
}
