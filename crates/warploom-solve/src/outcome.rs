//! How a solve ended.

use std::fmt;
use std::ops::Deref;

use warploom::Result;

/// Why a solve ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The true residual is within the tolerance.
    Converged,
    /// The iterations are used up.
    IterationLimit,
    /// Conjugate gradients met a direction in which the matrix or the preconditioner is not definite.
    Indefinite,
    /// The method had to divide by zero, and starting it again did not help.
    Breakdown,
    /// The residual grew beyond recovery.
    Diverged,
    /// The residual stopped falling.
    Stalled,
    /// The method's own residual meets the tolerance, but rounding keeps the true one above it.
    Rounding,
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "reached the limit on iterations",
            Self::Indefinite => "the matrix is not positive definite",
            Self::Breakdown => "the method broke down",
            Self::Diverged => "the residual diverged",
            Self::Stalled => "the residual stopped falling",
            Self::Rounding => "rounding errors keep the residual above the tolerance",
        })
    }
}

/// The result of a solve that ran without an error, which does not mean that it converged.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use = "the solve may not have converged; ask `converged` or call `or_error`"]
#[non_exhaustive]
pub struct Outcome {
    /// Why it ended.
    pub stop: Stop,
    /// The iterations done. One of BiCGStab has two products, and one of the others has one.
    pub iterations: usize,
    /// `‖b − A x‖ / ‖b‖`, computed afresh from the `x` that was returned.
    pub residual: f64,
    /// The least that the iterations had to read and write.
    pub bytes: u64,
}

impl Outcome {
    /// Whether the true residual is within the tolerance.
    pub fn converged(&self) -> bool {
        self.stop == Stop::Converged
    }

    /// Itself if it converged, or else an error that says why not.
    pub fn or_error(self) -> Result<Converged> {
        if self.converged() { Ok(Converged(self)) } else { refuse!("no convergence: {self}") }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stop, iterations, residual, .. } = self;
        let plural = if *iterations == 1 { "" } else { "s" };
        write!(formatter, "{stop} after {iterations} iteration{plural}, with a true residual of {residual:.2e}")
    }
}

/// An [`Outcome`] that is known to have converged, and so needs no second look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Converged(Outcome);

impl Deref for Converged {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.0
    }
}

impl fmt::Display for Converged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
