//! The block conversion's three calls.

use std::ffi::c_void;
use std::sync::PoisonError;

use warploom::prelude::*;
use warploom_sparse::{Format, Pattern, Reblocking};

use super::descriptor::{Direction, MatDescr};
use super::source::{Source, block_shape, check_outside, matrix};
use crate::arguments::{checked, store};
use crate::handle::Handle;
use crate::memory::{addresses, adopt};
use crate::scalar::deliver;
use crate::status::{Result, fail};

pub type Request = (Source, Format);

/// What the count of a conversion worked out.
pub struct Counted {
    request: Request,
    pattern: Pattern,
    steps: Reblocking,
    offsets: Array<i32>,
    count: usize,
}

pub fn format(dir: Direction, descr: &MatDescr, block: [i32; 2]) -> Result<Format> {
    Ok(Format { block: block_shape(block)?, layout: dir.into(), base: descr.usable_base()? })
}

/// Refuses a place for a result's row offsets that cannot be written. With no rows it may be null.
unsafe fn place(source: &Pattern, format: Format, row_ptr: *mut i32, stream: &Stream) -> Result<Option<Array<i32>>> {
    let length = format.block.grid(source.shape())[0] + 1;
    if length == 1 && row_ptr.is_null() {
        return Ok(None);
    }
    check_outside(source, &[addresses(row_ptr, length)], stream)?;
    // SAFETY: the crate's contract.
    unsafe { adopt("the result's row_ptr", row_ptr, length, stream) }.map(Some)
}

impl Counted {
    /// Writes the row offsets to `row_ptr` if there is one, and else keeps them.
    pub unsafe fn new(request @ (source, format): Request, row_ptr: Option<*mut i32>, stream: &Stream) -> Result<Self> {
        // SAFETY: the crate's contract, and counting writes every offset.
        unsafe {
            let pattern = source.pattern(stream)?;
            let given = row_ptr.map_or(Ok(None), |row_ptr| place(&pattern, format, row_ptr, stream))?;
            let own = || Array::uninitialized(format.block.grid(source.shape())[0] + 1, stream);
            let mut offsets = given.map_or_else(own, Ok)?;
            let (steps, count) = Reblocking::count(&pattern, format, &mut offsets, stream)?;
            Ok(Self { request, pattern, steps, offsets, count })
        }
    }

    /// Writes all three arrays, or none if one is refused.
    pub unsafe fn write_all<T: Number>(
        &self,
        dir: Direction,
        from: *const T,
        (val, row_ptr, col_ind): (*mut T, *mut i32, *mut i32),
        handle: &Handle,
    ) -> Result {
        let stream = &handle.stream;
        // SAFETY: the crate's contract.
        unsafe {
            let offsets = place(&self.pattern, self.request.1, row_ptr, stream)?;
            self.fill(dir, from, (val, col_ind), handle)?;
            Ok(offsets.map_or(Ok(()), |mut offsets| offsets.copy_from(&self.offsets, stream))?)
        }
    }

    unsafe fn fill<T: Number>(
        &self,
        dir: Direction,
        from: *const T,
        (val, col_ind): (*mut T, *mut i32),
        handle: &Handle,
    ) -> Result {
        let stream = &handle.stream;
        let values = self.count.saturating_mul(self.request.1.block.area());
        let written = [addresses(val, values), addresses(col_ind, self.count)];
        check_outside(&self.pattern, &written, stream)?;
        // SAFETY: the crate's contract.
        unsafe {
            let columns = handle.write("the result's col_ind", col_ind, self.count)?;
            let values = handle.write("the result's val", val, values)?;
            Ok(self.steps.fill(&matrix(&self.pattern, dir, from, &written, stream)?, columns, values, stream)?)
        }
    }
}

pub unsafe fn count(handle: &Handle, request: Request, row_ptr: *mut i32, total: *mut i32) -> Result {
    let stream = &handle.stream;
    checked("the count", total)?;
    // SAFETY: the crate's contract.
    unsafe {
        let counted = Counted::new(request, Some(row_ptr), stream)?;
        match handle.has_scalars_on_host() {
            true => store("the count", total, counted.count as i32)?,
            false => deliver(handle, "the count", total, (&[counted.count as i32]).into())?,
        }
        *handle.counted.lock().unwrap_or_else(PoisonError::into_inner) = Some(counted);
    }
    Ok(())
}

