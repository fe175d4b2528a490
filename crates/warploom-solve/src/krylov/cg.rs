//! Preconditioned conjugate gradients, in three kernels an iteration.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::ledger::{Ledger, TwoSums};
use super::{Iteration, Step, System};
use crate::{Stop, Value};

/// `p · A p`.
const CURVATURE: usize = 0;
/// `r · z`, where `z` is the preconditioned residual.
const RHO: usize = 1;
/// `r · r`.
const SQUARE: usize = 2;

/// The step along the direction, or zero if none may be taken. Nothing changes then, so none is taken ever after.
#[device]
#[inline(always)]
fn step_length<T: Field>(before: [T; 3], curvature: T, goal: T::Real) -> T::Real {
    let alpha = before[RHO].re() / curvature.re();
    let may_step = (before[SQUARE].re() > goal) & (alpha > T::Real::ZERO) & (alpha < T::Real::INFINITY);
    if may_step { alpha } else { T::Real::ZERO }
}

#[kernel]
fn descend<T: Field>(r: &mut T, q: &T, weight: &T, before: [T; 3], curvature: T, goal: T::Real) -> [T; 2] {
    let alpha = step_length(before, curvature, goal);
    let next = if alpha == T::Real::ZERO { *r } else { *r - q.scale(alpha) };
    *r = next;
    [weight.scale(next.norm_sqr()), T::from_real(next.norm_sqr())]
}

#[kernel]
fn turn<T: Field>(x: &mut T, p: &mut T, z: &T, weight: &T, before: [T; 3], now: [T; 3], goal: T::Real) {
    let (alpha, beta) = (step_length(before, now[CURVATURE], goal), now[RHO].re() / before[RHO].re());
    if alpha != T::Real::ZERO {
        *x += p.scale(alpha);
        *p = *weight * *z + p.scale(beta);
    }
}

pub(super) struct Cg<T> {
    x: Array<T>,
    r: Array<T>,
    p: Array<T>,
    /// `A p`, and later in the iteration `z`.
    q: Array<T>,
    ledger: Ledger<T, 3>,
    unknowns: usize,
}

impl<T: Value> Cg<T> {
    pub fn new(size: usize, unknowns: usize, stream: &Stream) -> Result<Self> {
        let vector = || Array::zeros(size, stream);
        Ok(Self { x: vector()?, r: vector()?, p: vector()?, q: vector()?, ledger: Ledger::new(stream)?, unknowns })
    }
}

impl<T: Value> Iteration<T> for Cg<T> {
    fn products(&self) -> usize {
        1
    }

    fn longest_plateau(&self) -> usize {
        self.unknowns.saturating_mul(2).max(500)
    }

    fn always_descends(&self) -> bool {
        true
    }

    fn residual(&mut self) -> Result<ArrayViewMut<'_, T>> {
        Ok(self.r.view_mut())
    }

    fn start(&mut self, system: &mut System<'_, T>, stream: &Stream) -> Result<()> {
        self.x.fill(T::ZERO, stream)?;
        system.preconditioner.apply(self.r.view(), self.p.view_mut(), stream)?;
        let mut sums = self.ledger.latest()?;
        sums.fill(T::ONE, stream)?;
        warploom_blas::dotc_into(self.r.view(), self.p.view(), sums.at_mut(RHO)?, stream)?;
        system.operator.sum_across(sums.sliced(RHO..RHO + 1)?, stream)
    }

    fn next(&self, most: usize) -> Range<usize> {
        Ledger::<T, 3>::steps(most)
    }

    fn queue(&mut self, steps: Range<usize>, system: &mut System<'_, T>, stream: &Stream) -> Result<()> {
        let Self { x, r, p, q, ledger, .. } = self;
        ledger.carry(steps.start, stream)?;
        for step in steps {
            let (before, mut now) = ledger.rows(step)?;
            let (mut curvature, mut sums) = now.view_mut().split_at(0, RHO)?;
            system.apply_and_sum([p, p], q, curvature.view_mut(), stream)?;
            descend(&mut *r, &*q, &system.weights, &before, curvature.at(0)?, &system.goal).reduce_into(
                TwoSums,
                sums.view_mut().grouped()?,
                stream,
            )?;
            if !system.is_fused {
                system.preconditioner.apply(r.view(), q.view_mut(), stream)?;
                warploom_blas::dotc_into(r.view(), q.view(), sums.at_mut(0)?, stream)?;
            }
            system.operator.sum_across(sums, stream)?;
            let z = if system.is_fused { &*r } else { &*q };
            turn(&mut *x, &mut *p, z, &system.weights, &before, now.view().grouped()?, &system.goal).run(stream)?;
        }
        Ok(())
    }

    fn read(&mut self, steps: Range<usize>, goal: T::Real, stream: &Stream) -> Result<Vec<Step<T::Real>>> {
        self.ledger.read(steps.start, stream, |before, now| {
            if step_length(before, now[CURVATURE], goal) != T::Real::ZERO {
                Step::Taken { square: now[SQUARE].re(), vectors: 10 }
            } else if Field::is_finite(before[RHO]) && Field::is_finite(now[CURVATURE]) {
                Step::Refused(Stop::Indefinite)
            } else {
                Step::Refused(Stop::Breakdown)
            }
        })
    }

    fn correction(&mut self, _: usize, _: &mut System<'_, T>, _: &Stream) -> Result<ArrayView<'_, T>> {
        Ok(self.x.view())
    }
}
