//! Compiling the sparse kernels ahead of use, by running each on a caller's pattern with spare values.

use warploom::prelude::*;
use warploom_sparse::{BlockMatrix, ReblockPlan, Reblocking};

use super::convert::format;
use super::descriptor::{Direction, MatDescr};
use super::objects::{Pattern, multiply};
use crate::handle::Handle;
use crate::spare::Spare;
use crate::status::Result;

/// Compiles the product with a pattern's matrices, and their conversion and refresh to the given blocks. The kernels
/// suit the blocks and the lengths of the rows, so they serve other patterns of the same kind too.
#[cfg_attr(false, export(sprecompile_sparse<f32>, dprecompile_sparse<f64>))]
#[cfg_attr(false, export(cprecompile_sparse<c32>, zprecompile_sparse<c64>))]
pub fn precompile<T: Field>(
    handle: &Handle,
    dir: Direction,
    pattern: &Pattern,
    descr_c: &MatDescr,
    row_block_dim_c: i32,
    col_block_dim_c: i32,
) -> Result {
    let (stream, format) = (&handle.stream, format(dir, descr_c, [row_block_dim_c, col_block_dim_c])?);
    let a = BlockMatrix::<T>::zeros(pattern.0.clone(), dir.into(), stream)?;

    let mut offsets = Array::zeros(format.block.grid(a.shape())[0] + 1, stream)?;
    let (steps, count) = Reblocking::count(a.pattern(), format, &mut offsets, stream)?;
    let mut values = Array::<T>::zeros(count * format.block.area(), stream)?;
    steps.fill(&a, &mut Array::zeros(count, stream)?, &mut values, stream)?;
    let plan = ReblockPlan::new(a.pattern(), format, stream)?;
    plan.refresh_values(a.values(), values.view_mut(), [dir.into(); 2], stream)?;

    let (mut device, mut scalars) = (Spare::new(stream.clone()), Spare::new(handle.scalar_stream()?));
    let (y, x, zero) = (device.zeros(a.shape()[0])?, device.zeros(a.shape()[1])?, scalars.zeros::<T>(1)?);
    // SAFETY: the arrays have the matrix's sizes.
    unsafe { multiply(handle, dir, zero, pattern, a.values().as_raw(stream)?, x, zero, y) }?;
    Ok(stream.synchronize()?)
}
