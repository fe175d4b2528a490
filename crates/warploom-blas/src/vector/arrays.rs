//! The same operations on slices of vectors, entry by entry. All operands are checked before anything is written.

use warploom::prelude::*;
use warploom::{Pending, Result};

use super::Input;
use super::norms::{kernels, root_mean};
use crate::batch::{check_lengths, check_one_each};

/// Checks that the outputs are alike, and that each named slice has one input like them for each.
fn check<T: Real>(
    operation: &str,
    inputs: &[(&str, &[Input<T>])],
    zs: &[ArrayViewMut<T>],
    stream: &Stream,
) -> Result<()> {
    let length = zs.first().map_or(0, |z| z.len());
    check_lengths(operation, "zs", zs.iter().map(|z| Some(z.view())), length, stream)?;
    inputs.iter().try_for_each(|(name, vectors)| {
        check_one_each(operation, name, vectors.len(), zs.len())?;
        check_lengths(operation, name, vectors.iter().map(|vector| vector.vector()), length, stream)
    })
}

/// `zs[i] = a * xs[i] + b * ys[i]`.
pub fn linear_sum<T: Real>(
    a: T,
    xs: &[Input<T>],
    b: T,
    ys: &[Input<T>],
    zs: &mut [ArrayViewMut<T>],
    stream: &Stream,
) -> Result<()> {
    check("linear_sum", &[("xs", xs), ("ys", ys)], zs, stream)?;
    zs.iter_mut().enumerate().try_for_each(|(i, z)| super::linear_sum(a, xs[i], b, ys[i], z, stream))
}

/// `zs[i] = c[i] * xs[i]`.
pub fn scale<T: Real>(c: &[T], xs: &[Input<T>], zs: &mut [ArrayViewMut<T>], stream: &Stream) -> Result<()> {
    check_one_each("scale", "c", c.len(), zs.len())?;
    check("scale", &[("xs", xs)], zs, stream)?;
    zs.iter_mut().enumerate().try_for_each(|(i, z)| super::scale(c[i], xs[i], z, stream))
}

/// Sets every element of every vector to `c`.
pub fn fill<T: Real>(c: T, zs: &mut [ArrayViewMut<T>], stream: &Stream) -> Result<()> {
    check("fill", &[], zs, stream)?;
    zs.iter_mut().try_for_each(|z| z.fill(c, stream))
}

/// `zs[i] = c[0] * xs[0][i] + c[1] * xs[1][i] + ...`.
pub fn linear_combination<T: Real>(
    c: &[T],
    xs: &[&[Input<T>]],
    zs: &mut [ArrayViewMut<T>],
    stream: &Stream,
) -> Result<()> {
    check_one_each("linear_combination", "c", c.len(), xs.len())?;
    xs.iter().try_for_each(|xs| check("linear_combination", &[("xs", xs)], zs, stream))?;
    let terms = |i: usize| xs.iter().map(|xs| xs[i]).collect::<Vec<_>>();
    zs.iter_mut().enumerate().try_for_each(|(i, z)| super::linear_combination(c, &terms(i), z, stream))
}

/// `zs[j][i] = a[j] * xs[i] + ys[j][i]`.
pub fn scale_add_multi<T: Real>(
    a: &[T],
    xs: &[ArrayView<T>],
    ys: &[&[Input<T>]],
    zs: &mut [&mut [ArrayViewMut<T>]],
    stream: &Stream,
) -> Result<()> {
    check_one_each("scale_add_multi", "a", a.len(), zs.len())?;
    check_one_each("scale_add_multi", "ys", ys.len(), zs.len())?;
    let inputs: Vec<_> = xs.iter().copied().map(Input::Vector).collect();
    ys.iter()
        .zip(&*zs)
        .try_for_each(|(ys, zs)| check("scale_add_multi", &[("xs", &inputs), ("ys", ys)], zs, stream))?;
    xs.iter().enumerate().try_for_each(|(i, x)| {
        let (ys, mut zs): (Vec<_>, Vec<_>) =
            ys.iter().zip(zs.iter_mut()).map(|(ys, zs)| (ys[i], zs[i].view_mut())).unzip();
        super::scale_add_multi(a, x, &ys, &mut zs, stream)
    })
}

/// [`wrms_norm`](super::wrms_norm) of each `xs[i]` with `ws[i]`.
pub fn wrms_norm<T: Real>(xs: &[ArrayView<T>], ws: &[ArrayView<T>], stream: &Stream) -> Result<Vec<T>> {
    root_means(xs, ws, |x, w| kernels::weighted_square(x, w).reduce(Sum, stream))
}

/// [`wrms_norm_masked`](super::wrms_norm_masked) of each `xs[i]` with `ws[i]`, under one mask.
pub fn wrms_norm_masked<'a, T: Real>(
    xs: &[ArrayView<T>],
    ws: &[ArrayView<T>],
    id: impl Into<ArrayView<'a, T>>,
    stream: &Stream,
) -> Result<Vec<T>> {
    let id = id.into();
    root_means(xs, ws, |x, w| kernels::masked_weighted_square(x, w, id).reduce(Sum, stream))
}

/// Queues every sum before it waits for the first.
fn root_means<T: Real>(
    xs: &[ArrayView<T>],
    ws: &[ArrayView<T>],
    sum: impl Fn(ArrayView<T>, ArrayView<T>) -> Result<Pending<T>>,
) -> Result<Vec<T>> {
    check_one_each("wrms_norm", "ws", ws.len(), xs.len())?;
    let sums = xs.iter().zip(ws).map(|(&x, &w)| sum(x, w)).collect::<Result<Vec<_>>>()?;
    sums.into_iter().zip(xs).map(|(sum, x)| Ok(root_mean(sum.get()?, x.len()))).collect()
}
