//! The routines that write vectors.

use std::ops::Range;

use warploom::prelude::*;
use warploom_blas::{self as blas, Scale};

use super::operand::{self, apart, in_turn, with_batches, with_operands};
use super::span::Span;
use super::{Extent, Input, Output, Values};
use crate::handle::Handle;
use crate::memory::{Lent, is_among, overlap};
use crate::scalar::{Coefficient, with_coefficients};
use crate::status::{Result, fail};

/// Refuses outputs that would have to be worked through in turn.
pub(super) fn check_separate<T: Element>(handle: &Handle, written: Span<T>) -> Result {
    if written.repeats_across_vectors(handle) {
        fail!(
            NotImplemented,
            "the members of `{}` have their own coefficients, so they must not share elements",
            written.name
        );
    }
    Ok(())
}

/// The coefficients, if each of the `written` vectors has its own.
unsafe fn one_each<'a, T: Element, A: Element>(
    handle: &'a Handle,
    alpha: *const A,
    written: Span<T>,
) -> Result<Option<Lent<'a, A>>> {
    let (Some(stride), Some(count)) = (handle.alpha_stride(), written.count) else { return Ok(None) };
    check_separate(handle, written)?;
    let alphas = Input::single("alpha", alpha.cast_mut(), stride as i64);
    let alphas = Span::new(alphas, Extent { length: count as i64, count: None })?;
    let is_written = overlap(&alphas.addresses(), &written.addresses());
    // SAFETY: the crate's contract.
    Lent::new(unsafe { alphas.view(handle) }?, is_written, &handle.stream).map(Some)
}

/// x = alpha x. An increment that is not positive does nothing.
#[cfg_attr(false, blas(sscal<f32, f32>, dscal<f64, f64>, cscal<c32, c32>, zscal<c64, c64>))]
#[cfg_attr(false, blas(csscal<c32, f32>, zdscal<c64, f64>))]
pub unsafe fn scal<T: Scale<A>, A: Field>(handle: &Handle, extent: Extent, alpha: *const A, x: Output<T>) -> Result {
    if extent.is_empty() || x.increment <= 0 {
        return Ok(());
    }
    let (x, stream) = (Span::new(x, extent)?, &handle.stream);
    // SAFETY: the crate's contract.
    unsafe {
        if let Some(alphas) = one_each(handle, alpha, x)? {
            return with_batches!(handle: ; x => blas::scal_each::<T, A>(alphas.view(), x, stream));
        }
        let alpha = Coefficient::new(handle, "alpha", alpha, &[x.addresses()])?;
        let step = |_, x: Span<T>| {
            with_operands! {
                handle: ; x => with_coefficients!(alpha => blas::scal::<T, A>(alpha, x, stream))
            }
        };
        in_turn(x, false, x, handle, &step)
    }
}

/// y = alpha x + y.
#[cfg_attr(false, blas(saxpy<f32, f32>, daxpy<f64, f64>, caxpy<c32, c32>, zaxpy<c64, c64>))]
pub unsafe fn axpy<T: Scale<A>, A: Field>(
    handle: &Handle,
    extent: Extent,
    alpha: *const A,
    x: Input<T>,
    y: Output<T>,
) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    // SAFETY: the crate's contract.
    unsafe {
        if let Some(alphas) = one_each(handle, alpha, y)? {
            let alphas = alphas.view();
            let step =
                |x: Span<T>, y: Span<T>| with_batches!(handle: x; y => blas::axpy_each::<T, A>(alphas, x, y, stream));
            return apart(x, false, y, handle, &step);
        }
        let alpha = Coefficient::new(handle, "alpha", alpha, &[y.addresses()])?;
        let step = |x: Span<T>, y: Span<T>| {
            with_operands! {
                handle: x; y => with_coefficients!(alpha => blas::axpy::<T, A>(alpha, x, y, stream))
            }
        };
        apart(x, false, y, handle, &step)
    }
}

