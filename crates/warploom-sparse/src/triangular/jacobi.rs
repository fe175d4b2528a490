//! The inverse of a matrix's block diagonal.

use warploom::Result;
use warploom::prelude::*;

use super::{NO_ROW, check_lengths, check_pattern, check_pivot, check_square};
use crate::divider::Divider;
use crate::{BlockMatrix, MatrixView, Pattern, SparseIndex};

/// Block Jacobi: the inverses of a matrix's diagonal blocks. With 1x1 blocks it is plain Jacobi.
pub struct BlockJacobi<T, I: SparseIndex = i32> {
    pattern: Pattern<I>,
    /// For each block row, a row-major block.
    inverses: Array<T, 2>,
}

/// Inverts a diagonal block by Gauss-Jordan elimination with row exchanges, and gives the row of its first bad pivot.
#[kernel]
fn invert<T: Field, I: SparseIndex>(
    #[index] block_row: usize,
    inverse: &mut [T],
    exchanged: &mut [u32],
    a: MatrixView<T, I>,
) -> usize {
    let size = a.block_shape()[0];
    let (first_row, height) = (block_row * size, size.min(a.shape()[0] - block_row * size));
    let Some(slot) = a.pattern().find(block_row, block_row) else { return first_row };
    for i in 0..height {
        for j in 0..height {
            inverse[i * size + j] = a.value(slot, i, j);
        }
    }
    for step in 0..height {
        let mut best = step;
        for i in step + 1..height {
            if inverse[i * size + step].l1_norm() > inverse[best * size + step].l1_norm() {
                best = i;
            }
        }
        exchanged[step] = best as u32;
        let pivot = inverse[best * size + step];
        let scale = T::ONE / pivot;
        if !pivot.is_finite() || !scale.is_finite() {
            return first_row + step;
        }
        inverse[best * size + step] = T::ONE;
        for j in 0..height {
            inverse.swap(step * size + j, best * size + j);
            inverse[step * size + j] *= scale;
        }
        for i in (0..height).filter(|i| *i != step) {
            let multiplier = std::mem::replace(&mut inverse[i * size + step], T::ZERO);
            for j in 0..height {
                let product = multiplier * inverse[step * size + j];
                inverse[i * size + j] -= product;
            }
        }
    }
    for step in (0..height).rev() {
        for i in 0..height {
            inverse.swap(i * size + step, i * size + exchanged[step] as usize);
        }
    }
    NO_ROW
}

#[kernel]
fn multiply_blocks<T: Field>(#[index] row: usize, z: &mut T, inverses: &[T], r: View<T>, #[constant] size: Divider) {
    let (first, size) = ((size.quotient(row as u32) * size.divisor) as usize, size.divisor as usize);
    let mut sum = T::ZERO;
    for j in 0..size {
        if first + j < r.len() {
            sum += inverses[row * size + j] * r[first + j];
        }
    }
    *z = sum;
}

#[kernel]
fn multiply_elements<T: Field>(z: &mut T, inverse: &T, r: &T) {
    *z = *inverse * *r;
}

impl<T: Field, I: SparseIndex> BlockJacobi<T, I> {
    /// Inverts the diagonal blocks of a square matrix of square blocks. It waits for the stream.
    ///
    /// # Errors
    ///
    /// A block that is singular, missing or not finite is refused with the lowest row whose pivot shows that, counted
    /// from the index base.
    pub fn new(matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<Self> {
        let pattern = matrix.pattern().clone();
        check_square(&pattern, "block Jacobi", stream)?;
        let inverses = Array::zeros([pattern.block_rows(), pattern.block().area()], stream)?;
        let mut this = Self { pattern, inverses };
        this.refresh(matrix, stream)?;
        Ok(this)
    }

    /// Inverts new values of the same pattern, in the same array, so recordings of [`apply`](Self::apply) stay valid.
    /// It waits for the stream. After an error the inverses are of no use.
    pub fn refresh(&mut self, matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<()> {
        check_pattern(matrix, &self.pattern)?;
        let mut exchanged = Array::zeros([self.pattern.block_rows(), self.pattern.block().rows()], stream)?;
        let lowest = invert(&mut self.inverses, &mut exchanged, matrix).reduce(Min, stream)?.get()?;
        check_pivot(lowest, &self.pattern, "block Jacobi")
    }

    /// Multiplies `r` by the inverses, on vectors of the matrix's true length. The host does not wait, and it can be
    /// recorded.
    pub fn apply<'r, 'z>(
        &self,
        r: impl Into<ArrayView<'r, T>>,
        z: impl Into<ArrayViewMut<'z, T>>,
        stream: &Stream,
    ) -> Result<()> {
        let (r, z, inverses) = (r.into(), z.into(), self.inverses.view().reshaped(self.inverses.len())?);
        check_lengths(self.pattern.shape()[0], [("r", r.len()), ("z", z.len())])?;
        match self.pattern.block().rows() {
            1 => multiply_elements(z, inverses, r).run(stream),
            size => multiply_blocks(z, inverses, r, Divider::new(size)).run(stream),
        }
    }

    /// A row-major inverse for each block row, for a kernel that applies them along with other work. Where the last
    /// block hangs over the matrix, it holds zeros.
    pub fn inverses(&self) -> ArrayView<'_, T, 2> {
        self.inverses.view()
    }
}