pub unsafe fn convert<T: Number>(
    handle: &Handle,
    dir: Direction,
    request: Request,
    from: *const T,
    (val, row_ptr, col_ind): (*mut T, *const i32, *mut i32),
) -> Result {
    if !request.0.has_cells() {
        return Ok(());
    }
    let (stream, row_ptr) = (&handle.stream, checked("the result's row_ptr", row_ptr)?);
    let kept = handle.counted.lock().unwrap_or_else(PoisonError::into_inner).take_if(|kept| kept.request == request);
    // SAFETY: the crate's contract.
    unsafe {
        if let Some(counted) = kept {
            return counted.fill(dir, from, (val, col_ind), handle);
        }
        // The caller sized its arrays by its own row offsets, which must therefore be these.
        let counted = Counted::new(request, None, stream)?;
        let last = adopt("the result's row_ptr", row_ptr.add(counted.offsets.len() - 1), 1, stream)?.to_vec(stream)?[0];
        if i64::from(last) != (counted.count + request.1.base.offset()) as i64 {
            fail!(InvalidValue, "the result has {} blocks, but its row_ptr ends at {last}", counted.count);
        }
        counted.fill(dir, from, (val, col_ind), handle)
    }
}

/// The first call of a conversion to other blocks. The size is always 0, and the other two ignore their buffer.
#[cfg_attr(false, export(sgebsr2gebsr_buffer_size<f32>, dgebsr2gebsr_buffer_size<f64>))]
#[cfg_attr(false, export(cgebsr2gebsr_buffer_size<c32>, zgebsr2gebsr_buffer_size<c64>))]
pub unsafe fn gebsr2gebsr_buffer_size<T>(
    _handle: &Handle,
    _dir: Direction,
    mb: i32,
    nb: i32,
    nnzb: i32,
    descr_a: &MatDescr,
    val_a: *const T,
    row_ptr_a: *const i32,
    col_ind_a: *const i32,
    row_block_dim_a: i32,
    col_block_dim_a: i32,
    row_block_dim_c: i32,
    col_block_dim_c: i32,
    buffer_size: *mut usize,
) -> Result {
    block_shape([row_block_dim_c, col_block_dim_c])?;
    let block = [row_block_dim_a, col_block_dim_a];
    if Source::new([mb, nb], Some(nnzb), block, descr_a.usable_base()?, [row_ptr_a, col_ind_a])?.has_cells() && nnzb > 0
    {
        checked("val_a", val_a)?;
    }
    // SAFETY: the crate's contract.
    unsafe { store("buffer_size", buffer_size, 0) }
}

/// The second call: checks A's indices, and writes C's row offsets and, where the pointer mode says, its number of
/// blocks. It waits. A's indices must stay as they are until the third call.
#[cfg_attr(false, export)]
pub unsafe fn gebsr2gebsr_nnz(
    handle: &Handle,
    dir: Direction,
    mb: i32,
    nb: i32,
    nnzb: i32,
    descr_a: &MatDescr,
    row_ptr_a: *const i32,
    col_ind_a: *const i32,
    row_block_dim_a: i32,
    col_block_dim_a: i32,
    descr_c: &MatDescr,
    row_ptr_c: *mut i32,
    row_block_dim_c: i32,
    col_block_dim_c: i32,
    nnz_total: *mut i32,
    _buffer: *mut c_void,
) -> Result {
    let (format, block) =
        (format(dir, descr_c, [row_block_dim_c, col_block_dim_c])?, [row_block_dim_a, col_block_dim_a]);
    let source = Source::new([mb, nb], Some(nnzb), block, descr_a.usable_base()?, [row_ptr_a, col_ind_a])?;
    // SAFETY: the crate's contract.
    unsafe { count(handle, (source, format), row_ptr_c, nnz_total) }
}

/// The third call: writes C's columns and values.
#[cfg_attr(false, export(sgebsr2gebsr<f32>, dgebsr2gebsr<f64>, cgebsr2gebsr<c32>, zgebsr2gebsr<c64>))]
pub unsafe fn gebsr2gebsr<T: Number>(
    handle: &Handle,
    dir: Direction,
    mb: i32,
    nb: i32,
    nnzb: i32,
    descr_a: &MatDescr,
    val_a: *const T,
    row_ptr_a: *const i32,
    col_ind_a: *const i32,
    row_block_dim_a: i32,
    col_block_dim_a: i32,
    descr_c: &MatDescr,
    val_c: *mut T,
    row_ptr_c: *mut i32,
    col_ind_c: *mut i32,
    row_block_dim_c: i32,
    col_block_dim_c: i32,
    _buffer: *mut c_void,
) -> Result {
    let (format, block) =
        (format(dir, descr_c, [row_block_dim_c, col_block_dim_c])?, [row_block_dim_a, col_block_dim_a]);
    let source = Source::new([mb, nb], Some(nnzb), block, descr_a.usable_base()?, [row_ptr_a, col_ind_a])?;
    // SAFETY: the crate's contract.
    unsafe { convert(handle, dir, (source, format), val_a, (val_c, row_ptr_c, col_ind_c)) }
}
