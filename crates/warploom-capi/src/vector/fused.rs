//! The operations that work on several vectors in one pass. Their lists of coefficients and addresses are on the host.

use warploom_blas::vector;

use super::operands::{Operand, Target, read};
use crate::arguments::{checked, size};
use crate::handle::Handle;
use crate::memory::overlap;
use crate::status::{Result, fail};

unsafe fn list<'a, T>(name: &str, first: *const T, count: i32) -> Result<&'a [T]> {
    // SAFETY: the crate's contract.
    Ok(unsafe { std::slice::from_raw_parts(checked(name, first)?, size("count", count)?) })
}

/// As `collect`, which would not know the length and so allocate several times.
fn gather<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut gathered = Vec::with_capacity(items.len());
    for item in items {
        gathered.push(item?);
    }
    Ok(gathered)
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
        let xs = gather(list("xs", xs, count)?.iter().map(|&x| z.input("xs", x)))?;
        let xs: Vec<_> = xs.iter().map(Operand::get).collect();
        Ok(vector::linear_combination(list("c", c, count)?, &xs, z.view()?, &handle.stream)?)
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
        let zs = gather(list("zs", zs, count)?.iter().map(|&z| Target::new(handle, n, z)))?;
        let mut written: Vec<_> = zs.iter().map(Target::addresses).collect();
        written.sort_unstable_by_key(|range| range.start);
        if written.windows(2).any(|pair| overlap(&pair[0], &pair[1])) {
            fail!(InvalidPointer, "two of `zs` overlap");
        }
        let x = handle.read_apart("x", x, size("n", n)?, &written)?;
        let ys = zs.iter().zip(list("ys", ys, count)?).map(|(z, &y)| z.input_among("ys", y, &written));
        let (ys, mut zs) = (gather(ys)?, gather(zs.iter().map(|z| z.view()))?);
        let ys: Vec<_> = ys.iter().map(Operand::get).collect();
        Ok(vector::scale_add_multi(list("a", a, count)?, x.view(), &ys, &mut zs, &handle.stream)?)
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
        let ys = gather(list("ys", ys, count)?.iter().map(|&y| read(handle, "ys", y, n)))?;
        let dots = vector::dot_multi(read(handle, "x", x, n)?, &ys, &handle.stream)?;
        checked("results", results)?.copy_from(dots.as_ptr(), dots.len());
    }
    Ok(())
}
