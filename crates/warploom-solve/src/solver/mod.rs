//! A solver that chooses the block shape, the preconditioner and the method for a matrix.

mod built;
mod options;
mod stored;

use built::Built;
pub use options::{Options, Preconditioning};
pub use stored::StoredMatrix;
use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_sparse::{Advice, BlockMatrix, BlockShape, Pattern, SparseIndex};

use crate::krylov::{Patience, Problem};
use crate::survey::check_square;
use crate::{Control, Method, Operator, Outcome, Stage, Stop, Survey, Value};

/// The longest side of the blocks that are considered. Larger ones save too few indices to repay the counting.
const LARGEST_BLOCK: usize = 6;

/// A method and preconditioner that a solve tried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The method.
    pub method: Method,
    /// The preconditioner.
    pub preconditioner: Preconditioning,
    /// How it ended, or why the preconditioner could not be built.
    pub outcome: Result<Outcome>,
}

/// A preconditioner, or why there is none, and whether that is so for the present values.
struct Kept<T: Value, I: SparseIndex> {
    kind: Preconditioning,
    built: Result<Built<T, I>>,
    is_current: bool,
}

/// Solves systems with one sparse matrix, of which it keeps its own copy. See the [crate] for an example.
///
/// It begins with conjugate gradients if the matrix may be definite, and otherwise with BiCGStab. If a method fails, it
/// goes on from the best solution so far with a surer one; the next solve begins with the one that worked.
///
/// If the matrix is split among processes, all make each call together, with their own parts of the vectors.
pub struct Solver<T: Value, I: SparseIndex = i32, M: StoredMatrix<T, I> = BlockMatrix<T, I>> {
    options: Options,
    source: Pattern<I>,
    plan: M::Plan,
    matrix: M,
    survey: Survey,
    kept: Vec<Kept<T, I>>,
    successful: Option<(Method, Preconditioning)>,
    attempts: Vec<Attempt>,
    stages: Vec<Stage>,
}

fn bytes_of<T: Value, I: SparseIndex>(a: &impl StoredMatrix<T, I>) -> u64 {
    a.operator().bytes() as u64
}

/// The process with the most values decides.
fn fastest_square_block<T: Value, I: SparseIndex>(a: &impl StoredMatrix<T, I>, stream: &Stream) -> Result<BlockShape> {
    let own = a.own();
    let advice = Advice::sampled(own, Advice::squares_up_to(LARGEST_BLOCK).filter(|&block| a.suits(block)), stream)?;
    let squares = advice.estimates().iter().filter(|estimate| estimate.block.rows() == estimate.block.columns());
    // Of equals, the matrix's own blocks need no conversion.
    let fastest = squares.min_by_key(|estimate| (estimate.time, estimate.block != own.block()));
    let votes = a.collect(&[own.values().len(), fastest.map_or(1, |estimate| estimate.block.rows())])?;
    let side = votes.as_chunks().0.iter().max().map_or(1, |&[_, side]| side);
    BlockShape::new(side, side)
}

// A crate reuses its dependencies' instances of a function that is never inlined, and with them all their kernels.
impl<T: Value, I: SparseIndex, M: StoredMatrix<T, I>> Solver<T, I, M> {
    /// Copies a square matrix into the blocks that suit it, and examines it.
    #[inline(never)]
    pub fn new(a: &M, options: Options, stream: &Stream) -> Result<Self> {
        check_square(a.whole_shape())?;
        let mut stages = Vec::new();
        let block = match options.block {
            Some(block) if block.rows() == block.columns() => block,
            Some(block) => refuse!("a solver's blocks must be square, but {block} is not"),
            None => Stage::measure(&mut stages, "choose blocks", stream, || {
                fastest_square_block(a, stream).map(|block| (block, 0))
            })?,
        };
        let name = if block == a.own().block() { "copy".into() } else { format!("reblock to {block}") };
        let (plan, matrix) = Stage::measure(&mut stages, name, stream, || {
            let (matrix, plan) = a.copy_in(block, stream)?;
            let bytes = bytes_of(a) + bytes_of(&matrix);
            Ok::<_, Error>(((plan, matrix), bytes))
        })?;
        let survey = Self::examine(&matrix, &mut stages, stream)?;
        let (source, kept, attempts) = (a.own().pattern().clone(), Vec::new(), Vec::new());
        Ok(Self { options, source, plan, matrix, survey, kept, successful: None, attempts, stages })
    }

    /// Takes new values from a matrix that shares its [`Pattern`] with the first. Nothing is analysed again.
    pub fn refresh(&mut self, a: &M, stream: &Stream) -> Result<()> {
        if !a.own().pattern().is_same(&self.source) {
            refuse!("a solver can only be refreshed from a matrix with the `Pattern` it was made for");
        }
        self.stages.clear();
        self.attempts.clear();
        self.kept.iter_mut().for_each(|kept| kept.is_current = false);
        Stage::measure(&mut self.stages, "refresh", stream, || {
            self.matrix.refresh_copy(a, &self.plan, stream)?;
            Ok::<_, Error>(((), bytes_of(a) + bytes_of(&self.matrix)))
        })?;
        self.survey = Self::examine(&self.matrix, &mut self.stages, stream)?;
        Ok(())
    }

