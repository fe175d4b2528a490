//! Compiling the vector operations ahead of use, by running each on spare memory.

use super::{fused, standard};
use crate::arguments::size;
use crate::handle::Handle;
use crate::level1::{Extent, Vectors, reductions};
use crate::spare::Spare;
use crate::status::Result;

/// Compiles every `dvector` operation for vectors of `n` elements, whichever inputs are its output, and the fused ones
/// for up to `most_fused` vectors; 9 covers any number. An N_Vector's ddot and dasum are included.
#[cfg_attr(false, export(dvector_precompile))]
pub fn precompile(handle: &Handle, n: i64, most_fused: i32) -> Result {
    const ENOUGH: usize = 9;
    let (length, most_fused) = (size("n", n)?, size("most_fused", most_fused)?.min(ENOUGH));
    let mut spare = Spare::new(handle.stream.clone());
    let (x, y) = (spare.zeros::<f64>(length)?, spare.zeros::<f64>(length)?);
    let zs = (0..most_fused.max(1)).map(|_| spare.zeros::<f64>(length)).collect::<Result<Vec<_>>>()?;
    let (z, ones, mut results, mut verdict) = (zs[0], [1.0; ENOUGH], [0.0; ENOUGH], 0);
    let (ones, result) = (ones.as_ptr(), results.as_mut_ptr());
    // SAFETY: the vectors have `n` elements, and the lists are long enough for any count.
    unsafe {
        for (x, y) in [(x, y), (z, y), (x, z), (z, z)] {
            standard::linear_sum(handle, n, 1.0, x, 1.0, y, z)?;
            standard::product(handle, n, x, y, z)?;
            standard::quotient(handle, n, x, y, z)?;
            standard::constraint_mask(handle, n, x, y, z, &mut verdict)?;
        }
        for x in [x, z] {
            standard::scale(handle, n, 1.0, x, z)?;
            standard::abs(handle, n, x, z)?;
            standard::inverse(handle, n, x, z)?;
            standard::add_constant(handle, n, x, 1.0, z)?;
            standard::compare(handle, n, 1.0, x, z)?;
            standard::inverse_test(handle, n, x, z, &mut verdict)?;
        }
        standard::fill(handle, n, 1.0, z)?;
        standard::max_norm(handle, n, x, result)?;
        standard::min(handle, n, x, result)?;
        standard::min_quotient(handle, n, x, y, result)?;
        standard::weighted_square_sum(handle, n, x, y, result)?;
        standard::weighted_square_sum_masked(handle, n, x, y, z, result)?;

        let (apart, mut with_output) = ([y.cast_const(); ENOUGH], [y.cast_const(); ENOUGH]);
        with_output[0] = z;
        for count in 1..=most_fused as i32 {
            for (xs, ys) in [(apart.as_ptr(), apart.as_ptr()), (with_output.as_ptr(), zs.as_ptr().cast())] {
                fused::linear_combination(handle, n, count, ones, xs, z)?;
                fused::scale_add_multi(handle, n, count, ones, x, ys, zs.as_ptr())?;
            }
            fused::dot_multi(handle, n, count, x, apart.as_ptr(), result)?;
        }

        let (mut scalars, extent) = (Spare::new(handle.scalar_stream()?), Extent { length: n, count: None });
        let (x, y, result) = (Vectors::single("x", x, 1), Vectors::single("y", y, 1), scalars.zeros(1)?);
        reductions::dot(handle, extent, x, y, result)?;
        reductions::asum(handle, extent, x, result)?;
    }
    Ok(handle.stream.synchronize()?)
}
