//! The product of a block matrix and a vector.

use warploom::Result;
use warploom::prelude::*;

use crate::{BlockMatrix, MatrixView, SparseIndex};

#[kernel]
fn multiply_row<T: Field, I: SparseIndex>(
    #[index] row: usize,
    y: &mut T,
    alpha: T,
    a: MatrixView<T, I>,
    x: View<T>,
    beta: T,
) {
    let ([rows, columns], pattern) = (a.block_shape(), a.pattern());
    let mut sum = T::ZERO;
    for slot in pattern.row(row / rows) {
        let first = pattern.column(slot) * columns;
        for j in 0..columns.min(x.len() - first) {
            sum += a.value(slot, row % rows, j) * x[first + j];
        }
    }
    *y = if beta == T::ZERO { alpha * sum } else { alpha * sum + beta * *y };
}

impl<T: Field, I: SparseIndex> BlockMatrix<T, I> {
    /// Computes y = αAx + βy, on vectors of the matrix's true lengths. With β = 0, y is not read.
    pub fn multiply<'x, 'y>(
        &self,
        alpha: impl Arg<fn(T)>,
        x: impl Into<ArrayView<'x, T>>,
        beta: impl Arg<fn(T)>,
        y: impl Into<ArrayViewMut<'y, T>>,
        stream: &Stream,
    ) -> Result<()> {
        let (x, y, [rows, columns]) = (x.into(), y.into(), self.shape());
        if [y.len(), x.len()] != self.shape() {
            refuse!("the matrix is {rows} x {columns}, but x has {} elements and y has {}", x.len(), y.len());
        }
        multiply_row(y, alpha, self, x, beta).run(stream)
    }
}
