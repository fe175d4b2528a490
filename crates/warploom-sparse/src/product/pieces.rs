//! Joins the pieces of a long row. The team that finishes last does it, but in the pieces' own order.

use warploom::atomic;
use warploom::prelude::*;

use super::output::Output;
use super::runs::sum_runs;
use super::schedule::LongRow;
use super::spread::Spread;

/// What the teams of a product's pieces share.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
pub(super) struct Pieces<'a, T: Field> {
    /// The row of each piece.
    pub long_rows: &'a [LongRow],
    /// The sum of each row of each piece, by its row in the block and then by its task.
    pub sums: Scatter<'a, T::Wide, 2>,
    /// How many pieces are done, at each band of each row's first piece. All are zero between launches.
    pub done: Scatter<'a, u64, 1>,
}

#[device]
impl<T: Field> Pieces<'_, T> {
    /// Counts one band of a piece as done, and writes those rows to y if it is their last.
    ///
    /// # Safety
    ///
    /// It is a meeting of the team, which has written the band's sums, and the only call for them in this launch.
    #[inline(always)]
    pub unsafe fn finish(
        &self,
        thread: &mut Thread<'_>,
        piece: usize,
        band: usize,
        spread: Spread,
        output: Output<'_, T>,
    ) {
        let (height, top) = (self.sums.shape()[0], band * spread.band as usize);
        // SAFETY: the caller's promise. The fences put every other team's sums before the reads of the last to count.
        unsafe {
            let (long, mut is_last) = (*self.long_rows.get_unchecked(piece), false);
            let done = self.done.address_unchecked([long.first_piece * spread.bands as usize + band]);
            thread.barrier();
            if thread.id() == 0 {
                atomic::fence();
                is_last = atomic::add(done, 1) + 1 == long.pieces as u64;
                if is_last {
                    atomic::fence();
                    atomic::store(done, 0);
                }
            }
            if thread.barrier_any(is_last) {
                atomic::fence();
                let run = |i: u32| {
                    let first = self.sums.address_unchecked([top + i as usize, long.first_piece]);
                    std::slice::from_raw_parts(first as *const T::Wide, long.pieces)
                };
                sum_runs(thread, spread.band.min((height - top) as u32), run, |i, sum| {
                    let row = long.row * height + top + i as usize;
                    if row < output.y.len() {
                        output.write(row, sum);
                    }
                });
            }
        }
    }
}