    /// Solves `A x = b`. `x` holds the initial guess, and is left with the best solution found.
    ///
    /// # Errors
    ///
    /// As for [`Method::solve`], and if a preconditioner that the options demand cannot be built.
    pub fn solve<'a>(
        &mut self,
        b: impl Into<ArrayView<'a, T>>,
        x: impl Into<ArrayViewMut<'a, T>>,
        control: &Control,
        stream: &Stream,
    ) -> Result<Outcome> {
        self.climb_ladder(b.into(), x.into(), control, stream)
    }

    #[inline(never)]
    fn climb_ladder(
        &mut self,
        b: ArrayView<T>,
        mut x: ArrayViewMut<T>,
        control: &Control,
        stream: &Stream,
    ) -> Result<Outcome> {
        if !std::mem::take(&mut self.attempts).is_empty() {
            self.stages.clear();
        }
        let mut ladder = self.options.ladder(&self.survey, self.matrix.whole_shape()[0]);
        ladder.sort_by_key(|&rung| Some(rung) != self.successful);
        let mut total = Outcome { stop: Stop::Stalled, iterations: 0, residual: f64::NAN, bytes: 0 };
        for (index, &(method, kind)) in ladder.iter().enumerate() {
            let patience = if index + 1 == ladder.len() { Patience::Full } else { Patience::Short };
            let place = self.prepare(kind, stream)?;
            let preconditioner = match &mut self.kept[place].built {
                Ok(built) => built.preconditioner(),
                Err(error) if self.options.preconditioner.is_some() => return Err(error.clone()),
                Err(error) => {
                    self.attempts.push(Attempt { method, preconditioner: kind, outcome: Err(error.clone()) });
                    continue;
                }
            };
            let operator = &mut self.matrix.operator();
            let problem = Problem { operator, preconditioner, b: b.view(), x: x.view_mut() };
            let outcome = Stage::measure(&mut self.stages, format!("iterate {method}"), stream, || {
                method
                    .run(problem, &control.after(total.iterations), patience, stream)
                    .map(|outcome| (outcome, outcome.bytes))
            })?;
            self.attempts.push(Attempt { method, preconditioner: kind, outcome: Ok(outcome) });
            total = Outcome {
                iterations: total.iterations + outcome.iterations,
                bytes: total.bytes + outcome.bytes,
                ..outcome
            };
            // Far above the precision, rounding errors may be the fault of an unstable preconditioner.
            let is_at_precision = outcome.stop == Stop::Rounding && outcome.residual < 1e3 * T::Real::EPSILON.to_f64();
            if outcome.converged() {
                self.successful = Some((method, kind));
            }
            if outcome.converged() || outcome.stop == Stop::IterationLimit || is_at_precision {
                break;
            }
        }
        Ok(total)
    }

    /// The solver's copy of the matrix, in the blocks that it chose.
    pub fn matrix(&self) -> &M {
        &self.matrix
    }

    /// What the matrix's present values are like.
    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    /// What the last solve tried, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The timed parts of the last solve, after those of any set-up or refresh that came just before it.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    fn examine(matrix: &M, stages: &mut Vec<Stage>, stream: &Stream) -> Result<Survey> {
        let survey = Stage::measure(stages, "examine", stream, || {
            Survey::new(matrix, stream).map(|survey| (survey, bytes_of(matrix)))
        })?;
        match survey.non_finite_row {
            Some(row) => {
                refuse!("row {row} of the matrix, counting from 0, holds an infinite value or NaN")
            }
            None => Ok(survey),
        }
    }

    /// Builds or refreshes a preconditioner if need be, and gives its place. A bad pivot is kept there, not returned.
    fn prepare(&mut self, kind: Preconditioning, stream: &Stream) -> Result<usize> {
        let place = self.kept.iter().position(|kept| kept.kind == kind);
        if let Some(place) = place.filter(|&place| self.kept[place].is_current) {
            return Ok(place);
        }
        let (old, a) = (place.and_then(|place| self.kept.remove(place).built.ok()), &self.matrix);
        let name = if kind == Preconditioning::Jacobi { "scale (Jacobi)".into() } else { format!("set up {kind}") };
        let built = Stage::measure(&mut self.stages, name, stream, || {
            let mut built =
                old.map_or_else(|| Built::new(kind, a.own(), stream), |old| old.refreshed(a.own(), stream))?;
            let bytes =
                if kind == Preconditioning::None { 0 } else { bytes_of(a) + built.preconditioner().bytes() as u64 };
            Ok((built, bytes))
        });
        let is_staged = built.is_ok();
        let refusal = match &built {
            Ok(_) => None,
            Err(Error::Invalid(refusal)) => Some(refusal.clone()),
            Err(error) => return Err(error.clone()),
        };
        let built = a.first_refusal(refusal)?.map_or(built, |refusal| Err(Error::Invalid(refusal)));
        if is_staged && built.is_err() {
            // All processes list the same stages.
            self.stages.pop();
        }
        self.kept.push(Kept { kind, built, is_current: true });
        Ok(self.kept.len() - 1)
    }
}
