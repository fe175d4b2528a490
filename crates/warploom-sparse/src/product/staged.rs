//! A task on a GPU: the team streams its values through in storage order, and then sums the products by row.
//!
//! The first step ignores rows, so every thread has the same work and every load is coalesced, whatever their lengths.

use warploom::prelude::*;

use super::output::Sink;
use super::runs::sum_runs;
use super::schedule::Task;
use super::spread::{MOST_ROUNDS, OFFSET_ROUNDS, Spread};
use crate::{MatrixView, SparseIndex};

/// One band of one task.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Work<'a, T: Field, I: SparseIndex> {
    pub a: MatrixView<'a, T, I>,
    pub x: &'a [T],
    pub task: Task,
    pub spread: Spread,
    /// The band's first row in a block.
    pub top: u32,
    /// Whether the last block column hangs over the end of x.
    pub overhangs: bool,
}

#[device]
impl<T: Field, I: SparseIndex> Work<'_, T, I> {
    /// Writes one thread's partial sums, so that those of a row of the matrix lie together.
    ///
    /// # Safety
    ///
    /// As for [`run_staged`](Self::run_staged).
    #[inline(always)]
    unsafe fn stage_products(&self, id: u32, partials: *mut T::Wide) {
        let Spread { band, lanes, blocks, rounds, pitch, .. } = self.spread;
        let ([rows, columns], [down, across]) = (self.a.block_shape(), self.a.strides());
        let (block, place) = (id / (band * lanes), id % (band * lanes));
        let (i, lane) = if across == 1 { (place / lanes, place % lanes) } else { (place % band, place / band) };
        let has_place = (block < blocks) & ((self.spread.bands == 1) | (self.top + i < rows as u32));
        let (slots, slot) = (if has_place { self.task.slots } else { 0 }, self.task.first_slot + block as usize);
        let is_stored = |round: usize| (round < rounds as usize) & (round as u32 * blocks + block < slots);
        let (mut firsts, mut sums) = ([0usize; MOST_ROUNDS], [T::Wide::ZERO; MOST_ROUNDS]);
        // All loads of a kind come before the first use of any, so that they are in flight together.
        // SAFETY: the slots are the task's, the places are inside a block, and x is read only below its length.
        unsafe {
            let (pattern, mut stored) = (self.a.pattern(), [I::ZERO; MOST_ROUNDS]);
            #[unroll]
            for round in 0..MOST_ROUNDS {
                if is_stored(round) {
                    stored[round] = *pattern.stored_columns().get_unchecked(slot + round * blocks as usize);
                }
            }
            for step in 0..(columns as u32).div_ceil(lanes) {
                let j = (step * lanes + lane) as usize;
                let has_column = (columns as u32 % lanes == 0) | (j < columns);
                let first_value = slot * rows * columns + (self.top + i) as usize * down + j * across;
                let (mut values, mut factors) = ([T::ZERO; MOST_ROUNDS], [T::ZERO; MOST_ROUNDS]);
                #[unroll]
                for round in 0..MOST_ROUNDS {
                    if is_stored(round) & has_column {
                        let position = first_value + round * blocks as usize * rows * columns;
                        values[round] = *self.a.values().get_unchecked(position);
                    }
                }
                let inside = |first: usize| !self.overhangs | (first + j < self.x.len());
                #[unroll]
                for round in 0..MOST_ROUNDS {
                    firsts[round] = pattern.without_base(stored[round]).wrapping_mul(columns);
                    if is_stored(round) & has_column && inside(firsts[round]) {
                        factors[round] = *self.x.get_unchecked(firsts[round] + j);
                    }
                }
                #[unroll]
                for round in 0..MOST_ROUNDS {
                    let product = values[round].convert::<T::Wide>() * factors[round].convert::<T::Wide>();
                    let product = if inside(firsts[round]) { product } else { T::Wide::ZERO };
                    sums[round] = if step == 0 { product } else { sums[round] + product };
                }
            }
            let own = partials.add((i * pitch + block * lanes + lane) as usize);
            #[unroll]
            for round in 0..MOST_ROUNDS {
                if (round < rounds as usize) & (block < blocks) {
                    *own.add(round * (blocks * lanes) as usize) = sums[round];
                }
            }
        }
    }

    /// Gives each sum to `sink`, and returns this thread's part of the dot product.
    ///
    /// # Safety
    ///
    /// It is a meeting of the team, which has the spread's threads and scratch, and alone has this band of this task.
    /// The task is from the matrix's schedule for the spread, and x and y have the matrix's lengths.
    #[inline(always)]
    pub unsafe fn run_staged(
        &self,
        thread: &mut Thread<'_>,
        partials: *mut T::Wide,
        bounds: *mut u32,
        sink: Sink<'_, T>,
    ) -> T::Wide {
        let (Spread { threads, band, lanes, pitch, .. }, task) = (self.spread, self.task);
        let (id, pattern, mut dot) = (thread.id() as u32, self.a.pattern(), T::Wide::ZERO);
        // SAFETY: the caller's promise. Each thread writes its own scratch, which is read only after the barrier.
        unsafe {
            let mut offsets = [I::ZERO; OFFSET_ROUNDS];
            #[unroll]
            for round in 0..OFFSET_ROUNDS {
                let row = round as u32 * threads + id;
                if row < task.rows {
                    offsets[round] = *pattern.stored_offsets().get_unchecked(task.first_row + row as usize);
                }
            }
            self.stage_products(id, partials);
            #[unroll]
            for round in 0..OFFSET_ROUNDS {
                let row = round as u32 * threads + id;
                let start = (pattern.without_base(offsets[round]) as u32).wrapping_sub(task.first_slot as u32);
                // A piece has one row, whose offsets lie outside it.
                let bound = if row >= task.rows { task.slots } else { start };
                *bounds.add(row as usize) = if row == 0 { 0 } else { bound * lanes };
            }
            thread.barrier();
            let run = |number: u32| {
                let (row, i) = ((number / band) as usize, number % band);
                let (start, end) = (*bounds.add(row), *bounds.add(row + 1));
                std::slice::from_raw_parts(
                    partials.add((i * pitch + start) as usize) as *const T::Wide,
                    (end - start) as usize,
                )
            };
            sum_runs(thread, task.rows * band, run, |number, sum| {
                let i = (self.top + number % band) as usize;
                if (self.spread.bands == 1) | (i < sink.block_height) {
                    sink.take(task.first_row + (number / band) as usize, i, sum, &mut dot);
                }
            });
        }
        dot
    }
}
