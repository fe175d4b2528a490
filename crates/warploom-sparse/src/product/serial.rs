//! A task on a CPU: one thread goes along each block row, with the sums of a few rows of its blocks in registers.

use warploom::lang::prefetch;
use warploom::prelude::*;

use super::output::Sink;
use super::staged::Work;
use crate::{BlockShape, SparseIndex};

/// A width that is known only at run time.
const ANY: usize = 0;

/// A cache line.
const LINE_BYTES: usize = 64;
/// How far ahead of its use an array is fetched. The processor's own guesses stop at each page.
const AHEAD_BYTES: usize = 3072;

/// Starts to fetch what lies [`AHEAD_BYTES`] beyond a stretch of memory.
#[device]
#[inline(always)]
fn fetch_ahead<T>(start: *const T, bytes: usize) {
    for line in 0..bytes.min(AHEAD_BYTES).div_ceil(LINE_BYTES) {
        prefetch((start as *const u8).wrapping_offset((AHEAD_BYTES + line * LINE_BYTES) as isize));
    }
}

/// Whether a block shape has loops of its own.
#[device]
#[inline(always)]
fn is_compiled_in([rows, columns]: [usize; 2], is_row_major: bool) -> bool {
    (is_row_major | (rows == 1) | (columns == 1)) & (rows.max(columns) <= if rows == columns { 5 } else { 3 })
}

/// How many times a CPU goes through each row-major block with the slower loops that serve any width.
pub(crate) fn general_strips(block: BlockShape) -> usize {
    if is_compiled_in([block.rows(), block.columns()], true) { 0 } else { (block.rows() - 1).div_ceil(4).max(1) }
}

#[device]
impl<T: Field, I: SparseIndex> Work<'_, T, I> {
    /// Does `HEIGHT` rows of each block, from row `top`, and returns their part of the dot product.
    ///
    /// It is never inlined, so that a program has one copy, however many launches and instruction sets it has.
    ///
    /// # Safety
    ///
    /// As for [`run_serial`](Self::run_serial). The rows are in the band, and `WIDTH` is [`ANY`] unless they
    /// are a whole row-major block of that width.
    #[inline(never)]
    unsafe fn run_strip<const HEIGHT: usize, const WIDTH: usize>(self, top: usize, sink: Sink<'_, T>) -> T::Wide {
        let (Work { a, x, task, .. }, pattern) = (self, self.a.pattern());
        let ([rows, columns], [down, across]) =
            if WIDTH == ANY { (a.block_shape(), a.strides()) } else { ([HEIGHT, WIDTH], [WIDTH, 1]) };
        let (mut start, last, mut dot) = (task.first_slot, task.first_slot + task.slots as usize, T::Wide::ZERO);
        let block_bytes = rows * columns * const { size_of::<T>() };
        // SAFETY: the rows and slots are the task's, and each block is read only as far as x goes.
        unsafe {
            for block_row in task.first_row..task.first_row + task.rows as usize {
                let end = pattern.start_unchecked(block_row + 1).min(last);
                // Even and odd columns have their own sums, which a vector register holds together.
                let mut sums = [[T::Wide::ZERO; 2]; HEIGHT];
                if HEIGHT * WIDTH == 1 {
                    fetch_ahead(a.values().as_ptr().add(start), 4 * LINE_BYTES);
                    fetch_ahead(pattern.stored_columns().as_ptr().add(start), 2 * LINE_BYTES);
                }
                for slot in start..end {
                    let first = pattern.column_unchecked(slot) * columns;
                    let block = a.values().as_ptr().add(slot * rows * columns);
                    if (HEIGHT * WIDTH != 1) & (top == 0) {
                        fetch_ahead(block, block_bytes);
                    }
                    let term = |i: usize, j: usize| {
                        let (value, factor) = (*block.add((top + i) * down + j * across), *x.get_unchecked(first + j));
                        value.convert::<T::Wide>() * factor.convert::<T::Wide>()
                    };
                    if WIDTH == 1 || (WIDTH != ANY && first + WIDTH <= x.len()) {
                        for (i, pair) in sums.iter_mut().enumerate() {
                            for j in 0..WIDTH {
                                pair[j % 2] += term(i, j);
                            }
                        }
                    } else {
                        for j in 0..columns.min(x.len() - first) {
                            for (i, pair) in sums.iter_mut().enumerate() {
                                pair[0] += term(i, j);
                            }
                        }
                    }
                }
                for (i, pair) in sums.iter().enumerate() {
                    sink.take(block_row, top + i, if WIDTH > 1 { pair[0] + pair[1] } else { pair[0] }, &mut dot);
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
        let width = if is_compiled_in([rows, columns], self.a.strides()[1] == 1) { columns } else { ANY };
        while top < bottom {
            let height = if bottom - top <= 5 { bottom - top } else { 4 };
            // SAFETY: the caller's promise, and the strips of the band do not overlap.
            dot += unsafe {
                match (height, width) {
                    (1, 1) => self.run_strip::<1, 1>(0, sink),
                    (1, 2) => self.run_strip::<1, 2>(0, sink),
                    (1, 3) => self.run_strip::<1, 3>(0, sink),
                    (2, 1) => self.run_strip::<2, 1>(0, sink),
                    (2, 2) => self.run_strip::<2, 2>(0, sink),
                    (2, 3) => self.run_strip::<2, 3>(0, sink),
                    (3, 1) => self.run_strip::<3, 1>(0, sink),
                    (3, 2) => self.run_strip::<3, 2>(0, sink),
                    (3, 3) => self.run_strip::<3, 3>(0, sink),
                    (4, 4) => self.run_strip::<4, 4>(0, sink),
                    (5, 5) => self.run_strip::<5, 5>(0, sink),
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
