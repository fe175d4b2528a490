//! SUNDIALS' operations on contiguous vectors of doubles, on which `nvector_warploom.h` is built.

use warploom_blas::vector;

use super::operands::{Target, read};
use crate::arguments::{checked, store};
use crate::handle::Handle;
use crate::status::Result;

/// z = a x + b y. In the `dvector` calls scalars and results are on the host, whatever the pointer mode.
#[cfg_attr(false, export(dvector_linear_sum))]
pub unsafe fn linear_sum(handle: &Handle, n: i64, a: f64, x: *const f64, b: f64, y: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::linear_sum(a, z.input("x", x)?.get(), b, z.input("y", y)?.get(), z.view()?, &handle.stream)?) }
}

/// z = c.
#[cfg_attr(false, export(dvector_fill))]
pub unsafe fn fill(handle: &Handle, n: i64, c: f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::fill(c, z.view()?, &handle.stream)?) }
}

/// z = x y.
#[cfg_attr(false, export(dvector_product))]
pub unsafe fn product(handle: &Handle, n: i64, x: *const f64, y: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::product(z.input("x", x)?.get(), z.input("y", y)?.get(), z.view()?, &handle.stream)?) }
}

/// z = x / y.
#[cfg_attr(false, export(dvector_quotient))]
pub unsafe fn quotient(handle: &Handle, n: i64, x: *const f64, y: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::quotient(z.input("x", x)?.get(), z.input("y", y)?.get(), z.view()?, &handle.stream)?) }
}

/// z = c x.
#[cfg_attr(false, export(dvector_scale))]
pub unsafe fn scale(handle: &Handle, n: i64, c: f64, x: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::scale(c, z.input("x", x)?.get(), z.view()?, &handle.stream)?) }
}

/// z = abs(x).
#[cfg_attr(false, export(dvector_abs))]
pub unsafe fn abs(handle: &Handle, n: i64, x: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::abs(z.input("x", x)?.get(), z.view()?, &handle.stream)?) }
}

/// z = 1 / x.
#[cfg_attr(false, export(dvector_inverse))]
pub unsafe fn inverse(handle: &Handle, n: i64, x: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::inverse(z.input("x", x)?.get(), z.view()?, &handle.stream)?) }
}

/// z = x + b.
#[cfg_attr(false, export(dvector_add_constant))]
pub unsafe fn add_constant(handle: &Handle, n: i64, x: *const f64, b: f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::add_constant(z.input("x", x)?.get(), b, z.view()?, &handle.stream)?) }
}

/// z = 1 where abs(x) >= c, and else 0.
#[cfg_attr(false, export(dvector_compare))]
pub unsafe fn compare(handle: &Handle, n: i64, c: f64, x: *const f64, z: *mut f64) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { Ok(vector::compare(c, z.input("x", x)?.get(), z.view()?, &handle.stream)?) }
}

/// z = 1 / x where x is not 0. The result is 1 if x has no zero, and else 0.
#[cfg_attr(false, export(dvector_inverse_test))]
pub unsafe fn inverse_test(handle: &Handle, n: i64, x: *const f64, z: *mut f64, result: *mut i32) -> Result {
    checked("result", result)?;
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe { store("result", result, vector::inverse_test(z.input("x", x)?.get(), z.view()?, &handle.stream)?.into()) }
}

/// z = 1 where x breaks its constraint c, and else 0. The result is 1 if none is broken, and else 0.
#[cfg_attr(false, export(dvector_constraint_mask))]
pub unsafe fn constraint_mask(
    handle: &Handle,
    n: i64,
    c: *const f64,
    x: *const f64,
    z: *mut f64,
    result: *mut i32,
) -> Result {
    checked("result", result)?;
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe {
        store(
            "result",
            result,
            vector::constraint_mask(z.input("c", c)?.get(), z.input("x", x)?.get(), z.view()?, &handle.stream)?.into(),
        )
    }
}

/// The greatest abs(x).
#[cfg_attr(false, export(dvector_max_norm))]
pub unsafe fn max_norm(handle: &Handle, n: i64, x: *const f64, result: *mut f64) -> Result {
    // SAFETY: the crate's contract.
    unsafe { store("result", result, vector::max_norm(read(handle, "x", x, n)?, &handle.stream)?) }
}

/// The least x.
#[cfg_attr(false, export(dvector_min))]
pub unsafe fn min(handle: &Handle, n: i64, x: *const f64, result: *mut f64) -> Result {
    // SAFETY: the crate's contract.
    unsafe { store("result", result, vector::min(read(handle, "x", x, n)?, &handle.stream)?) }
}

/// The least x / y where y is not 0, or the greatest finite number.
#[cfg_attr(false, export(dvector_min_quotient))]
pub unsafe fn min_quotient(handle: &Handle, n: i64, x: *const f64, y: *const f64, result: *mut f64) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        store(
            "result",
            result,
            vector::min_quotient(read(handle, "x", x, n)?, read(handle, "y", y, n)?, &handle.stream)?,
        )
    }
}

/// The sum of (x w)^2.
#[cfg_attr(false, export(dvector_weighted_square_sum))]
pub unsafe fn weighted_square_sum(handle: &Handle, n: i64, x: *const f64, w: *const f64, result: *mut f64) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        store(
            "result",
            result,
            vector::weighted_square_sum(read(handle, "x", x, n)?, read(handle, "w", w, n)?, &handle.stream)?,
        )
    }
}

/// The sum of (x w)^2 where id > 0.
#[cfg_attr(false, export(dvector_weighted_square_sum_masked))]
pub unsafe fn weighted_square_sum_masked(
    handle: &Handle,
    n: i64,
    x: *const f64,
    w: *const f64,
    id: *const f64,
    result: *mut f64,
) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        store(
            "result",
            result,
            vector::weighted_square_sum_masked(
                read(handle, "x", x, n)?,
                read(handle, "w", w, n)?,
                read(handle, "id", id, n)?,
                &handle.stream,
            )?,
        )
    }
}
