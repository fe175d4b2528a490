//! Approximate inverses, which make the methods converge sooner.

mod factored;
mod jacobi;

pub use jacobi::Jacobi;
use warploom::Result;
use warploom::prelude::*;

use crate::Value;

/// An approximate inverse of an [`Operator`](crate::Operator): the same linear map at every call.
///
/// For [`Method::Cg`](crate::Method::Cg) it must be Hermitian and definite. The other methods apply it on the right, so
/// that the residual they follow is the system's own.
pub trait Preconditioner<T: Value> {
    /// Queues `z ≈ A⁻¹ r`. Both are contiguous, and `z`'s old values must not be read.
    fn apply(&mut self, r: ArrayView<'_, T>, z: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()>;

    /// Whether it only multiplies each element by a factor of its own.
    ///
    /// If so, it is applied once to a vector of ones, and the methods fuse those factors into their own kernels.
    fn is_diagonal(&self) -> bool {
        false
    }

    /// As [`Operator::is_recordable`](crate::Operator::is_recordable).
    fn is_recordable(&self) -> bool {
        false
    }

    /// As [`Operator::bytes`](crate::Operator::bytes).
    fn bytes(&self) -> usize {
        0
    }
}

impl<T: Value, P: Preconditioner<T> + ?Sized> Preconditioner<T> for &mut P {
    fn apply(&mut self, r: ArrayView<'_, T>, z: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        (**self).apply(r, z, stream)
    }

    fn is_diagonal(&self) -> bool {
        (**self).is_diagonal()
    }

    fn is_recordable(&self) -> bool {
        (**self).is_recordable()
    }

    fn bytes(&self) -> usize {
        (**self).bytes()
    }
}

/// No preconditioner.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity;

impl<T: Value> Preconditioner<T> for Identity {
    fn apply(&mut self, r: ArrayView<'_, T>, mut z: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        z.copy_from(r, stream)
    }

    fn is_diagonal(&self) -> bool {
        true
    }
}
