//! The preconditioners that a solver has built from its matrix.

use warploom::{Result, Stream};
use warploom_sparse::{BlockJacobi, BlockMatrix, Ilu0, SparseIndex};

use super::Preconditioning;
use crate::{Identity, Jacobi, Preconditioner, Value};

pub(super) enum Built<T: Value, I: SparseIndex> {
    None(Identity),
    Jacobi(Jacobi<T>),
    BlockJacobi(BlockJacobi<T, I>),
    Ilu0(Box<Ilu0<T, I>>),
}

impl<T: Value, I: SparseIndex> Built<T, I> {
    pub fn new(kind: Preconditioning, a: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        Ok(match kind {
            Preconditioning::None => Self::None(Identity),
            Preconditioning::Jacobi => Self::Jacobi(Jacobi::new(a, stream)?),
            Preconditioning::BlockJacobi => Self::BlockJacobi(BlockJacobi::new(a, stream)?),
            Preconditioning::Ilu0 => Self::Ilu0(Box::new(Ilu0::new(a, stream)?)),
        })
    }

    /// Takes new values, and keeps any analysis of the pattern.
    pub fn refreshed(mut self, a: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        match &mut self {
            Self::None(_) => {}
            Self::Jacobi(jacobi) => *jacobi = Jacobi::new(a, stream)?,
            Self::BlockJacobi(jacobi) => jacobi.refresh(a, stream)?,
            Self::Ilu0(factors) => factors.refresh(a, stream)?,
        }
        Ok(self)
    }

    pub fn preconditioner(&mut self) -> &mut dyn Preconditioner<T> {
        match self {
            Self::None(identity) => identity,
            Self::Jacobi(jacobi) => jacobi,
            Self::BlockJacobi(jacobi) => jacobi,
            Self::Ilu0(factors) => factors.as_mut(),
        }
    }
}
