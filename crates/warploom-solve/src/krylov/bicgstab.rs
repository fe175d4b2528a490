//! BiCGStab, preconditioned on the right, in six kernels an iteration.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::ledger::{Ledger, TwoSums};
use super::{Iteration, Step, System};
use crate::{Stop, Value};

/// `shadow · v`.
const PIVOT: usize = 0;
/// `t · s`, where `s` is the residual after the first half of the step.
const OVERLAP: usize = 1;
/// `t · t`.
const STRETCH: usize = 2;
/// `shadow · r`.
const RHO: usize = 3;
/// `r · r`.
const SQUARE: usize = 4;

/// The length of the second half of a step, which minimises the residual; zero if there is no such length.
#[device]
#[inline(always)]
fn smoothing<T: Field>(overlap: T, stretch: T) -> T {
    let omega = overlap.unscale(stretch.re());
    if Field::is_finite(omega) { omega } else { T::ZERO }
}

/// The length of the first half, or zero if no step may be taken. The overlap is then zero, so none ever is again.
#[device]
#[inline(always)]
fn step_length<T: Field>(before: [T; 5], pivot: T, goal: T::Real) -> T {
    let alpha = before[RHO] / pivot;
    let is_open = (before[SQUARE].re() > goal) & (smoothing(before[OVERLAP], before[STRETCH]) != T::ZERO);
    if is_open & Field::is_finite(alpha) { alpha } else { T::ZERO }
}

#[kernel]
fn first_half<T: Field>(r: &mut T, z: &mut T, v: &T, weight: &T, before: [T; 5], pivot: T, goal: T::Real) {
    let alpha = step_length(before, pivot, goal);
    if alpha != T::ZERO {
        *r -= alpha * *v;
        *z = *weight * *r;
    }
}

#[kernel]
fn measure<T: Field>(t: &T, s: &T, before: [T; 5], pivot: T, goal: T::Real) -> [T; 2] {
    let overlap = if step_length(before, pivot, goal) == T::ZERO { T::ZERO } else { t.conj() * *s };
    [overlap, T::from_real(t.norm_sqr())]
}

#[kernel]
fn second_half<T: Field>(r: &mut T, t: &T, shadow: &T, now: [T; 3]) -> [T; 2] {
    let omega = smoothing(now[OVERLAP], now[STRETCH]);
    let next = if omega == T::ZERO { *r } else { *r - omega * *t };
    *r = next;
    [shadow.conj() * next, T::from_real(next.norm_sqr())]
}

#[kernel]
#[allow(clippy::too_many_arguments)]
fn advance<T: Field>(
    x: &mut T,
    p: &mut T,
    y: &mut T,
    z: &T,
    r: &T,
    v: &T,
    weight: &T,
    before: [T; 5],
    now: [T; 5],
    goal: T::Real,
) {
    let (alpha, omega) = (step_length(before, now[PIVOT], goal), smoothing(now[OVERLAP], now[STRETCH]));
    let beta = now[RHO] / before[RHO] * (alpha / omega);
    if alpha != T::ZERO {
        *x += alpha * *y + omega * *z;
        *p = *r + beta * (*p - omega * *v);
        *y = *weight * *p;
    }
}

pub(super) struct BiCgStab<T> {
    x: Array<T>,
    r: Array<T>,
    /// The first residual of the pass.
    shadow: Array<T>,
    p: Array<T>,
    /// `p` preconditioned.
    y: Array<T>,
    /// `A y`.
    v: Array<T>,
    /// `s` preconditioned.
    z: Array<T>,
    /// `A z`.
    t: Array<T>,
    ledger: Ledger<T, 5>,
}

impl<T: Value> BiCgStab<T> {
    pub fn new(size: usize, stream: &Stream) -> Result<Self> {
        let [x, r, shadow, p, y, v, z, t] = std::array::from_fn(|_| Array::zeros(size, stream));
        Ok(Self { x: x?, r: r?, shadow: shadow?, p: p?, y: y?, v: v?, z: z?, t: t?, ledger: Ledger::new(stream)? })
    }
}

impl<T: Value> Iteration<T> for BiCgStab<T> {
    fn products(&self) -> usize {
        2
    }

    fn longest_plateau(&self) -> usize {
        500
    }

    fn residual(&mut self) -> Result<ArrayViewMut<'_, T>> {
        Ok(self.r.view_mut())
    }

    fn start(&mut self, system: &mut System<'_, T>, stream: &Stream) -> Result<()> {
        self.x.fill(T::ZERO, stream)?;
        self.shadow.copy_from(self.r.view(), stream)?;
        self.p.copy_from(self.r.view(), stream)?;
        system.preconditioner.apply(self.p.view(), self.y.view_mut(), stream)?;
        self.ledger.latest()?.fill(T::ONE, stream)
    }

    fn next(&self, most: usize) -> Range<usize> {
        Ledger::<T, 5>::steps(most)
    }

    fn queue(&mut self, steps: Range<usize>, system: &mut System<'_, T>, stream: &Stream) -> Result<()> {
        let Self { x, r, shadow, p, y, v, z, t, ledger } = self;
        ledger.carry(steps.start, stream)?;
        for step in steps {
            let (before, mut now) = ledger.rows(step)?;
            let (mut early, mut late) = now.view_mut().split_at(0, RHO)?;
            let (mut pivot, mut sums) = early.view_mut().split_at(0, OVERLAP)?;
            system.apply_and_sum([y, shadow], v, pivot.view_mut(), stream)?;
            first_half(&mut *r, &mut *z, &*v, &system.weights, &before, pivot.at(0)?, &system.goal).run(stream)?;
            system.precondition_unfused(r.view(), z, stream)?;

            system.operator.apply(z.view(), t.view_mut(), stream)?;
            let launch = measure(&*t, &*r, &before, pivot.at(0)?, &system.goal);
            launch.reduce_into(TwoSums, sums.view_mut().grouped()?, stream)?;
            system.operator.sum_across(sums, stream)?;
            let launch = second_half(&mut *r, &*t, &*shadow, early.view().grouped()?);
            launch.reduce_into(TwoSums, late.view_mut().grouped()?, stream)?;
            system.operator.sum_across(late, stream)?;

            let (weights, now) = (&system.weights, now.view().grouped()?);
            advance(&mut *x, &mut *p, &mut *y, &*z, &*r, &*v, weights, &before, now, &system.goal).run(stream)?;
            system.precondition_unfused(p.view(), y, stream)?;
        }
        Ok(())
    }

    fn read(&mut self, steps: Range<usize>, goal: T::Real, stream: &Stream) -> Result<Vec<Step<T::Real>>> {
        self.ledger.read(steps.start, stream, |before, now| match step_length(before, now[PIVOT], goal) == T::ZERO {
            true => Step::Refused(Stop::Breakdown),
            false => Step::Taken { square: now[SQUARE].re(), vectors: 22 },
        })
    }

    fn correction(&mut self, _: usize, _: &mut System<'_, T>, _: &Stream) -> Result<ArrayView<'_, T>> {
        Ok(self.x.view())
    }
}
