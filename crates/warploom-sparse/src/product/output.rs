//! Where the sums of a product go: into y, into a dot product, or to wait for the rest of their row.

use std::marker::PhantomData;

use warploom::prelude::*;

/// The vector y and its coefficients.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
pub(super) struct Output<'a, T: Field> {
    pub y: Scatter<'a, T, 1>,
    pub alpha: T,
    pub beta: T,
}

#[device]
impl<T: Field> Output<'_, T> {
    /// Sets an element of y from its row's sum, and gives it back.
    ///
    /// # Safety
    ///
    /// `row` is inside y, and no other call has it.
    #[inline(always)]
    pub unsafe fn write(&self, row: usize, sum: T::Wide) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            let element = self.y.address_unchecked([row]);
            let mut value = if self.alpha == T::ONE { sum } else { self.alpha.convert::<T::Wide>() * sum };
            if self.beta != T::ZERO {
                value += self.beta.convert::<T::Wide>() * (*element).convert::<T::Wide>();
            }
            *element = value.convert::<T>();
            value.convert::<T>()
        }
    }
}

/// Takes the sums of one task.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Sink<'a, T: Field> {
    pub output: Output<'a, T>,
    /// The sum of each row of each piece, by its row in the block and then by its task.
    pub pieces: Scatter<'a, T::Wide, 2>,
    /// What y is dotted with.
    pub w: Option<View<'a, T, 1>>,
    pub task: usize,
    pub block_height: usize,
}

#[device]
impl<T: Field> Sink<'_, T> {
    /// Takes the sum of row `i` of a block row, and adds its term to `dot`. Padding is dropped.
    ///
    /// # Safety
    ///
    /// The block row is the task's, `i` is inside a block, and no other call for the task has both.
    #[inline(always)]
    pub unsafe fn take(&self, block_row: usize, i: usize, sum: T::Wide, dot: &mut T::Wide) {
        let row = block_row * self.block_height + i;
        // SAFETY: the caller's promise. Only pieces share a block row, and `w` is as long as y.
        unsafe {
            if self.task < self.pieces.shape()[1] {
                *self.pieces.address_unchecked([i, self.task]) = sum;
            } else if row < self.output.y.len() {
                let y = self.output.write(row, sum);
                if let Some(w) = self.w {
                    *dot += dot_term(*w.get_unchecked([row]), y);
                }
            }
        }
    }
}

/// One term of the dot product of w and y.
#[device]
#[inline(always)]
pub(super) fn dot_term<T: Field>(w: T, y: T) -> T::Wide {
    w.conj().convert::<T::Wide>() * y.convert::<T::Wide>()
}

/// Sums wide numbers, and rounds the total to `T`.
#[device]
pub(super) struct RoundedSum<T>(pub PhantomData<T>);

#[device]
impl<T: Field> Reducer<T::Wide> for RoundedSum<T> {
    type Accumulator = T::Wide;
    type Output = T;

    fn identity() -> T::Wide {
        T::Wide::ZERO
    }

    fn lift(value: T::Wide, _position: usize) -> T::Wide {
        value
    }

    fn join(left: T::Wide, right: T::Wide) -> T::Wide {
        left + right
    }

    fn finish(total: T::Wide) -> T {
        total.convert::<T>()
    }
}
