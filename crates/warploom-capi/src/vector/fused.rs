//! The operations that work on several vectors in one pass. Their lists of coefficients and addresses are on the host.

use warploom::prelude::*;
use warploom_blas::vector;

use super::operands::{Operand, Target, read};
use crate::handle::Handle;
use crate::memory::{adopt_apart, overlap};
use crate::status::{Result, checked, fail, size};

unsafe fn list<T: Copy>(name: &str, first: *const T, count: i32) -> Result<Vec<T>> {
    // SAFETY: the crate's contract.
    Ok(unsafe { std::slice::from_raw_parts(checked(name, first)?, size("count", count)?) }.to_vec())
}

/// z = the sum of c(j) xs(j), over `count` vectors. The lists of the three fused calls are on the host.
#[cfg_attr(false, export(dvector_linear_combination))]
pub unsafe fn linear_combination(
    handle: &Handle,
    n: i64,
    count: i32,
    c: *const f64,
    xs: *const *const f64,
    z: *mut f64,
) -> Result {
    let z = Target::new(handle, n, z)?;
    // SAFETY: the crate's contract.
    unsafe {
        let xs = list("xs", xs, count)?.into_iter().map(|x| z.input("xs", x)).collect::<Result<Vec<_>>>()?;
        let xs: Vec<_> = xs.iter().map(Operand::get).collect();
        Ok(vector::linear_combination(&list("c", c, count)?, &xs, &mut z.array()?, &handle.stream)?)
    }
}

/// zs(j) = a(j) x + ys(j). The outputs must not overlap each other.
#[cfg_attr(false, export(dvector_scale_add_multi))]
pub unsafe fn scale_add_multi(
    handle: &Handle,
    n: i64,
    count: i32,
    a: *const f64,
    x: *const f64,
    ys: *const *const f64,
    zs: *const *mut f64,
) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        let zs = list("zs", zs, count)?.into_iter().map(|z| Target::new(handle, n, z)).collect::<Result<Vec<_>>>()?;
        let mut written: Vec<_> = zs.iter().map(Target::addresses).collect();
        written.sort_unstable_by_key(|range| range.start);
        if written.windows(2).any(|pair| overlap(&pair[0], &pair[1])) {
            fail!(InvalidPointer, "two of `zs` overlap");
        }
        let x = adopt_apart("x", x, size("n", n)?, &written, &handle.stream)?;
        let ys = zs.iter().zip(list("ys", ys, count)?).map(|(z, y)| z.input_among("ys", y, &written));
        let (ys, zs) = (ys.collect::<Result<Vec<_>>>()?, zs.iter().map(|z| z.array()));
        let mut zs = zs.collect::<Result<Vec<_>>>()?;
        let ys: Vec<_> = ys.iter().map(Operand::get).collect();
        let mut zs: Vec<_> = zs.iter_mut().map(Array::view_mut).collect();
        Ok(vector::scale_add_multi(&list("a", a, count)?, &x, &ys, &mut zs, &handle.stream)?)
    }
}

/// results(j) = the dot product of x and ys(j).
#[cfg_attr(false, export(dvector_dot_multi))]
pub unsafe fn dot_multi(
    handle: &Handle,
    n: i64,
    count: i32,
    x: *const f64,
    ys: *const *const f64,
    results: *mut f64,
) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        let ys = list("ys", ys, count)?.into_iter().map(|y| read(handle, "ys", y, n)).collect::<Result<Vec<_>>>()?;
        let ys: Vec<_> = ys.iter().map(Array::view).collect();
        let dots = vector::dot_multi(&read(handle, "x", x, n)?, &ys, &handle.stream)?;
        checked("results", results)?.copy_from(dots.as_ptr(), dots.len());
    }
    Ok(())
}
