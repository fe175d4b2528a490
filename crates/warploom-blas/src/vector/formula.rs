//! Runs an elementwise formula whichever of its inputs are its output, reading each vector once.

use warploom::prelude::*;
use warploom::{All, Kernel, Launch, Result};

use super::Input;

/// What an operation does at one index, with its coefficients.
#[device]
pub(super) trait Formula<T>: Element {
    type Verdict: Verdict;

    /// A formula of one input ignores `y`.
    fn apply(self, x: T, y: T, z: &mut T) -> Self::Verdict;
}

/// What a formula says of an index: nothing, or whether it passes a test.
pub(super) trait Verdict: Element {
    fn of_all(launch: Launch<impl Kernel<Output = Self>>, stream: &Stream) -> Result<Self>;
}

impl Verdict for () {
    #[inline]
    fn of_all(launch: Launch<impl Kernel<Output = ()>>, stream: &Stream) -> Result<()> {
        launch.run(stream)
    }
}

impl Verdict for bool {
    #[inline]
    fn of_all(launch: Launch<impl Kernel<Output = bool>>, stream: &Stream) -> Result<bool> {
        launch.reduce(All, stream)?.get()
    }
}

#[kernel]
fn of_x_and_y<T: Real, F: Formula<T>>(formula: F, x: &T, y: &T, z: &mut T) -> F::Verdict {
    formula.apply(*x, *y, z)
}

#[kernel]
fn of_x_and_z<T: Real, F: Formula<T>>(formula: F, x: &T, z: &mut T) -> F::Verdict {
    formula.apply(*x, *z, z)
}

#[kernel]
fn of_z_and_y<T: Real, F: Formula<T>>(formula: F, y: &T, z: &mut T) -> F::Verdict {
    formula.apply(*z, *y, z)
}

#[kernel]
fn of_z<T: Real, F: Formula<T>>(formula: F, z: &mut T) -> F::Verdict {
    formula.apply(*z, *z, z)
}

pub(super) fn unary<T: Real, F: Formula<T>>(
    formula: F,
    x: Input<T>,
    z: ArrayViewMut<T>,
    stream: &Stream,
) -> Result<F::Verdict> {
    match x {
        Input::Vector(x) => Verdict::of_all(of_x_and_z::<T, F>(formula, x, z), stream),
        Input::Output => Verdict::of_all(of_z::<T, F>(formula, z), stream),
    }
}

pub(super) fn binary<T: Real, F: Formula<T>>(
    formula: F,
    [x, y]: [Input<T>; 2],
    z: ArrayViewMut<T>,
    stream: &Stream,
) -> Result<F::Verdict> {
    match (x, y) {
        (Input::Vector(x), Input::Vector(y)) => Verdict::of_all(of_x_and_y::<T, F>(formula, x, y, z), stream),
        (Input::Output, Input::Vector(y)) => Verdict::of_all(of_z_and_y::<T, F>(formula, y, z), stream),
        (x, Input::Output) => unary(formula, x, z, stream),
    }
}
