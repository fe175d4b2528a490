//! The Krylov methods, on any operator and preconditioner.
//!
//! A solve is a series of *passes*. Each scales the true residual to length one, and has a method find the correction
//! for it, starting from zero. So a method sees neither the initial guess nor the size of the right-hand side, and a
//! restart, a recovery from breakdown and a refinement against rounding are all the same thing: another pass.

mod batch;
mod bicgstab;
mod cg;
mod gmres;
mod ledger;
mod passes;
mod system;

use std::fmt;
use std::ops::Range;

pub(crate) use passes::Patience;
use system::System;
use warploom::Result;
use warploom::prelude::*;

use crate::{Control, Operator, Outcome, Preconditioner, Stop, Value};

/// A Krylov method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Conjugate gradients, for a Hermitian definite matrix.
    Cg,
    /// Stabilised biconjugate gradients, for any matrix. It needs little memory, but can break down.
    BiCgStab,
    /// The generalised minimal residual method, for any matrix. Its residual never grows.
    Gmres {
        /// The iterations between restarts, and so the number of vectors that it keeps.
        restart: usize,
    },
}

impl Method {
    /// Solves `A x = b` with this method alone. `x` holds the initial guess.
    ///
    /// Without convergence `x` is left with the least true residual seen between restarts; only conjugate gradients
    /// that run out of iterations give their last iterate. See [`Operator`] for an example.
    ///
    /// # Errors
    ///
    /// If lengths or devices differ, or the first residual is not finite. Failing to converge is not an error.
    pub fn solve<'a, T: Value>(
        self,
        mut operator: impl Operator<T>,
        mut preconditioner: impl Preconditioner<T>,
        b: impl Into<ArrayView<'a, T>>,
        x: impl Into<ArrayViewMut<'a, T>>,
        control: &Control,
        stream: &Stream,
    ) -> Result<Outcome> {
        let problem =
            Problem { operator: &mut operator, preconditioner: &mut preconditioner, b: b.into(), x: x.into() };
        self.run(problem, control, Patience::Full, stream)
    }

    pub(crate) fn run<T: Value>(
        self,
        problem: Problem<'_, '_, T>,
        control: &Control,
        patience: Patience,
        stream: &Stream,
    ) -> Result<Outcome> {
        control.check()?;
        problem.check(stream)?;
        let Problem { operator, preconditioner, b, x } = problem;
        let mut system = System::new(operator, preconditioner, stream)?;
        let (size, unknowns) = (b.len(), system.count_unknowns(stream)?);
        let iteration: &mut dyn Iteration<T> = match self {
            Self::Cg => &mut cg::Cg::new(size, unknowns, stream)?,
            Self::BiCgStab => &mut bicgstab::BiCgStab::new(size, stream)?,
            Self::Gmres { restart: 0 } => refuse!("GMRES cannot restart after 0 iterations"),
            Self::Gmres { restart } => &mut gmres::Gmres::new(size, restart.min(unknowns.max(1)), stream)?,
        };
        passes::Passes::new(system, iteration, control, patience, stream).solve(b, x)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cg => formatter.pad("CG"),
            Self::BiCgStab => formatter.pad("BiCGStab"),
            Self::Gmres { restart } => formatter.pad(&format!("GMRES({restart})")),
        }
    }
}

/// The operands of a solve, with their types erased so that a method is compiled once for each kind of number.
pub(crate) struct Problem<'s, 'v, T: Value> {
    pub operator: &'s mut dyn Operator<T>,
    pub preconditioner: &'s mut dyn Preconditioner<T>,
    pub b: ArrayView<'v, T>,
    pub x: ArrayViewMut<'v, T>,
}

impl<T: Value> Problem<'_, '_, T> {
    fn check(&self, stream: &Stream) -> Result<()> {
        let (size, here) = (self.operator.size(), stream.device());
        for (name, vector) in [("the right-hand side", self.b), ("the solution", self.x.view())] {
            let (length, device) = (vector.len(), vector.device());
            if length != size {
                refuse!("{name} has {length} values, but the matrix has {size} rows");
            } else if device != here {
                refuse!("{name} is on {device}, but the stream is on {here}");
            }
        }
        Ok(())
    }
}

/// What the host learns of one iteration.
enum Step<R> {
    /// It left a residual of this squared length, and read or wrote this many vectors beside its products'.
    Taken { square: R, vectors: usize },
    /// It could not be taken, and changed nothing.
    Refused(Stop),
}

/// A method's state within a pass.
///
/// The host learns of iterations only after a batch of them. So those that follow a refused one, or one that reached
/// the goal, must leave the correction as it is.
trait Iteration<T: Value> {
    /// How many times an iteration applies the operator, and the preconditioner.
    fn products(&self) -> usize;

    /// For how many iterations the residual may reach no new low, although all is well.
    fn longest_plateau(&self) -> usize;

    /// Whether the error falls even while the residual rises.
    fn always_descends(&self) -> bool {
        false
    }

    /// Where a pass's residual is put.
    fn residual(&mut self) -> Result<ArrayViewMut<'_, T>>;

    /// Begins a pass.
    fn start(&mut self, system: &mut System<'_, T>, stream: &Stream) -> Result<()>;

    /// Names up to `most` next iterations; none if the pass must end. Equal names queue equal work.
    fn next(&self, most: usize) -> Range<usize>;

    /// Queues iterations, with no wait.
    fn queue(&mut self, steps: Range<usize>, system: &mut System<'_, T>, stream: &Stream) -> Result<()>;

    /// Waits for queued iterations. Of those past the end of the pass it may say anything.
    fn read(&mut self, steps: Range<usize>, goal: T::Real, stream: &Stream) -> Result<Vec<Step<T::Real>>>;

    /// Ends a pass of `steps` iterations, and gives what it found.
    fn correction(&mut self, steps: usize, system: &mut System<'_, T>, stream: &Stream) -> Result<ArrayView<'_, T>>;
}
