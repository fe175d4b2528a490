//! Compiling level 1's kernels ahead of use, by running each on spare memory.

use warploom::{Field, c64};
use warploom_blas::Scale;

use super::{Extent, Vectors, reductions, rotations, updates};
use crate::arguments::size;
use crate::handle::Handle;
use crate::spare::Spare;
use crate::status::Result;

/// Compiles all of level 1 in one type, for contiguous vectors of `n` elements, under the handle's pointer mode and
/// policy. Calls on vectors that start where an allocation does then need no compiler.
#[cfg_attr(false, export(sprecompile<f32>, dprecompile<f64>, cprecompile<c32>, zprecompile<c64>))]
pub fn precompile<T: Scale<<T as Field>::Real>>(handle: &Handle, n: i64) -> Result {
    run_all::<T>(handle, Extent { length: n, count: None }, false)
}

/// The same for both kinds of batch, of vectors that follow each other.
#[cfg_attr(false, export(sprecompile_batches<f32>, dprecompile_batches<f64>))]
#[cfg_attr(false, export(cprecompile_batches<c32>, zprecompile_batches<c64>))]
pub fn precompile_batches<T: Scale<<T as Field>::Real>>(handle: &Handle, n: i64, batch_count: i64) -> Result {
    let extent = Extent { length: n, count: Some(batch_count) };
    [false, true].into_iter().try_for_each(|is_table| run_all::<T>(handle, extent, is_table))
}

/// `count` runs of `length` zeros, one after another.
fn runs<T>(spare: &mut Spare, length: usize, count: usize, is_table: bool) -> Result<Vectors<T>> {
    let first = spare.zeros::<T>(length.saturating_mul(count))?;
    let address = if is_table { spare.table(first, length, count)?.cast() } else { first };
    Ok(Vectors { name: "spare", address, is_table, increment: 1, stride: length as i64 })
}

fn run_all<T: Scale<<T as Field>::Real>>(handle: &Handle, extent: Extent, is_table: bool) -> Result {
    let (length, count) = (size("n", extent.length)?, size("batch_count", extent.count.unwrap_or(1))?);
    let (mut device, mut scalars) = (Spare::new(handle.stream.clone()), Spare::new(handle.scalar_stream()?));
    let (x, y) = (runs::<T>(&mut device, length, count, is_table)?, runs(&mut device, length, count, is_table)?);
    let alpha = scalars.zeros::<T>(count.saturating_mul(handle.alpha_stride().unwrap_or(1)))?;
    let results = scalars.zeros::<c64>(count)?;
    let mut values = |length| runs::<T>(&mut scalars, length, count, is_table);
    let (a, b, c, s, param) = (values(1)?, values(1)?, values(1)?, values(1)?, values(5)?);
    // SAFETY: every array is as long as the extent asks, and a result as large as any.
    unsafe {
        updates::scal::<T, T>(handle, extent, alpha, x)?;
        updates::axpy::<T, T>(handle, extent, alpha, x, y)?;
        updates::copy(handle, extent, x, y)?;
        updates::swap(handle, extent, x, y)?;
        updates::rot::<T, T>(handle, extent, x, y, alpha.cast(), alpha)?;
        reductions::dot(handle, extent, x, y, results.cast())?;
        reductions::nrm2(handle, extent, x, results.cast())?;
        reductions::asum(handle, extent, x, results.cast())?;
        reductions::iamax(handle, extent, x, results.cast())?;
        reductions::iamin(handle, extent, x, results.cast())?;
        rotations::rotg(handle, extent.count, a, b, c.cast(), s)?;
        if T::IS_COMPLEX {
            updates::scal::<T, T::Real>(handle, extent, alpha.cast(), x)?;
            updates::rot::<T, T::Real>(handle, extent, x, y, alpha.cast(), alpha.cast())?;
            reductions::dotc(handle, extent, x, y, results.cast())?;
        } else {
            rotations::rotmg::<T::Real>(handle, extent.count, a.cast(), b.cast(), c.cast(), s.cast(), param.cast())?;
            updates::rotm::<T::Real>(handle, extent, x.cast(), y.cast(), param.cast())?;
        }
    }
    Ok(handle.stream.synchronize()?)
}
