//! When a solve should end, and who is told how it goes.

use std::fmt;
use std::sync::Arc;

use warploom::Result;

/// What a solve must reach, and how long it may try.
#[derive(Clone)]
pub struct Control {
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: usize,
    pub(crate) observer: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

/// How far a solve has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations so far.
    pub iterations: usize,
    /// The method's own idea of the relative residual, which rounding may have moved from the true one.
    pub estimate: f64,
}

impl Control {
    /// The tolerance unless another is set. Single precision needs a looser one.
    pub const TOLERANCE: f64 = 1e-8;
    /// The limit on iterations unless another is set.
    pub const MAX_ITERATIONS: usize = 100_000;

    /// Sets the bound on the true relative residual `‖b − A x‖ / ‖b‖`.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the limit on iterations, counted over all restarts and all methods tried.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Calls `observer` once for each iteration. On a GPU the calls come in bursts, after each batch.
    #[must_use]
    pub fn on_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// What is left for a further method, after `done` iterations of others.
    pub(crate) fn after(&self, done: usize) -> Self {
        let rest = self.clone().max_iterations(self.max_iterations - done);
        let Some(observer) = self.observer.clone() else { return rest };
        rest.on_progress(move |progress| observer(Progress { iterations: done + progress.iterations, ..progress }))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.tolerance >= 0.0 && self.tolerance.is_finite() {
            return Ok(());
        }
        refuse!("the tolerance is {}, but must be finite and not negative", self.tolerance)
    }
}

impl Default for Control {
    fn default() -> Self {
        Self { tolerance: Self::TOLERANCE, max_iterations: Self::MAX_ITERATIONS, observer: None }
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Control");
        fields.field("tolerance", &self.tolerance).field("max_iterations", &self.max_iterations).finish_non_exhaustive()
    }
}
