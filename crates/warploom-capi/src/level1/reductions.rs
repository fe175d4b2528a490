//! The routines that make one number of each vector.

use warploom::Zeroable;
use warploom::prelude::*;
use warploom_blas::{self as blas, Float, OneBased};

use super::operand::with_batches;
use super::span::Span;
use super::{Extent, Input};
use crate::arguments::{checked, store};
use crate::handle::Handle;
use crate::scalar::deliver;
use crate::status::Result;

/// The results of vectors with nothing in them.
unsafe fn zeros<R: Element + Zeroable>(handle: &Handle, extent: Extent, result: *mut R) -> Result {
    let count = extent.count.unwrap_or(1).max(0) as usize;
    // SAFETY: the crate's contract.
    unsafe { deliver(handle, "result", result, Array::zeros(count, &handle.stream)?.view()) }
}

/// Lets `work` write a batch's results: in their place, if the device can reach it.
unsafe fn for_each_vector<R: Element>(
    handle: &Handle,
    place: *mut R,
    count: usize,
    work: &dyn Fn(ArrayViewMut<R>) -> Result,
) -> Result {
    // SAFETY: the crate's contract, and `work` writes every result.
    unsafe {
        if handle.is_near_scalars() {
            return work(handle.write("result", place, count)?);
        }
        let mut results = Array::uninitialized(count, &handle.stream)?;
        work(results.view_mut())?;
        deliver(handle, "result", place, results.view())
    }
}

/// The body of a reduction: `$value` gives the result, `$into` leaves it on the device, and `$batched` does a batch.
macro_rules! reduce {
    (
        $handle:ident, $extent:ident, $($x:ident),+ => $result:ident, $is_empty:expr;
        $value:expr, $into:expr, $batched:expr
    ) => {{
        let stream = &$handle.stream;
        // As in rocBLAS, only a dot product of nothing needs no place for its result.
        if $is_empty && $result.is_null() && [$($x),+].len() == 2 {
            return Ok(());
        }
        checked("result", $result)?;
        // SAFETY: the crate's contract. A result is written only after every element has been read.
        unsafe {
            if $is_empty {
                return zeros($handle, $extent, $result);
            }
            $(let $x = Span::new($x, $extent)?;)+
            if let Some(count) = $extent.count {
                return for_each_vector($handle, $result, count as usize, &|results| {
                    with_batches!($handle: $($x),+; => $batched($($x,)+ results, stream))
                });
            }
            $(let $x = $x.view($handle)?;)+
            if $handle.has_scalars_on_host() {
                return store("result", $result, $value($($x,)+ stream)?);
            }
            Ok($into($($x,)+ $handle.memory.view_mut($result, [], [])?, stream)?)
        }
    }};
}

/// The sum of x y.
#[cfg_attr(false, blas(sdot<f32>, ddot<f64>, cdotu<c32>, zdotu<c64>))]
pub unsafe fn dot<T: Float>(handle: &Handle, extent: Extent, x: Input<T>, y: Input<T>, result: *mut T) -> Result {
    let is_empty = extent.is_empty();
    reduce!(handle, extent, x, y => result, is_empty; blas::dot::<T>, blas::dot_into::<T>, blas::dot_batched::<T>)
}

/// The sum of conj(x) y.
#[cfg_attr(false, blas(cdotc<c32>, zdotc<c64>))]
pub unsafe fn dotc<T: Float>(handle: &Handle, extent: Extent, x: Input<T>, y: Input<T>, result: *mut T) -> Result {
    let is_empty = extent.is_empty();
    reduce!(handle, extent, x, y => result, is_empty; blas::dotc::<T>, blas::dotc_into::<T>, blas::dotc_batched::<T>)
}

/// The sum of x y, computed in double precision.
#[cfg_attr(false, blas(dsdot))]
pub unsafe fn dot_wide(handle: &Handle, extent: Extent, x: Input<f32>, y: Input<f32>, result: *mut f64) -> Result {
    let is_empty = extent.is_empty();
    reduce!(handle, extent, x, y => result, is_empty; blas::dot_wide, blas::dot_wide_into, blas::dot_wide_batched)
}

/// The Euclidean norm. Here and below, an increment that is not positive gives 0.
#[cfg_attr(false, blas(snrm2<f32>, dnrm2<f64>, scnrm2<c32>, dznrm2<c64>))]
pub unsafe fn nrm2<T: Float>(handle: &Handle, extent: Extent, x: Input<T>, result: *mut T::Real) -> Result {
    let is_empty = extent.is_empty() || x.increment <= 0;
    reduce!(handle, extent, x => result, is_empty; blas::nrm2::<T>, blas::nrm2_into::<T>, blas::nrm2_batched::<T>)
}

/// The sum of abs(re) + abs(im).
#[cfg_attr(false, blas(sasum<f32>, dasum<f64>, scasum<c32>, dzasum<c64>))]
pub unsafe fn asum<T: Float>(handle: &Handle, extent: Extent, x: Input<T>, result: *mut T::Real) -> Result {
    let is_empty = extent.is_empty() || x.increment <= 0;
    reduce!(handle, extent, x => result, is_empty; blas::asum::<T>, blas::asum_into::<T>, blas::asum_batched::<T>)
}

/// The index type that the host's forms use too, so that each search is compiled once.
type Index = OneBased<usize>;
const _: () = assert!(size_of::<Index>() == size_of::<i64>());

fn one_based(found: Option<usize>) -> Index {
    OneBased(found.map_or(0, |index| index + 1))
}

/// The index, from 1, of the first NaN or else the first greatest abs(re) + abs(im).
#[cfg_attr(false, blas(isamax<f32>, idamax<f64>, icamax<c32>, izamax<c64>))]
pub unsafe fn iamax<T: Float>(handle: &Handle, extent: Extent, x: Input<T>, result: *mut i64) -> Result {
    let (result, is_empty) = (result.cast::<Index>(), extent.is_empty() || x.increment <= 0);
    let find = |x: ArrayView<T>, stream: &Stream| blas::iamax(x, stream).map(one_based);
    reduce!(handle, extent, x => result, is_empty; find, blas::iamax_into::<T, Index>, blas::iamax_batched::<T, Index>)
}

/// The index, from 1, of the first NaN or else the first least abs(re) + abs(im).
#[cfg_attr(false, export(isamin<f32>, idamin<f64>, icamin<c32>, izamin<c64>))]
pub unsafe fn iamin<T: Float>(handle: &Handle, extent: Extent, x: Input<T>, result: *mut i64) -> Result {
    let (result, is_empty) = (result.cast::<Index>(), extent.is_empty() || x.increment <= 0);
    let find = |x: ArrayView<T>, stream: &Stream| blas::iamin(x, stream).map(one_based);
    reduce!(handle, extent, x => result, is_empty; find, blas::iamin_into::<T, Index>, blas::iamin_batched::<T, Index>)
}
