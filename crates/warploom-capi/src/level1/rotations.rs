//! The routines that build rotations.

use warploom::prelude::*;
use warploom_blas::{self as blas, Float};

use crate::handle::Handle;
use crate::memory::adopt;
use crate::status::{Result, checked};

unsafe fn scalar<T: Element>(name: &str, pointer: *const T, stream: &Stream) -> Result<Scalar<T>> {
    // SAFETY: the crate's contract.
    Ok(unsafe { adopt(name, pointer, 1, stream) }?.reshaped([])?)
}

/// Builds the Givens rotation that takes (a, b) to (r, 0). All four are where the pointer mode says.
#[cfg_attr(false, blas(srotg<f32>, drotg<f64>, crotg<c32>, zrotg<c64>))]
pub unsafe fn rotg<T: Float>(handle: &Handle, a: *mut T, b: *mut T, c: *mut T::Real, s: *mut T) -> Result {
    let (a, b, c, s) = (checked("a", a)?, checked("b", b)?, checked("c", c)?, checked("s", s)?);
    // SAFETY: the crate's contract.
    unsafe {
        if handle.has_scalars_on_host() {
            let built = blas::rotg(*a, *b);
            (*a, *c, *s) = (built.r, built.c, built.s);
            // For complex data b is only an input, and may be a constant.
            if !T::IS_COMPLEX {
                *b = built.z;
            }
            return Ok(());
        }
        let on = &handle.stream;
        let (mut a, mut b) = (scalar("a", a, on)?, scalar("b", b, on)?);
        Ok(blas::rotg_in_place::<T>(&mut a, &mut b, &mut scalar("c", c, on)?, &mut scalar("s", s, on)?, on)?)
    }
}

/// Builds a modified Givens rotation in the five values of `param`. All are where the pointer mode says.
#[cfg_attr(false, blas(srotmg<f32>, drotmg<f64>))]
pub unsafe fn rotmg<T: Real>(
    handle: &Handle,
    d1: *mut T,
    d2: *mut T,
    x1: *mut T,
    y1: *const T,
    param: *mut T,
) -> Result {
    let on = &if handle.has_scalars_on_host() { Device::cpu().stream()? } else { handle.stream.clone() };
    // SAFETY: the crate's contract.
    unsafe {
        let (mut d1, mut d2, mut x1) = (scalar("d1", d1, on)?, scalar("d2", d2, on)?, scalar("x1", x1, on)?);
        let entry = |index| scalar("param", checked("param", param)?.wrapping_add(index), on);
        let mut entries = [entry(0)?, entry(1)?, entry(2)?, entry(3)?, entry(4)?];
        Ok(blas::rotmg_in_place::<T>(&mut d1, &mut d2, &mut x1, &scalar("y1", y1, on)?, entries.each_mut(), on)?)
    }
}
