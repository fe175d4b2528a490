//! The product of a block matrix and a vector.
//!
//! A [schedule](schedule) cuts the pattern into tasks of equal work. A team does a task: by streaming it through
//! scratch on a GPU ([`staged`]), and row by row on a CPU ([`serial`]). Rows too long for a task are cut into pieces,
//! whose sums are then [joined](pieces). No sum's order depends on timing, so every run gives the same bits.

mod kernels;
mod output;
mod pieces;
mod runs;
mod schedule;
mod serial;
mod spread;
mod staged;

use std::marker::PhantomData;
use std::sync::PoisonError;

use warploom::Result;
use warploom::prelude::*;

use crate::pattern::check_packed;
use crate::{BlockMatrix, SparseIndex};
use kernels::{ProblemArgs, dot_elements, multiply_and_dot_task, multiply_task};
use output::{OutputArgs, RoundedSum};
use pieces::PiecesArgs;
use schedule::Schedule;
pub(crate) use schedule::Schedules;
pub(crate) use serial::general_strips;
use spread::Spread;

/// On a GPU a fused dot product slows a product of blocks, which past this size costs more than a launch of its own.
const LONGEST_FUSED_BYTES: usize = 64 << 20;

/// The vector that y is to be dotted with, and the place for the result.
type Dot<'a, T> = (ArrayView<'a, T>, ArrayViewMut<'a, T, 0>);

impl<T: Field, I: SparseIndex> BlockMatrix<T, I> {
    /// Computes y = αAx + βy, on vectors of the matrix's true lengths. With β = 0, y is not read.
    ///
    /// α and β are values or device scalars. Every run on one device gives the same bits, and 16-bit values are summed
    /// in `f32`. A pattern's first product waits for the stream, to share out its rows; any product can be recorded.
    ///
    /// ```
    /// use warploom::prelude::*;
    /// use warploom_sparse::{BlockMatrix, Format};
    ///
    /// let stream = Device::best()?.stream()?;
    /// let a = BlockMatrix::from_slices([2, 2], Format::CSR, &[0, 2, 3], &[0, 1, 1], &[1.0, 2.0, 3.0], &stream)?;
    /// let (x, mut y) = (Array::from_slice(&[10.0, 1.0], &stream)?, Array::filled(2, 0.5, &stream)?);
    /// a.multiply(2.0, &x, 1.0, &mut y, &stream)?;
    /// assert_eq!(y.to_vec(&stream)?, [24.5, 6.5]);
    /// # Ok::<(), warploom::Error>(())
    /// ```
    pub fn multiply<'x, 'y>(
        &self,
        alpha: impl Arg<fn(T)> + Copy,
        x: impl Into<ArrayView<'x, T>>,
        beta: impl Arg<fn(T)> + Copy,
        y: impl Into<ArrayViewMut<'y, T>>,
        stream: &Stream,
    ) -> Result<()> {
        self.run_tasks(alpha, x.into(), beta, y.into(), None, stream)
    }

    /// Computes y = Ax, and the sum of conj(wᵢ) yᵢ into a device scalar, in one pass if that is faster. w may be x.
    pub fn multiply_and_dot<'x, 'y, 'w, 'd>(
        &self,
        x: impl Into<ArrayView<'x, T>>,
        y: impl Into<ArrayViewMut<'y, T>>,
        w: impl Into<ArrayView<'w, T>>,
        dot: impl Into<ArrayViewMut<'d, T, 0>>,
        stream: &Stream,
    ) -> Result<()> {
        let (w, mut dot) = (w.into(), dot.into());
        if w.len() != self.shape()[0] {
            refuse!("the matrix has {} rows, but w has {} elements", self.shape()[0], w.len());
        }
        self.run_tasks(T::ONE, x.into(), T::ZERO, y.into(), Some((w.view(), dot.view_mut())), stream)
    }

    fn run_tasks(
        &self,
        alpha: impl Arg<fn(T)> + Copy,
        x: ArrayView<T>,
        beta: impl Arg<fn(T)> + Copy,
        mut y: ArrayViewMut<T>,
        dot: Option<Dot<T>>,
        stream: &Stream,
    ) -> Result<()> {
        let ([rows, columns], block, device) = (self.shape(), self.block(), stream.device());
        if [y.len(), x.len()] != self.shape() {
            refuse!("the matrix is {rows} x {columns}, but x has {} elements and y has {}", x.len(), y.len());
        }
        check_packed(self.values(), "matrix's values", device)?;
        let packed = if x.is_contiguous() { None } else { Some(x.to_array(stream)?) };
        let x = packed.as_ref().map_or(x.view(), Array::view);
        let overhangs = columns % block.columns() != 0;
        let spread = Spread::new::<T>(self.format(), overhangs, device);
        let aligned = [self.values(), x].iter().all(|array| array.is_aligned_to(spread.pack as usize * size_of::<T>()));
        let capacity = spread.capacity(self.pattern().block_rows(), self.pattern().block_count(), device);
        let schedule = Schedule::of(self.pattern(), capacity, stream)?;
        let has_pieces = !schedule.long_rows.is_empty();
        let is_long = !device.is_cpu() && block.area() > 1 && self.product_bytes() > LONGEST_FUSED_BYTES;
        let (fused, separate) = if has_pieces || is_long { (None, dot) } else { (dot, None) };

        // A CPU's launch lasts as long as its call, so shared counts would make products of one pattern take turns.
        let (mut own, mut shared) = (None, None);
        let done = match device.is_cpu() || !has_pieces {
            true => own.insert(Array::zeros(schedule.long_rows.len() * capacity.bands, stream)?),
            false => &mut **shared.insert(schedule.done.lock().unwrap_or_else(PoisonError::into_inner)),
        };
        // SAFETY: a team writes its scratch before reading it, and a row's pieces are all written before any is read.
        let (partials, bounds, mut sums) = unsafe {
            let sums = Array::<T::Wide, 2>::uninitialized([block.rows(), schedule.long_rows.len()], stream)?;
            (Scratch::uninitialized(spread.partials()), Scratch::uninitialized(spread.bounds()), sums)
        };
        let (output, tasks) = (OutputArgs { y: &mut y, alpha, beta }, &schedule.tasks);
        let pieces = PiecesArgs { long_rows: &schedule.long_rows, sums: &mut sums, done };
        let problem = ProblemArgs { a: self, x, output, tasks, pieces, spread, overhangs, aligned, has_pieces };
        let (teams, threads) = (schedule.tasks.len() * spread.bands as usize, spread.threads as usize);
        if let Some((w, dot)) = fused {
            let launch = multiply_and_dot_task(partials, bounds, problem, w).over(teams).team_size(threads);
            return launch.reduce_into(RoundedSum(PhantomData), dot, stream);
        }
        multiply_task(partials, bounds, problem).over(teams).team_size(threads).run(stream)?;
        separate.map_or(Ok(()), |(w, dot)| dot_elements(w, &y).reduce_into(RoundedSum(PhantomData), dot, stream))
    }
}

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// The bytes of the matrix that a product reads: its values and indices.
    pub fn product_bytes(&self) -> usize {
        matrix_bytes::<T, I>(self.pattern().block_rows(), self.pattern().block_count(), self.block().area())
    }
}

/// The bytes of a matrix with this many block rows and blocks, and values in a block.
pub(crate) fn matrix_bytes<T, I>(block_rows: usize, blocks: usize, area: usize) -> usize {
    let block_bytes = size_of::<I>() + size_of::<T>() * area;
    blocks.saturating_mul(block_bytes).saturating_add(size_of::<I>() * (block_rows + 1))
}
