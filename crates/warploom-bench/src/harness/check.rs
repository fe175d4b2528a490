//! Compares results with what the host expects. A NaN never passes.

use anyhow::{Context, Result, ensure};
use warploom::prelude::*;

use super::Random;

const SAMPLES: usize = 200;

/// Checks that the error is within `tolerance`: relative above a magnitude of 1, and absolute below it.
pub fn check_close<T: Field>(got: T, expected: T, tolerance: f64) -> Result<()> {
    let wide = expected.convert::<c64>();
    let (error, size) = (Field::norm(got.convert::<c64>() - wide), Field::norm(wide));
    ensure!(error <= tolerance * size.max(1.0), "the result is {got}, but {expected} was expected");
    Ok(())
}

/// [`check_close`] for every element.
pub fn check_all_close<T: Field>(got: &[T], expected: &[T], tolerance: f64) -> Result<()> {
    ensure!(got.len() == expected.len(), "there are {} results, but {} were expected", got.len(), expected.len());
    let mut pairs = got.iter().zip(expected).enumerate();
    pairs.try_for_each(|(at, (&got, &expected))| {
        check_close(got, expected, tolerance).with_context(|| format!("at {at}"))
    })
}

/// [`check_close`] at both ends of an array and at places drawn between them.
pub fn check_sample<'a, T: Field, const N: usize>(
    array: impl Into<ArrayView<'a, T, N>>,
    stream: &Stream,
    tolerance: f64,
    expected: impl Fn([usize; N]) -> T,
) -> Result<()> {
    let (array, mut random) = (array.into(), Random::new(0));
    if array.is_empty() {
        return Ok(());
    }
    let drawn = (0..SAMPLES).map(|_| array.shape().map(|extent| random.below(extent)));
    [[0; N], array.shape().map(|extent| extent - 1)].into_iter().chain(drawn).try_for_each(|index| {
        check_close(array.at(index)?.get(stream)?, expected(index), tolerance).with_context(|| format!("at {index:?}"))
    })
}
