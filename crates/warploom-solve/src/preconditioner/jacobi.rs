//! Scaling by the diagonal.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockMatrix, MatrixView, SparseIndex};

use super::Preconditioner;
use crate::Value;
use crate::survey::{check_square, columns_within};

#[kernel]
fn invert_diagonal<T: Field, I: SparseIndex>(#[index] row: usize, weight: &mut T, a: MatrixView<T, I>) {
    let [height, _] = a.block_shape();
    let mut largest = T::Real::ZERO;
    for slot in a.pattern().row(row / height) {
        for j in 0..columns_within(a, slot) {
            largest = largest.greater(a.value(slot, row % height, j).l1_norm());
        }
    }
    let diagonal = a.get(row, row);
    let length = diagonal.norm();
    *weight = if length > T::Real::EPSILON * largest {
        diagonal.conj().unscale(length).unscale(length)
    } else if largest > T::Real::ZERO {
        T::from_real(largest.recip())
    } else {
        T::ONE
    };
}

#[kernel]
fn weigh<T: Field>(z: &mut T, weight: &T, r: &T) {
    *z = *weight * *r;
}

/// Divides by a matrix's diagonal, which undoes any scaling of its rows or columns.
///
/// Where the diagonal is zero, or lost in the rounding of its row, the row's largest magnitude stands in for it.
#[derive(Debug)]
pub struct Jacobi<T: Value> {
    weights: Array<T>,
}

impl<T: Value> Jacobi<T> {
    /// Takes the diagonal of a square matrix.
    pub fn new<I: SparseIndex>(a: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        let mut weights = Array::zeros(check_square(a.shape())?, stream)?;
        invert_diagonal(&mut weights, a).run(stream)?;
        Ok(Self { weights })
    }

    /// Multiplies by the given weights, for an operator that has no stored matrix.
    pub fn from_weights(weights: Array<T>) -> Self {
        Self { weights }
    }
}

impl<T: Value> Preconditioner<T> for Jacobi<T> {
    fn apply(&mut self, r: ArrayView<'_, T>, z: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        weigh(z, &self.weights, r).run(stream)
    }

    fn is_diagonal(&self) -> bool {
        true
    }
}
