//! The conversion's siblings: from and to CSR, and to compressed block columns.

use std::ffi::c_void;

use warploom::prelude::*;

use super::convert::{Counted, convert, count, format};
use super::descriptor::{Action, Direction, IndexBase, MatDescr};
use super::source::{Source, block_shape, matrix, write_pattern};
use crate::arguments::store;
use crate::handle::Handle;
use crate::memory::adopt;
use crate::status::Result;

/// As gebsr2gebsr_buffer_size, for a source in CSR.
#[cfg_attr(false, export(scsr2gebsr_buffer_size<f32>, dcsr2gebsr_buffer_size<f64>))]
#[cfg_attr(false, export(ccsr2gebsr_buffer_size<c32>, zcsr2gebsr_buffer_size<c64>))]
pub unsafe fn csr2gebsr_buffer_size<T>(
    _handle: &Handle,
    _dir: Direction,
    m: i32,
    n: i32,
    csr_descr: &MatDescr,
    _csr_val: *const T,
    csr_row_ptr: *const i32,
    csr_col_ind: *const i32,
    row_block_dim: i32,
    col_block_dim: i32,
    buffer_size: *mut usize,
) -> Result {
    block_shape([row_block_dim, col_block_dim])?;
    Source::new([m, n], None, [1, 1], csr_descr.usable_base()?, [csr_row_ptr, csr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { store("buffer_size", buffer_size, 0) }
}

/// As gebsr2gebsr_nnz, for a source in CSR.
#[cfg_attr(false, export)]
pub unsafe fn csr2gebsr_nnz(
    handle: &Handle,
    dir: Direction,
    m: i32,
    n: i32,
    csr_descr: &MatDescr,
    csr_row_ptr: *const i32,
    csr_col_ind: *const i32,
    bsr_descr: &MatDescr,
    bsr_row_ptr: *mut i32,
    row_block_dim: i32,
    col_block_dim: i32,
    bsr_nnz: *mut i32,
    _buffer: *mut c_void,
) -> Result {
    let format = format(dir, bsr_descr, [row_block_dim, col_block_dim])?;
    let source = Source::new([m, n], None, [1, 1], csr_descr.usable_base()?, [csr_row_ptr, csr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { count(handle, (source, format), bsr_row_ptr, bsr_nnz) }
}

/// As gebsr2gebsr, for a source in CSR.
#[cfg_attr(false, export(scsr2gebsr<f32>, dcsr2gebsr<f64>, ccsr2gebsr<c32>, zcsr2gebsr<c64>))]
pub unsafe fn csr2gebsr<T: Number>(
    handle: &Handle,
    dir: Direction,
    m: i32,
    n: i32,
    csr_descr: &MatDescr,
    csr_val: *const T,
    csr_row_ptr: *const i32,
    csr_col_ind: *const i32,
    bsr_descr: &MatDescr,
    bsr_val: *mut T,
    bsr_row_ptr: *mut i32,
    bsr_col_ind: *mut i32,
    row_block_dim: i32,
    col_block_dim: i32,
    _buffer: *mut c_void,
) -> Result {
    let format = format(dir, bsr_descr, [row_block_dim, col_block_dim])?;
    let source = Source::new([m, n], None, [1, 1], csr_descr.usable_base()?, [csr_row_ptr, csr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { convert(handle, dir, (source, format), csr_val, (bsr_val, bsr_row_ptr, bsr_col_ind)) }
}

/// As csr2gebsr_nnz, for square blocks.
#[cfg_attr(false, export)]
pub unsafe fn csr2bsr_nnz(
    handle: &Handle,
    dir: Direction,
    m: i32,
    n: i32,
    csr_descr: &MatDescr,
    csr_row_ptr: *const i32,
    csr_col_ind: *const i32,
    block_dim: i32,
    bsr_descr: &MatDescr,
    bsr_row_ptr: *mut i32,
    bsr_nnz: *mut i32,
) -> Result {
    let format = format(dir, bsr_descr, [block_dim; 2])?;
    let source = Source::new([m, n], None, [1, 1], csr_descr.usable_base()?, [csr_row_ptr, csr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { count(handle, (source, format), bsr_row_ptr, bsr_nnz) }
}

/// As csr2gebsr, for square blocks.
#[cfg_attr(false, export(scsr2bsr<f32>, dcsr2bsr<f64>, ccsr2bsr<c32>, zcsr2bsr<c64>))]
pub unsafe fn csr2bsr<T: Number>(
    handle: &Handle,
    dir: Direction,
    m: i32,
    n: i32,
    csr_descr: &MatDescr,
    csr_val: *const T,
    csr_row_ptr: *const i32,
    csr_col_ind: *const i32,
    block_dim: i32,
    bsr_descr: &MatDescr,
    bsr_val: *mut T,
    bsr_row_ptr: *mut i32,
    bsr_col_ind: *mut i32,
) -> Result {
    let format = format(dir, bsr_descr, [block_dim; 2])?;
    let source = Source::new([m, n], None, [1, 1], csr_descr.usable_base()?, [csr_row_ptr, csr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { convert(handle, dir, (source, format), csr_val, (bsr_val, bsr_row_ptr, bsr_col_ind)) }
}

/// Writes every value of every block, zeros too, as CSR.
#[cfg_attr(false, export(sgebsr2csr<f32>, dgebsr2csr<f64>, cgebsr2csr<c32>, zgebsr2csr<c64>))]
pub unsafe fn gebsr2csr<T: Number>(
    handle: &Handle,
    dir: Direction,
    mb: i32,
    nb: i32,
    bsr_descr: &MatDescr,
    bsr_val: *const T,
    bsr_row_ptr: *const i32,
    bsr_col_ind: *const i32,
    row_block_dim: i32,
    col_block_dim: i32,
    csr_descr: &MatDescr,
    csr_val: *mut T,
    csr_row_ptr: *mut i32,
    csr_col_ind: *mut i32,
) -> Result {
    let (block, stream) = ([row_block_dim, col_block_dim], &handle.stream);
    let source = Source::new([mb, nb], None, block, bsr_descr.usable_base()?, [bsr_row_ptr, bsr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe {
        let counted = Counted::new((source, format(dir, csr_descr, [1, 1])?), None, stream)?;
        counted.write_all(dir, bsr_val, (csr_val, csr_row_ptr, csr_col_ind), handle)
    }
}

/// As gebsr2csr, for square blocks.
#[cfg_attr(false, export(sbsr2csr<f32>, dbsr2csr<f64>, cbsr2csr<c32>, zbsr2csr<c64>))]
pub unsafe fn bsr2csr<T: Number>(
    handle: &Handle,
    dir: Direction,
    mb: i32,
    nb: i32,
    bsr_descr: &MatDescr,
    bsr_val: *const T,
    bsr_row_ptr: *const i32,
    bsr_col_ind: *const i32,
    block_dim: i32,
    csr_descr: &MatDescr,
    csr_val: *mut T,
    csr_row_ptr: *mut i32,
    csr_col_ind: *mut i32,
) -> Result {
    let (val, row_ptr, col_ind, side) = (bsr_val, bsr_row_ptr, bsr_col_ind, block_dim);
    // SAFETY: the crate's contract.
    unsafe {
        gebsr2csr(
            handle,
            dir,
            mb,
            nb,
            bsr_descr,
            val,
            row_ptr,
            col_ind,
            side,
            side,
            csr_descr,
            csr_val,
            csr_row_ptr,
            csr_col_ind,
        )
    }
}

/// The size of gebsr2gebsc's buffer, which is always 0.
#[cfg_attr(false, export(sgebsr2gebsc_buffer_size<f32>, dgebsr2gebsc_buffer_size<f64>))]
#[cfg_attr(false, export(cgebsr2gebsc_buffer_size<c32>, zgebsr2gebsc_buffer_size<c64>))]
pub unsafe fn gebsr2gebsc_buffer_size<T>(
    _handle: &Handle,
    mb: i32,
    nb: i32,
    nnzb: i32,
    _bsr_val: *const T,
    bsr_row_ptr: *const i32,
    bsr_col_ind: *const i32,
    row_block_dim: i32,
    col_block_dim: i32,
    buffer_size: *mut usize,
) -> Result {
    Source::new(
        [mb, nb],
        Some(nnzb),
        [row_block_dim, col_block_dim],
        IndexBase::Zero.into(),
        [bsr_row_ptr, bsr_col_ind],
    )?;
    // SAFETY: the crate's contract.
    unsafe { store("buffer_size", buffer_size, 0) }
}

/// Regroups the blocks by block column. Each block's values keep their order.
#[cfg_attr(false, export(sgebsr2gebsc<f32>, dgebsr2gebsc<f64>, cgebsr2gebsc<c32>, zgebsr2gebsc<c64>))]
pub unsafe fn gebsr2gebsc<T: Number>(
    handle: &Handle,
    mb: i32,
    nb: i32,
    nnzb: i32,
    bsr_val: *const T,
    bsr_row_ptr: *const i32,
    bsr_col_ind: *const i32,
    row_block_dim: i32,
    col_block_dim: i32,
    bsc_val: *mut T,
    bsc_row_ind: *mut i32,
    bsc_col_ptr: *mut i32,
    copy_values: Action,
    idx_base: IndexBase,
    _buffer: *mut c_void,
) -> Result {
    let stream = &handle.stream;
    let source =
        Source::new([mb, nb], Some(nnzb), [row_block_dim, col_block_dim], idx_base.into(), [bsr_row_ptr, bsr_col_ind])?;
    // SAFETY: the crate's contract.
    unsafe {
        let pattern = source.pattern(stream)?;
        if copy_values == Action::Symbolic {
            return write_pattern(&pattern.transpose(stream)?, bsc_col_ptr, bsc_row_ind, stream);
        }
        let mut values = adopt("bsc_val", bsc_val, pattern.value_count(), stream)?;
        let transposed =
            matrix(&pattern, Direction::Row, bsr_val, &[], stream)?.transpose(Order::ColumnMajor, stream)?;
        write_pattern(transposed.pattern(), bsc_col_ptr, bsc_row_ind, stream)?;
        Ok(values.copy_from(transposed.values(), stream)?)
    }
}
