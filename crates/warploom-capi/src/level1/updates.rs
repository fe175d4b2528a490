//! The routines that write vectors.

use warploom::prelude::*;
use warploom::{Exclusive, Shared};
use warploom_blas::{self as blas, Scale};

use super::operand::{self, apart, in_turn, with_operands};
use super::span::Span;
use super::{Extent, Input, Output};
use crate::handle::Handle;
use crate::scalar::{Coefficient, with_coefficients};
use crate::status::{Result, fail};

/// A copy of the coefficients, if each of the `written` vectors has its own.
unsafe fn one_each<T: Element, A: Element>(
    handle: &Handle,
    alpha: *const A,
    written: Span<T>,
) -> Result<Option<Array<A>>> {
    let (Some(stride), Some(count), stream) = (handle.alpha_stride(), written.count, &handle.stream) else {
        return Ok(None);
    };
    if written.repeats_across_vectors(stream) {
        fail!(NotImplemented, "vectors that have their own coefficients must not share elements");
    }
    let (address, increment) = (alpha.cast_mut(), stride as i64);
    let alphas = Input { name: "alpha", address, is_table: false, increment, stride: 0 };
    let alphas = Span::new(alphas, Extent { length: count as i64, count: None })?;
    // SAFETY: the crate's contract.
    Ok(Some(unsafe { alphas.array(stream) }?.to_array(stream)?))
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
            return Ok(blas::scal_each::<T, A>(&alphas, &mut x.list::<Exclusive>(stream)?.list, stream)?);
        }
        let alpha = Coefficient::new(handle, "alpha", alpha, &[x.addresses()])?;
        in_turn(
            x,
            false,
            x,
            stream,
            &|_, x| with_operands!(stream, x: ; x => with_coefficients!(alpha => blas::scal::<T, A>(alpha, x, stream))),
        )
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
            return apart(x, false, y, stream, &|x, y| {
                let (xs, mut ys) = (x.list::<Shared>(stream)?, y.list::<Exclusive>(stream)?);
                Ok(blas::axpy_each::<T, A>(&alphas, &xs.list, &mut ys.list, stream)?)
            });
        }
        let alpha = Coefficient::new(handle, "alpha", alpha, &[y.addresses()])?;
        let step = |x: Span<T>, y: Span<T>| {
            with_operands! {
                stream, y: x; y => with_coefficients!(alpha => blas::axpy::<T, A>(alpha, x, y, stream))
            }
        };
        apart(x, false, y, stream, &step)
    }
}

/// y = x.
#[cfg_attr(false, blas(scopy<f32>, dcopy<f64>, ccopy<c32>, zcopy<c64>))]
pub unsafe fn copy<T: Element>(handle: &Handle, extent: Extent, x: Input<T>, y: Output<T>) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    // SAFETY: the crate's contract.
    unsafe { apart(x, false, y, stream, &|x, y| operand::copy(x, y, stream)) }
}

/// x and y change places.
#[cfg_attr(false, blas(sswap<f32>, dswap<f64>, cswap<c32>, zswap<c64>))]
pub unsafe fn swap<T: Element>(handle: &Handle, extent: Extent, x: Output<T>, y: Output<T>) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    // SAFETY: the crate's contract.
    unsafe { apart(x, true, y, stream, &|x, y| with_operands!(stream, y: ; x, y => blas::swap::<T>(x, y, stream))) }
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
                stream, y: ; x, y => with_coefficients!(c, s => blas::rot::<T, A>(x, y, c, s, stream))
            }
        };
        apart(x, true, y, stream, &step)
    }
}

/// Applies the rotation `param` = {flag, h11, h21, h12, h22}, which is where the pointer mode says, to each pair.
#[cfg_attr(false, blas(srotm<f32>, drotm<f64>))]
pub unsafe fn rotm<T: Real>(handle: &Handle, extent: Extent, x: Output<T>, y: Output<T>, param: *const T) -> Result {
    if extent.is_empty() {
        return Ok(());
    }
    let (x, y, stream) = (Span::new(x, extent)?, Span::new(y, extent)?, &handle.stream);
    // SAFETY: the crate's contract.
    unsafe {
        let param = Coefficient::new(handle, "param", param.cast::<[T; 5]>(), &[x.addresses(), y.addresses()])?;
        let step = |x: Span<T>, y: Span<T>| {
            with_operands! {
                stream, y: ; x, y => with_coefficients!(param => blas::rotm::<T>(x, y, param, stream))
            }
        };
        apart(x, true, y, stream, &step)
    }
}
