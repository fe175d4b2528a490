//! A task on a CPU: one thread goes along each block row, with the sums of a few rows of its blocks in registers.

use warploom::prelude::*;

use super::output::Sink;
use super::staged::Work;
use crate::SparseIndex;

/// A width that is known only at run time.
const ANY: usize = 0;

#[device]
impl<T: Field, I: SparseIndex> Work<'_, T, I> {
    /// Does `HEIGHT` rows of each block, from row `top`, and returns their part of the dot product.
    ///
    /// It is never inlined, so that a program has one copy, however many launches and instruction sets it has.
    ///
    /// # Safety
    ///
    /// As for [`run_serial`](Self::run_serial). The rows are in the band, and `WIDTH` is a block's or [`ANY`].
    #[inline(never)]
    unsafe fn run_strip<const HEIGHT: usize, const WIDTH: usize>(self, top: usize, sink: Sink<'_, T>) -> T::Wide {
        let Work { a, x, task, .. } = self;
        let (pattern, [down, across]) = (a.pattern(), a.strides());
        let [rows, columns] = if WIDTH == ANY { a.block_shape() } else { [HEIGHT, WIDTH] };
        let (mut start, last, mut dot) = (task.first_slot, task.first_slot + task.slots as usize, T::Wide::ZERO);
        // SAFETY: the rows and slots are the task's, and each block is read only as far as x goes.
        unsafe {
            for block_row in task.first_row..task.first_row + task.rows as usize {
                let (end, mut sums) = (pattern.start_unchecked(block_row + 1).min(last), [T::Wide::ZERO; HEIGHT]);
                for slot in start..end {
                    let first = pattern.column_unchecked(slot) * columns;
                    let strip = a.values().as_ptr().add(slot * rows * columns + top * down);
                    let term = |i: usize, j: usize| {
                        let (value, factor) = (*strip.add(i * down + j * across), *x.get_unchecked(first + j));
                        value.convert::<T::Wide>() * factor.convert::<T::Wide>()
                    };
                    if WIDTH == 1 || (WIDTH != ANY && first + WIDTH <= x.len()) {
                        for (i, sum) in sums.iter_mut().enumerate() {
                            *sum += (1..WIDTH).fold(term(i, 0), |part, j| part + term(i, j));
                        }
                    } else {
                        for j in 0..columns.min(x.len() - first) {
                            for (i, sum) in sums.iter_mut().enumerate() {
                                *sum += term(i, j);
                            }
                        }
                    }
                }
                for (i, sum) in sums.iter().enumerate() {
                    sink.take(block_row, top + i, *sum, &mut dot);
                }
                start = end;
            }
        }
        dot
    }

    /// Gives each sum to `sink`, and returns their part of the dot product.
    ///
    /// # Safety
    ///
    /// No other call has this band of this task, which is from the matrix's schedule. x and y have the matrix's lengths.
    #[inline(never)]
    pub unsafe fn run_serial(self, sink: Sink<'_, T>) -> T::Wide {
        let ([rows, columns], mut top, mut dot) = (self.a.block_shape(), self.top as usize, T::Wide::ZERO);
        let bottom = rows.min(top + self.spread.band as usize);
        while top < bottom {
            let height = if bottom - top <= 5 { bottom - top } else { 4 };
            // SAFETY: the caller's promise, and the strips of the band do not overlap.
            dot += unsafe {
                match (height, if (height == rows) & (rows == columns) { columns } else { ANY }) {
                    (1, 1) => self.run_strip::<1, 1>(0, sink),
                    (2, 2) => self.run_strip::<2, 2>(0, sink),
                    (3, 3) => self.run_strip::<3, 3>(0, sink),
                    (1, _) => self.run_strip::<1, ANY>(top, sink),
                    (2, _) => self.run_strip::<2, ANY>(top, sink),
                    (3, _) => self.run_strip::<3, ANY>(top, sink),
                    (4, _) => self.run_strip::<4, ANY>(top, sink),
                    _ => self.run_strip::<5, ANY>(top, sink),
                }
            };
            top += height;
        }
        dot
    }
}
