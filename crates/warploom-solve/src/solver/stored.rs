//! What a solver needs from its matrix, which may be split by rows among processes.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockMatrix, BlockShape, ReblockPlan, SparseIndex};

use crate::{Operator, Value};

/// A matrix that a [`Solver`](crate::Solver) can take: a [`BlockMatrix`], or one process's rows of a larger matrix.
///
/// The provided methods suit a matrix that is whole. All processes call the methods that take a stream, or that speak
/// of processes, together and in the same order.
pub trait StoredMatrix<T: Value, I: SparseIndex>: Sized {
    /// What a copy keeps in order to take new values quickly.
    type Plan;

    /// The part whose rows and columns both belong to this process. Preconditioners are built from it alone.
    fn own(&self) -> &BlockMatrix<T, I>;

    /// The product with this process's part of a vector.
    fn operator(&self) -> impl Operator<T>;

    /// A copy in square blocks for which [`suits`](Self::suits) holds.
    fn copy_in(&self, block: BlockShape, stream: &Stream) -> Result<(Self, Self::Plan)>;

    /// Gives such a copy the present values of its source.
    fn refresh_copy(&mut self, source: &Self, plan: &Self::Plan, stream: &Stream) -> Result<()>;

    /// The rows and columns of the whole matrix.
    fn whole_shape(&self) -> [usize; 2] {
        self.own().shape()
    }

    /// Whether no block of this shape would lie across two processes.
    fn suits(&self, block: BlockShape) -> bool {
        let _ = block;
        true
    }

    /// What each row holds outside [`own`](Self::own): its largest magnitude, which is not finite if a value is not,
    /// and its largest difference from the conjugate transpose. It is empty if there is nothing outside.
    fn outside(&self, stream: &Stream) -> Result<Array<[T::Real; 2]>> {
        Array::from_slice(&[], stream)
    }

    /// Every process's `words`, in the order of their rows.
    fn collect(&self, words: &[usize]) -> Result<Vec<usize>> {
        Ok(words.to_vec())
    }

    /// The `refusal` of the first process that has one.
    fn first_refusal(&self, refusal: Option<String>) -> Result<Option<String>> {
        Ok(refusal)
    }
}

impl<T: Value, I: SparseIndex> StoredMatrix<T, I> for BlockMatrix<T, I> {
    /// From the source's blocks to the copy's, if they differ.
    type Plan = Option<ReblockPlan<I>>;

    fn own(&self) -> &Self {
        self
    }

    fn operator(&self) -> impl Operator<T> {
        self
    }

    fn copy_in(&self, block: BlockShape, stream: &Stream) -> Result<(Self, Self::Plan)> {
        if block == self.block() {
            return Ok((Self::new(self.pattern().clone(), self.layout(), self.values().to_array(stream)?)?, None));
        }
        let plan = ReblockPlan::new(self.pattern(), block.into(), stream)?;
        Ok((plan.apply(self, stream)?, Some(plan)))
    }

    fn refresh_copy(&mut self, source: &Self, plan: &Self::Plan, stream: &Stream) -> Result<()> {
        match plan {
            Some(plan) => plan.refresh(source, self, stream),
            None if source.layout() == self.layout() => self.values_mut().copy_from(source.values(), stream),
            None => source.copy_in(source.block(), stream).map(|(copy, _)| *self = copy),
        }
    }
}
