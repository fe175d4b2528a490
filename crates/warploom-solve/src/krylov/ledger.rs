//! The scalars of a short recurrence, kept on the device as one row of sums for each iteration of a batch.
//!
//! Kernels derive their coefficients from the previous row and the present one, so no kernel is spent on scalars, and
//! the host gets the whole history of a batch in one read.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;

use super::batch::LONGEST_BATCH;
use crate::Value;

/// Every batch ends in the last row, and begins by copying that row to just before its own first.
pub(super) struct Ledger<T, const WIDTH: usize>(Array<T, 2>);

impl<T: Value, const WIDTH: usize> Ledger<T, WIDTH> {
    pub fn new(stream: &Stream) -> Result<Self> {
        Array::zeros([LONGEST_BATCH + 1, WIDTH], stream).map(Self)
    }

    /// The steps of a batch.
    pub fn steps(count: usize) -> Range<usize> {
        LONGEST_BATCH - count..LONGEST_BATCH
    }

    /// The row that the next batch will go on from.
    pub fn latest(&mut self) -> Result<ArrayViewMut<'_, T>> {
        self.0.view_mut().indexed(0, LONGEST_BATCH)
    }

    /// Begins a batch at step `first`.
    pub fn carry(&mut self, first: usize, stream: &Stream) -> Result<()> {
        let (earlier, latest) = self.0.view_mut().split_at(0, LONGEST_BATCH)?;
        earlier.indexed::<1>(0, first)?.copy_from(latest.view().indexed::<1>(0, 0)?, stream)
    }

    /// The sums from before a step, and the row for its own.
    pub fn rows(&mut self, step: usize) -> Result<(ArrayViewMut<'_, [T; WIDTH], 0>, ArrayViewMut<'_, T>)> {
        let (earlier, later) = self.0.view_mut().split_at(0, step + 1)?;
        Ok((earlier.indexed::<1>(0, step)?.grouped()?, later.indexed(0, 0)?))
    }

    /// Waits for a batch, and gives `judge` the sums from before and after each of its steps.
    pub fn read<R>(
        &self,
        first: usize,
        stream: &Stream,
        judge: impl Fn([T; WIDTH], [T; WIDTH]) -> R,
    ) -> Result<Vec<R>> {
        let sums = self.0.slice([first..LONGEST_BATCH + 1, 0..WIDTH])?.to_vec(stream)?;
        Ok(sums.as_chunks().0.windows(2).map(|rows| judge(rows[0], rows[1])).collect())
    }
}

/// Two sums in one pass.
#[device]
pub(super) struct TwoSums;

#[device]
impl<T: Field> Reducer<[T; 2]> for TwoSums {
    type Accumulator = [T; 2];
    type Output = [T; 2];

    #[inline(always)]
    fn identity() -> [T; 2] {
        [T::ZERO, T::ZERO]
    }

    #[inline(always)]
    fn lift(value: [T; 2], _position: usize) -> [T; 2] {
        value
    }

    #[inline(always)]
    fn join(left: [T; 2], right: [T; 2]) -> [T; 2] {
        [left[0] + right[0], left[1] + right[1]]
    }

    #[inline(always)]
    fn finish(total: [T; 2]) -> [T; 2] {
        total
    }
}
