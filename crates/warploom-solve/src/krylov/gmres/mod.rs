//! GMRES, preconditioned on the right. A pass is one cycle between restarts.
//!
//! The device builds the basis by classical Gram-Schmidt, done twice: that keeps it orthogonal, and needs three sums
//! across processes however long it is. The device never waits for the least-squares problem, which the host updates
//! after each batch; vectors past convergence are just not used.

mod least_squares;

use std::ops::Range;

use least_squares::LeastSquares;
use warploom::Result;
use warploom::prelude::*;

use super::{Iteration, Step, System};
use crate::{Stop, Value};

/// The neighbouring elements that one call combines, so that a CPU's loop over the basis works on whole vectors.
const GROUP: usize = 4;
/// The vectors that a CPU combines in one pass; it cannot fetch ahead in many more.
const STREAMS: usize = 8;

/// Takes a combination of the basis from `w`, and gives the squared length of what is left.
#[kernel]
fn take_away<T: Field>(#[index] i: usize, w: &mut [T; GROUP], basis: View<[T; GROUP], 2>, amounts: &[T]) -> T {
    let mut left = *w;
    for j in 0..amounts.len() {
        let (amount, vector) = (amounts[j], basis[[j, i]]);
        #[unroll]
        for k in 0..GROUP {
            left[k] -= amount * vector[k];
        }
    }
    *w = left;
    T::from_real((left[0].norm_sqr() + left[1].norm_sqr()) + (left[2].norm_sqr() + left[3].norm_sqr()))
}

#[kernel]
fn normalize<T: Field>(v: &mut T, z: &mut T, weight: &T, square: T) {
    *v = if square.re() > T::Real::ZERO { v.scale(square.re().sqrt().recip()) } else { T::ZERO };
    *z = *weight * *v;
}

/// Where a step's sums begin. Step `j` has `j + 1` from each projection, and then the squared length that is left.
fn first_sum(step: usize) -> usize {
    step * (step + 2)
}

pub(super) struct Gmres<T> {
    size: usize,
    restart: usize,
    /// A vector a row, padded with zeros to whole groups.
    basis: Array<T, 2>,
    /// The newest vector, preconditioned.
    z: Array<T>,
    sums: Array<T>,
    least_squares: LeastSquares<T>,
}

impl<T: Value> Gmres<T> {
    pub fn new(size: usize, restart: usize, stream: &Stream) -> Result<Self> {
        let basis = Array::zeros([restart + 1, size.next_multiple_of(GROUP)], stream)?;
        let (z, sums) = (Array::zeros(size, stream)?, Array::zeros(first_sum(restart), stream)?);
        Ok(Self { size, restart, basis, z, sums, least_squares: LeastSquares::new() })
    }
}

/// The first `count` vectors of a basis, and the one after them.
fn split<T: Value>(basis: &mut Array<T, 2>, count: usize) -> Result<(ArrayViewMut<'_, T, 2>, ArrayViewMut<'_, T>)> {
    let (earlier, later) = basis.view_mut().split_at(0, count)?;
    Ok((earlier, later.indexed(0, 0)?))
}

fn subtract<T: Value>(
    w: ArrayViewMut<'_, T>,
    basis: ArrayView<'_, T, 2>,
    amounts: ArrayView<'_, T>,
    mut square: ArrayViewMut<'_, T, 0>,
    stream: &Stream,
) -> Result<()> {
    let groups = w.len() / GROUP;
    let mut w = w.reshaped([groups, GROUP])?.grouped::<GROUP, 1>()?;
    let basis = basis.reshaped([amounts.len(), groups, GROUP])?.grouped::<GROUP, 2>()?;
    let at_once = if stream.device().is_cpu() { STREAMS } else { amounts.len() };
    for first in (0..amounts.len()).step_by(at_once) {
        let some = first..amounts.len().min(first + at_once);
        let launch = take_away(w.view_mut(), basis.sliced([some.clone(), 0..groups])?, amounts.sliced(some)?);
        launch.reduce_into(Sum, square.view_mut(), stream)?;
    }
    Ok(())
}

impl<T: Value> Iteration<T> for Gmres<T> {
    fn products(&self) -> usize {
        1
    }

    fn longest_plateau(&self) -> usize {
        self.restart
    }

    fn residual(&mut self) -> Result<ArrayViewMut<'_, T>> {
        self.basis.view_mut().indexed::<1>(0, 0)?.sliced(0..self.size)
    }

    fn start(&mut self, system: &mut System<'_, T>, stream: &Stream) -> Result<()> {
        self.least_squares = LeastSquares::new();
        let first = self.basis.view().indexed::<1>(0, 0)?.sliced(0..self.size)?;
        system.preconditioner.apply(first, self.z.view_mut(), stream)
    }

    fn next(&self, most: usize) -> Range<usize> {
        let done = self.least_squares.columns();
        done..self.restart.min(done + most)
    }

    fn queue(&mut self, steps: Range<usize>, system: &mut System<'_, T>, stream: &Stream) -> Result<()> {
        for step in steps {
            let (count, size) = (step + 1, self.size);
            let (basis, mut w) = split(&mut self.basis, count)?;
            let (mut projections, mut square) =
                self.sums.slice_mut(first_sum(step)..first_sum(count))?.split_at(0, 2 * count)?;
            system.operator.apply(self.z.view(), w.slice_mut(0..size)?, stream)?;
            for round in 0..2 {
                let mut amounts = projections.slice_mut(round * count..(round + 1) * count)?;
                warploom_blas::dotc_batched(
                    basis.view(),
                    w.view().broadcast::<2>(0, count)?,
                    amounts.view_mut(),
                    stream,
                )?;
                system.operator.sum_across(amounts.view_mut(), stream)?;
                subtract(w.view_mut(), basis.view(), amounts.view(), square.at_mut(0)?, stream)?;
            }
            system.operator.sum_across(square.view_mut(), stream)?;
            normalize(w.slice_mut(0..size)?, &mut self.z, &system.weights, square.at(0)?).run(stream)?;
            system.precondition_unfused(w.slice(0..size)?, &mut self.z, stream)?;
        }
        Ok(())
    }

    fn read(&mut self, steps: Range<usize>, _: T::Real, stream: &Stream) -> Result<Vec<Step<T::Real>>> {
        let first = first_sum(steps.start);
        let sums = self.sums.slice(first..first_sum(steps.end))?.to_vec(stream)?;
        let judge = |step: usize| {
            let (once, again) = sums[first_sum(step) - first..].split_at(step + 1);
            let column = once.iter().zip(again).map(|(&once, &again)| once + again).collect();
            match self.least_squares.add_column(column, again[step + 1].re().sqrt()) {
                Some(square) => Step::Taken { square, vectors: 4 * (step + 1) + 10 },
                None => Step::Refused(Stop::Breakdown),
            }
        };
        Ok(steps.map(judge).collect())
    }

    fn correction(&mut self, steps: usize, system: &mut System<'_, T>, stream: &Stream) -> Result<ArrayView<'_, T>> {
        let amounts: Vec<T> = self.least_squares.solve(steps).into_iter().map(|amount| -amount).collect();
        let amounts = Array::from_slice(&amounts, stream)?;
        let (basis, mut w) = split(&mut self.basis, steps)?;
        w.fill(T::ZERO, stream)?;
        subtract(w.view_mut(), basis.view(), amounts.view(), self.sums.at_mut(0)?, stream)?;
        system.preconditioner.apply(w.slice(0..self.size)?, self.z.view_mut(), stream)?;
        Ok(self.z.view())
    }
}
