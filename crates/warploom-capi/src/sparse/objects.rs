//! Patterns that are checked once, with their products and refresh plans.

use warploom::prelude::*;
use warploom_sparse::ReblockPlan;

use super::convert::format;
use super::descriptor::{Direction, MatDescr, Operation};
use super::source::{Source, check_outside, matrix, write_pattern};
use crate::arguments::{checked, destroy, hand_over, store};
use crate::handle::Handle;
use crate::memory::addresses;
use crate::scalar::{Coefficient, with_coefficients};
use crate::status::{Result, fail};

/// A matrix's checked indices. It borrows the caller's arrays, which must not change while it, or a plan or solver
/// that was made from it, exists.
#[cfg_attr(false, export)]
pub struct Pattern(pub warploom_sparse::Pattern);

/// Converts the values of any matrix of one pattern to other blocks.
#[cfg_attr(false, export)]
pub struct Plan {
    source: warploom_sparse::Pattern,
    plan: ReblockPlan,
}

/// Checks a matrix's indices, and waits for the verdict.
#[cfg_attr(false, export)]
pub unsafe fn create_pattern(
    handle: &Handle,
    pattern: *mut *mut Pattern,
    mb: i32,
    nb: i32,
    nnzb: i32,
    descr: &MatDescr,
    row_ptr: *const i32,
    col_ind: *const i32,
    row_block_dim: i32,
    col_block_dim: i32,
) -> Result {
    let block = [row_block_dim, col_block_dim];
    let source = Source::new([mb, nb], Some(nnzb), block, descr.usable_base()?, [row_ptr, col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { hand_over("pattern", pattern, Pattern(source.pattern(&handle.stream)?)) }
}

/// Frees a pattern.
#[cfg_attr(false, export)]
pub unsafe fn destroy_pattern(pattern: *mut Pattern) -> Result {
    // SAFETY: the crate's contract.
    unsafe { destroy(pattern) }
}

/// y = alpha A x + beta y. With beta = 0, y is not read. Only a pattern's first product waits.
#[cfg_attr(false, export(smultiply<f32>, dmultiply<f64>, cmultiply<c32>, zmultiply<c64>))]
pub unsafe fn multiply<T: Field>(
    handle: &Handle,
    dir: Direction,
    alpha: *const T,
    pattern: &Pattern,
    val: *const T,
    x: *const T,
    beta: *const T,
    y: *mut T,
) -> Result {
    let (stream, [rows, columns]) = (&handle.stream, pattern.0.shape());
    let written = &[addresses(y, rows)];
    check_outside(&pattern.0, written, stream)?;
    // SAFETY: the crate's contract.
    unsafe {
        let alpha = Coefficient::new(handle, "alpha", alpha, written)?;
        let beta = Coefficient::new(handle, "beta", beta, written)?;
        let a = matrix(&pattern.0, dir, val, written, stream)?;
        let (x, y) = (handle.read_apart("x", x, columns, written)?, handle.write("y", y, rows)?);
        Ok(with_coefficients!(alpha, beta => a.multiply(alpha, x.view(), beta, y, stream))?)
    }
}

/// The same product as rocSPARSE spells it. Each call checks the indices and waits, so in a loop use a pattern.
#[cfg_attr(false, export(sgebsrmv<f32>, dgebsrmv<f64>, cgebsrmv<c32>, zgebsrmv<c64>))]
pub unsafe fn gebsrmv<T: Field>(
    handle: &Handle,
    dir: Direction,
    trans: Operation,
    mb: i32,
    nb: i32,
    nnzb: i32,
    alpha: *const T,
    descr: &MatDescr,
    val: *const T,
    row_ptr: *const i32,
    col_ind: *const i32,
    row_block_dim: i32,
    col_block_dim: i32,
    x: *const T,
    beta: *const T,
    y: *mut T,
) -> Result {
    if trans != Operation::None {
        fail!(NotImplemented, "there is no product with the transposed matrix");
    }
    let block = [row_block_dim, col_block_dim];
    let source = Source::new([mb, nb], Some(nnzb), block, descr.usable_base()?, [row_ptr, col_ind])?;
    // SAFETY: the crate's contract.
    unsafe { multiply(handle, dir, alpha, &Pattern(source.pattern(&handle.stream)?), val, x, beta, y) }
}

/// Works out the pattern in other blocks, and waits for their number. `nnzb_c` is on the host.
#[cfg_attr(false, export)]
pub unsafe fn create_plan(
    handle: &Handle,
    plan: *mut *mut Plan,
    pattern: &Pattern,
    descr_c: &MatDescr,
    row_block_dim_c: i32,
    col_block_dim_c: i32,
    nnzb_c: *mut i32,
) -> Result {
    checked("plan", plan)?;
    let format = format(Direction::Row, descr_c, [row_block_dim_c, col_block_dim_c])?;
    let made = Plan { source: pattern.0.clone(), plan: ReblockPlan::new(&pattern.0, format, &handle.stream)? };
    // SAFETY: the crate's contract.
    unsafe {
        store("nnzb_c", nnzb_c, made.plan.pattern().block_count() as i32)?;
        hand_over("plan", plan, made)
    }
}

/// Frees a plan.
#[cfg_attr(false, export)]
pub unsafe fn destroy_plan(plan: *mut Plan) -> Result {
    // SAFETY: the crate's contract.
    unsafe { destroy(plan) }
}

/// Writes the row offsets and columns that the plan converts to.
#[cfg_attr(false, export)]
pub unsafe fn get_plan_indices(handle: &Handle, plan: &Plan, row_ptr_c: *mut i32, col_ind_c: *mut i32) -> Result {
    let target = plan.plan.pattern();
    let written = [addresses(row_ptr_c, target.block_rows() + 1), addresses(col_ind_c, target.block_count())];
    check_outside(&plan.source, &written, &handle.stream)?;
    // SAFETY: the crate's contract.
    unsafe { write_pattern(target, row_ptr_c, col_ind_c, &handle.stream) }
}

/// Converts the values in one pass, without waiting.
#[cfg_attr(false, export(srefresh<f32>, drefresh<f64>, crefresh<c32>, zrefresh<c64>))]
pub unsafe fn refresh<T: Number>(
    handle: &Handle,
    plan: &Plan,
    dir: Direction,
    val_a: *const T,
    val_c: *mut T,
) -> Result {
    let (stream, length) = (&handle.stream, plan.plan.pattern().value_count());
    let written = &[addresses(val_c, length)];
    check_outside(&plan.source, written, stream)?;
    // SAFETY: the crate's contract.
    unsafe {
        let source = handle.read_apart("val_a", val_a, plan.source.value_count(), written)?;
        Ok(plan.plan.refresh_values(source.view(), handle.write("val_c", val_c, length)?, [dir.into(); 2], stream)?)
    }
}
