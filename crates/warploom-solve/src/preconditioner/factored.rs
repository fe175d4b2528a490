//! The factorisations of `warploom-sparse`, as preconditioners.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockJacobi, Ilu0, SparseIndex};

use super::Preconditioner;
use crate::Value;

impl<T: Value, I: SparseIndex> Preconditioner<T> for Ilu0<T, I> {
    fn apply(&mut self, r: ArrayView<'_, T>, z: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        Ilu0::apply(self, r, z, stream)
    }

    fn is_recordable(&self) -> bool {
        true
    }

    fn bytes(&self) -> usize {
        self.factors().product_bytes()
    }
}

impl<T: Value, I: SparseIndex> Preconditioner<T> for BlockJacobi<T, I> {
    fn apply(&mut self, r: ArrayView<'_, T>, z: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        BlockJacobi::apply(self, r, z, stream)
    }

    fn is_recordable(&self) -> bool {
        true
    }

    fn bytes(&self) -> usize {
        self.inverses().len() * size_of::<T>()
    }
}
