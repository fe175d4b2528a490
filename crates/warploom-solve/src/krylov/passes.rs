//! Drives a method, pass after pass, until the true residual is small enough or stops falling.

use std::time::Instant;

use warploom::Result;
use warploom::prelude::*;

use super::batch::{Batches, LONGEST_BATCH};
use super::{Iteration, Step, System};
use crate::{Control, Outcome, Progress, Stop, Value};

/// How slow a method may be before it counts as stalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// It was asked for, or nothing else is left to try.
    Full,
    /// Another method is waiting.
    Short,
}

impl Patience {
    /// What a pass must multiply the true residual by, at most, to earn another. A long pass must gain more, or
    /// GMRES would creep for minutes on a singular matrix.
    fn worthwhile_factor(self, steps: usize) -> f64 {
        let for_its_length = 0.999_f64.powf(steps.saturating_sub(100) as f64).max(0.5);
        for_its_length.min(if self == Self::Full { 0.999 } else { 0.9 })
    }
}

pub(super) struct Passes<'s, 'a, T: Value> {
    system: System<'s, T>,
    iteration: &'a mut dyn Iteration<T>,
    control: &'a Control,
    patience: Patience,
    stream: &'a Stream,
    batches: Batches,
    /// So far. Its `stop` is the last pass's, where `Converged` means only by the method's own estimate.
    outcome: Outcome,
}

impl<'s, 'a, T: Value> Passes<'s, 'a, T> {
    pub fn new(
        system: System<'s, T>,
        iteration: &'a mut dyn Iteration<T>,
        control: &'a Control,
        patience: Patience,
        stream: &'a Stream,
    ) -> Self {
        let batches = Batches::new(system.is_recordable(), stream);
        let outcome = Outcome { stop: Stop::Stalled, iterations: 0, residual: 0.0, bytes: 0 };
        Self { system, iteration, control, patience, stream, batches, outcome }
    }

    pub fn solve(mut self, b: ArrayView<'_, T>, mut x: ArrayViewMut<'_, T>) -> Result<Outcome> {
        let (stream, tolerance) = (self.stream, self.control.tolerance);
        let length_of_b = self.unit_residual(b, None)?;
        if length_of_b == 0.0 {
            x.fill(T::ZERO, stream)?;
            return Ok(Outcome { stop: Stop::Converged, ..self.outcome });
        } else if !length_of_b.is_finite() {
            refuse!("the right-hand side holds a value that is infinite, NaN or too large to sum");
        }
        let mut candidate = x.to_array(stream)?;
        self.outcome.residual = self.unit_residual(b, Some(&candidate))? / length_of_b;
        if !self.outcome.residual.is_finite() {
            refuse!("the first residual is not finite: look for NaN in the matrix and the initial guess");
        }

        while self.outcome.residual > tolerance {
            let before = self.outcome.residual;
            // Once the method's estimate has proved too hopeful, it must aim lower.
            let aim = if self.outcome.stop == Stop::Converged { tolerance / 2.0 } else { tolerance };
            let steps;
            (steps, self.outcome.stop) = self.pass(aim / before)?;
            if steps == 0 {
                return Ok(self.outcome);
            }
            let correction = self.iteration.correction(steps, &mut self.system, stream)?;
            let length = T::from_real(T::Real::from_f64(before * length_of_b));
            warploom_blas::axpy::<T, T>(length, correction, candidate.view_mut(), stream)?;
            let after = self.unit_residual(b, Some(&candidate))? / length_of_b;

            let stop = self.outcome.stop;
            if after < before || (stop == Stop::IterationLimit && self.iteration.always_descends() && after.is_finite())
            {
                x.copy_from(candidate.view(), stream)?;
                self.outcome.residual = after;
            }
            let may_go_on = !matches!(stop, Stop::IterationLimit | Stop::Indefinite);
            if !(after <= tolerance || (may_go_on && after <= before * self.patience.worthwhile_factor(steps))) {
                return Ok(Outcome {
                    stop: if stop == Stop::Converged { Stop::Rounding } else { stop },
                    ..self.outcome
                });
            }
        }
        Ok(Outcome { stop: Stop::Converged, ..self.outcome })
    }

    fn unit_residual(&mut self, b: ArrayView<'_, T>, x: Option<&Array<T>>) -> Result<f64> {
        self.system.unit_residual(b, x, self.iteration.residual()?, self.stream)
    }

    /// Iterates until the unit residual has shrunk to `factor`. Returns the steps taken, and why no more were.
    fn pass(&mut self, factor: f64) -> Result<(usize, Stop)> {
        let (stream, epsilon) = (self.stream, T::Real::EPSILON.to_f64());
        // One pass cannot gain more digits than there are, and must gain something.
        let goal = T::Real::from_f64(factor.clamp(epsilon, 0.99).powi(2));
        self.system.goal.fill(goal, stream)?;
        self.iteration.start(&mut self.system, stream)?;
        let (mut done, mut estimate, mut lowest, mut lowest_at) = (0, 1.0, 1.0, 0);
        loop {
            let left = self.control.max_iterations - self.outcome.iterations;
            let steps = self.iteration.next(self.batches.length(done).min(left));
            if steps.is_empty() {
                return Ok((done, if left == 0 { Stop::IterationLimit } else { Stop::Stalled }));
            }
            let start = Instant::now();
            self.batches
                .run(steps.clone(), stream, |stream| self.iteration.queue(steps.clone(), &mut self.system, stream))?;
            let results = self.iteration.read(steps, goal, stream)?;
            self.batches.learn(results.len(), start.elapsed());

            for result in results {
                let (square, vectors) = match result {
                    Step::Taken { square, vectors } => (square, vectors),
                    Step::Refused(stop) => return Ok((done, stop)),
                };
                (done, estimate) = (done + 1, square.to_f64().sqrt());
                self.count_iteration(estimate, vectors);
                if square <= goal {
                    return Ok((done, Stop::Converged));
                } else if estimate < 0.99 * lowest {
                    (lowest, lowest_at) = (estimate, done);
                }
            }
            // The device does not know of these two reasons, so they are heeded only where every batch would end.
            if done % LONGEST_BATCH == 0 && estimate * epsilon > 1.0 {
                return Ok((done, Stop::Diverged));
            } else if done % LONGEST_BATCH == 0 && done - lowest_at > self.iteration.longest_plateau().max(lowest_at) {
                return Ok((done, Stop::Stalled));
            }
        }
    }

    fn count_iteration(&mut self, estimate: f64, vectors: usize) {
        let System { operator, preconditioner, is_fused, .. } = &self.system;
        let vector = operator.size() * size_of::<T>();
        let preconditioning = if *is_fused { 0 } else { preconditioner.bytes() + 2 * vector };
        let product = operator.bytes() + 2 * vector + preconditioning;
        self.outcome.bytes += (self.iteration.products() * product + vectors * vector) as u64;
        self.outcome.iterations += 1;
        if let Some(observer) = &self.control.observer {
            observer(Progress { iterations: self.outcome.iterations, estimate: estimate * self.outcome.residual });
        }
    }
}
