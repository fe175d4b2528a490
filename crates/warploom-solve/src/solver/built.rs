//! The preconditioners that a solver has built from its matrix.

use warploom::{Result, Stream};
use warploom_sparse::{BlockMatrix, SparseIndex};

use super::Preconditioning;
use crate::{Identity, Jacobi, Preconditioner, Value};

pub(super) enum Built<T: Value, I: SparseIndex> {
    None(Identity),
    Jacobi(Jacobi<T>, std::marker::PhantomData<I>),
}

impl<T: Value, I: SparseIndex> Built<T, I> {
    pub fn new(kind: Preconditioning, a: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        Ok(match kind {
            Preconditioning::None => Self::None(Identity),
            Preconditioning::Jacobi => Self::Jacobi(Jacobi::new(a, stream)?, Default::default()),
            _ => return Err(warploom::Error::invalid(format!("{kind} is not available"))),
        })
    }

    /// Takes new values, and keeps any analysis of the pattern.
    pub fn refreshed(mut self, a: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        match &mut self {
            Self::None(_) => {}
            Self::Jacobi(jacobi, _) => *jacobi = Jacobi::new(a, stream)?,
        }
        Ok(self)
    }

    pub fn preconditioner(&mut self) -> &mut dyn Preconditioner<T> {
        match self {
            Self::None(identity) => identity,
            Self::Jacobi(jacobi, _) => jacobi,
        }
    }
}