/// y = x.
#[cfg_attr(false, blas(scopy<f32>, dcopy<f64>, ccopy<c32>, zcopy<c64>))]
pub unsafe fn copy<T: Element>(handle: &Handle, extent: Extent, x: Input<T>, y: Output<T>) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y) = (Span::new(x, extent)?, Span::new(y, extent)?);
    // SAFETY: the crate's contract.
    unsafe { apart(x, false, y, handle, &|x, y| operand::copy(x, y, handle)) }
}

/// x and y change places.
#[cfg_attr(false, blas(sswap<f32>, dswap<f64>, cswap<c32>, zswap<c64>))]
pub unsafe fn swap<T: Element>(handle: &Handle, extent: Extent, x: Output<T>, y: Output<T>) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    // SAFETY: the crate's contract.
    unsafe { apart(x, true, y, handle, &|x, y| with_operands!(handle: ; x, y => blas::swap::<T>(x, y, stream))) }
}

/// (x, y) = (c x + s y, c y - conj(s) x).
#[cfg_attr(false, blas(srot<f32, f32>, drot<f64, f64>, csrot<c32, f32>, zdrot<c64, f64>))]
#[cfg_attr(false, export(crot<c32, c32>, zrot<c64, c64>))]
pub unsafe fn rot<T: Scale<A>, A: Field>(
    handle: &Handle,
    extent: Extent,
    x: Output<T>,
    y: Output<T>,
    c: *const A::Real,
    s: *const A,
) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    let written = [x.addresses(), y.addresses()];
    // SAFETY: the crate's contract.
    unsafe {
        let (c, s) = (Coefficient::new(handle, "c", c, &written)?, Coefficient::new(handle, "s", s, &written)?);
        let step = |x: Span<T>, y: Span<T>| {
            with_operands! {
                handle: ; x, y => with_coefficients!(c, s => blas::rot::<T, A>(x, y, c, s, stream))
            }
        };
        apart(x, true, y, handle, &step)
    }
}

/// Applies the rotation `param` = {flag, h11, h21, h12, h22}, which is where the pointer mode says, to each pair. In a
/// batch, each pair of vectors has its own.
#[cfg_attr(false, blas(srotm<f32>, drotm<f64>))]
pub unsafe fn rotm<T: Real>(handle: &Handle, extent: Extent, x: Output<T>, y: Output<T>, param: Values<T>) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    let written = [x.addresses(), y.addresses()];
    // SAFETY: the crate's contract.
    unsafe {
        if extent.count.is_some() {
            [x, y].into_iter().try_for_each(|span| check_separate(handle, span))?;
            let params = parameters(handle, Span::new(param, Extent { length: 5, ..extent })?, &written)?;
            let step =
                |x: Span<T>, y: Span<T>| with_batches!(handle: ; x, y => blas::rotm_each(x, y, params.view(), stream));
            return apart(x, true, y, handle, &step);
        }
        let param = Coefficient::new(handle, "param", param.address.cast::<[T; 5]>(), &written)?;
        let step = |x: Span<T>, y: Span<T>| {
            let (x, y) = (x.view_mut(handle)?, y.view_mut(handle)?);
            Ok(with_coefficients!(param => blas::rotm::<T>(x, y, param, stream))?)
        };
        apart(x, true, y, handle, &step)
    }
}

/// A batch's parameters as the rows of a matrix on the handle's device.
unsafe fn parameters<'a, T: Real>(
    handle: &'a Handle,
    params: Span<T>,
    written: &[Range<usize>],
) -> Result<Lent<'a, T, 2>> {
    // SAFETY: the crate's contract.
    unsafe {
        if !handle.is_near_scalars() {
            let (copy, _) = params.copied(&Handle::new(&Device::cpu())?)?;
            Ok(Lent::Copy(copy.to_array(&handle.stream)?))
        } else if params.is_table || is_among(&params.addresses(), written) {
            Ok(Lent::Copy(params.copied(handle)?.0))
        } else {
            Ok(Lent::InPlace(params.rows(handle)?))
        }
    }
}
