//! The routines that build rotations. All their arguments are where the pointer mode says.

use warploom::prelude::*;
use warploom_blas::{self as blas, Float};

use super::operand::with_batches;
use super::span::Span;
use super::{Count, Extent, Values, ValuesMut, Vectors};
use crate::arguments::checked;
use crate::handle::Handle;
use crate::status::{Result, fail};

/// Calls `work` with a handle whose kernels can reach the arguments, unless the batch is empty.
fn near_scalars(handle: &Handle, count: Count, work: &dyn Fn(&Handle) -> Result) -> Result {
    match count {
        Some(..=0) => Ok(()),
        _ if handle.is_near_scalars() => work(handle),
        _ => work(&Handle::new(&Device::cpu())?),
    }
}

/// `length` values for each rotation, which are all written.
fn outputs<T: Element>(handle: &Handle, values: Vectors<T>, length: i64, count: Count) -> Result<Span<T>> {
    let span = Span::new(values, Extent { length, count })?;
    if span.repeats_across_vectors(handle) {
        fail!(InvalidSize, "`stride_{}` is {}, so the rotations would share values", span.name, span.stride);
    }
    Ok(span)
}

/// Builds the Givens rotation that takes (a, b) to (r, 0). All four are where the pointer mode says.
#[cfg_attr(false, blas(srotg<f32>, drotg<f64>, crotg<c32>, zrotg<c64>))]
pub unsafe fn rotg<T: Float>(
    handle: &Handle,
    count: Count,
    a: ValuesMut<T>,
    b: ValuesMut<T>,
    c: ValuesMut<T::Real>,
    s: ValuesMut<T>,
) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        if count.is_none() && handle.has_scalars_on_host() {
            let [a, b, s] = [a, b, s].map(|value| checked(value.name, value.address));
            let (a, b, c, s) = (a?, b?, checked("c", c.address)?, s?);
            let built = blas::rotg(*a, *b);
            (*a, *c, *s) = (built.r, built.c, built.s);
            // For complex data b is only an input, and may be a constant.
            if !T::IS_COMPLEX {
                *b = built.z;
            }
            return Ok(());
        }
        near_scalars(handle, count, &|handle| {
            let [a, b, s] = [a, b, s].map(|values| outputs(handle, values, 1, count));
            let (a, b, c, s) = (a?, b?, outputs(handle, c, 1, count)?, s?);
            with_batches!(handle: ; a, b, c, s => blas::rotg_in_place::<T>(a, b, c, s, &handle.stream))
        })
    }
}

/// Builds a modified Givens rotation in the five values of `param`. All are where the pointer mode says.
#[cfg_attr(false, blas(srotmg<f32>, drotmg<f64>))]
pub unsafe fn rotmg<T: Real>(
    handle: &Handle,
    count: Count,
    d1: ValuesMut<T>,
    d2: ValuesMut<T>,
    x1: ValuesMut<T>,
    y1: Values<T>,
    param: ValuesMut<T>,
) -> Result {
    near_scalars(handle, count, &|handle| {
        let [d1, d2, x1] = [d1, d2, x1].map(|values| outputs(handle, values, 1, count));
        let (d1, d2, x1, y1) = (d1?, d2?, x1?, Span::new(y1, Extent { length: 1, count })?);
        let param = outputs(handle, param, 5, count)?;
        let [flag, h11, h21, h12, h22] = std::array::from_fn(|entry| param.element(entry));
        // SAFETY: the crate's contract.
        unsafe {
            with_batches! {
                handle: y1; d1, d2, x1, flag, h11, h21, h12, h22
                    => blas::rotmg_in_place::<T>(d1, d2, x1, y1, [flag, h11, h21, h12, h22], &handle.stream)
            }
        }
    })
}
