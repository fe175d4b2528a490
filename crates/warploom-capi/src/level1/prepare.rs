//! Compiling level 1's kernels ahead of use, by running each on spare memory.

use warploom::prelude::*;
use warploom_blas::Float;

use super::{Extent, Vectors, reductions, updates};
use crate::handle::Handle;
use crate::status::{Result, size};

/// Compiles scal, axpy, copy, swap, dot, nrm2, asum and iamax for contiguous vectors of `n` elements, under the
/// handle's pointer mode and policy. Calls on vectors that start where an allocation does then need no compiler.
#[cfg_attr(false, export(sprecompile<f32>, dprecompile<f64>, cprecompile<c32>, zprecompile<c64>))]
pub fn precompile<T: Float>(handle: &Handle, n: i64) -> Result {
    const ALIGNMENT: usize = 256;
    let (stream, extent) = (&handle.stream, Extent { length: n, count: None });
    let owner = if handle.has_scalars_on_host() { Device::cpu().stream()? } else { stream.clone() };
    let mut scalar = Array::<c64>::zeros(1, &owner)?;
    let scalar = scalar.as_raw_mut(&owner)?;
    let room = size("n", n)? + ALIGNMENT;
    let (mut first, mut second) = (Array::<T>::zeros(room, stream)?, Array::<T>::zeros(room, stream)?);
    let [x, y] = [first.as_raw_mut(stream)?, second.as_raw_mut(stream)?].map(|start| {
        let address = start.map_addr(|start| start.next_multiple_of(ALIGNMENT));
        Vectors { name: "spare", address, is_table: false, increment: 1, stride: 0 }
    });
    // SAFETY: the vectors have `n` elements, and the scalar is as large as any.
    unsafe {
        updates::scal::<T, T>(handle, extent, scalar.cast(), x)?;
        updates::axpy::<T, T>(handle, extent, scalar.cast(), x, y)?;
        updates::copy(handle, extent, x, y)?;
        updates::swap(handle, extent, x, y)?;
        reductions::dot(handle, extent, x, y, scalar.cast())?;
        reductions::nrm2(handle, extent, x, scalar.cast())?;
        reductions::asum(handle, extent, x, scalar.cast())?;
        reductions::iamax(handle, extent, x, scalar.cast())?;
    }
    Ok(stream.synchronize()?)
}
