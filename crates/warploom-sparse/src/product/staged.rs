//! A task on a GPU: the team streams its values through in storage order, and then sums the products by row.
//!
//! The first step ignores rows, so every thread has the same work and every load is coalesced, whatever their lengths.

use warploom::lang::read_pack;
use warploom::prelude::*;

use super::output::Sink;
use super::runs::sum_runs;
use super::schedule::Task;
use super::spread::{LONGEST_PACK, MOST_ROUNDS, OFFSET_ROUNDS, Spread};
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
    /// Whether the values and x start at a multiple of the size of a pack. It changes no result.
    pub aligned: bool,
}

/// A loop that unrolls, so that the arrays it indexes are registers and its loads are all in flight together.
#[device]
#[inline(always)]
fn each_round(rounds: u32, mut visit: impl FnMut(usize)) {
    #[unroll]
    for round in 0..MOST_ROUNDS {
        if round < rounds as usize {
            visit(round);
        }
    }
}

/// Reads the first `pack` values of the result: with one load, if they are `aligned` to their size.
///
/// # Safety
///
/// They are inside the matrix's values or x.
#[device]
#[inline(always)]
unsafe fn load<T: Number>(address: *const T, pack: u32, aligned: bool, only_once: bool) -> [T; LONGEST_PACK] {
    // SAFETY: the caller's promise, and a product writes neither.
    unsafe {
        if !aligned {
            let value = |k: usize| if k < pack as usize { *address.add(k) } else { T::ZERO };
            [value(0), value(1), value(2), value(3)]
        } else if pack == 1 {
            [read_pack::<T, 1>(address, only_once)[0]; LONGEST_PACK]
        } else if pack == 2 {
            let [first, second] = read_pack::<T, 2>(address, only_once);
            [first, second, T::ZERO, T::ZERO]
        } else {
            read_pack::<T, LONGEST_PACK>(address, only_once)
        }
    }
}

#[device]
impl<T: Field, I: SparseIndex> Work<'_, T, I> {
    /// Writes one thread's partial sums, so that those of a row of the matrix lie together.
    ///
    /// # Safety
    ///
    /// As for [`run_staged`](Self::run_staged), and the task has a block.
    #[inline(always)]
    unsafe fn stage_products(&self, thread: &mut Thread<'_>, partials: *mut T::Wide) {
        let Spread { band, pack, lanes, blocks, rounds, passes, pitch, .. } = self.spread;
        let ([rows, columns], [down, across], pattern) = (self.a.block_shape(), self.a.strides(), self.a.pattern());
        let (block, place) = (thread.id() as u32 / (band * lanes), thread.id() as u32 % (band * lanes));
        let (i, lane) = if across == 1 { (place / lanes, place % lanes) } else { (place % band, place / band) };
        let packs = columns as u32 / pack;
        // Only a thread with one step is done with a cache line at once: later steps need it to stay.
        let (steps, only_once) = (packs.div_ceil(lanes), packs <= lanes);
        // Past the last block, row or column a thread reads the last again, which is cheaper than a branch.
        let slot = |first: u32, round: usize| (first + round as u32 * blocks + block).min(self.task.slots - 1) as usize;
        let (row, first_slot) = ((self.top + i).min(rows as u32 - 1) as usize, self.task.first_slot);
        // SAFETY: the slots are the task's, the places are inside a block, and x is read only below its length. The
        // whole team makes the same passes.
        unsafe {
            let load_columns = |first: u32| {
                let (all, mut stored) = (pattern.stored_columns().as_ptr().add(first_slot), [I::ZERO; MOST_ROUNDS]);
                each_round(rounds, |round| {
                    stored[round] = read_pack::<I, 1>(all.add(slot(first, round)), only_once)[0]
                });
                stored
            };
            let (mut first, mut stored) = (0, load_columns(0));
            loop {
                let (next, mut sums) = (first + rounds * blocks, [T::Wide::ZERO; MOST_ROUNDS]);
                let upcoming = if passes > 1 { load_columns(next) } else { stored };
                for step in 0..steps {
                    let is_column = ((step + 1) * lanes <= packs) | (step * lanes + lane < packs);
                    let j =
                        if is_column { (step as usize * lanes as usize + lane as usize) * pack as usize } else { 0 };
                    let own = self.a.values().as_ptr().add(first_slot * rows * columns + row * down + j * across);
                    let mut values = [[T::ZERO; LONGEST_PACK]; MOST_ROUNDS];
                    let mut factors = [[T::ZERO; LONGEST_PACK]; MOST_ROUNDS];
                    each_round(rounds, |round| {
                        values[round] =
                            load(own.add(slot(first, round) * (rows * columns)), pack, self.aligned, only_once);
                    });
                    if (passes == 1) & (step == 0) {
                        // Without it the compiler reads x early, and the values wait behind that for the columns.
                        // With more passes they have the columns in hand, and a barrier in each would only slow them.
                        thread.barrier();
                    }
                    let column = |round: usize| pattern.without_base(stored[round]) * columns + j;
                    let is_inside = |round: usize| !self.overhangs | (column(round) < self.x.len());
                    each_round(rounds, |round| {
                        let factor = self.x.as_ptr().add(if is_inside(round) { column(round) } else { 0 });
                        factors[round] = load(factor, pack, self.aligned, false);
                    });
                    each_round(rounds, |round| {
                        let term =
                            |k: usize| values[round][k].convert::<T::Wide>() * factors[round][k].convert::<T::Wide>();
                        let mut product = term(0);
                        if pack > 1 {
                            product += if pack > 2 { term(1) + (term(2) + term(3)) } else { term(1) };
                        }
                        let product = if is_column & is_inside(round) { product } else { T::Wide::ZERO };
                        sums[round] = if step == 0 { product } else { sums[round] + product };
                    });
                }
                if block < blocks {
                    let own = partials.add((i * pitch + (first + block) * lanes + lane) as usize);
                    each_round(rounds, |round| *own.add(round * (blocks * lanes) as usize) = sums[round]);
                }
                if (passes == 1) | (next >= self.task.slots) {
                    break;
                }
                (first, stored) = (next, upcoming);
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
            if task.slots > 0 {
                self.stage_products(thread, partials);
            }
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
