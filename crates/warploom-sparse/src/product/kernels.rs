//! The kernels of a product: two for the tasks, and two that only a matrix with long rows needs.

use warploom::lang::on_gpu;
use warploom::prelude::*;

use super::output::{Output, Sink, dot_term};
use super::runs::sum_runs;
use super::schedule::{LongRow, Task};
use super::spread::Spread;
use super::staged::Work;
use crate::{MatrixView, SparseIndex};

/// The rows whose pieces one team joins.
pub(super) const JOINED_ROWS: usize = 32;

/// A product and its schedule. Kernels trust it, so only `BlockMatrix::run_tasks` may make one.
#[derive(Argument)]
#[device]
pub(super) struct Problem<'a, T: Field, I: SparseIndex> {
    pub a: MatrixView<'a, T, I>,
    pub x: &'a [T],
    pub output: Output<'a, T>,
    pub tasks: &'a [Task],
    pub pieces: Scatter<'a, T::Wide, 2>,
    #[constant]
    pub spread: Spread,
    #[constant]
    pub overhangs: bool,
}

#[device]
impl<'a, T: Field, I: SparseIndex> Problem<'a, T, I> {
    /// Multiplies the team's band of its task, and returns its part of the dot product of w and y.
    #[inline(always)]
    fn run(
        self,
        mut team: Team,
        partials: Tile<'_, T::Wide>,
        bounds: Tile<'_, u32>,
        w: Option<View<'a, T, 1>>,
    ) -> T::Wide {
        let Problem { a, x, output, tasks, pieces, spread, overhangs } = self;
        let (task, band) = (team.index() / spread.bands as usize, team.index() % spread.bands as usize);
        let (sink, top) =
            (Sink { output, pieces, w, task, block_height: a.block_shape()[0] }, band as u32 * spread.band);
        // SAFETY: there is one team for each band of each task, with the spread's threads and scratch. The schedule is
        // the matrix's, and the vectors' lengths are checked.
        unsafe {
            let work = Work { a, x, task: *tasks.get_unchecked(task), spread, top, overhangs };
            if on_gpu() {
                let (partials, bounds) = (partials.address_unchecked([0]), bounds.address_unchecked([0]));
                team.threads(|thread| {
                    let dot = work.run_staged(thread, partials, bounds, sink);
                    if w.is_some() { thread.reduce(Sum, dot) } else { T::Wide::ZERO }
                })
            } else {
                work.run_serial(sink)
            }
        }
    }
}

#[kernel]
pub(super) fn multiply_task<T: Field, I: SparseIndex>(
    #[index] team: Team,
    partials: Tile<T::Wide>,
    bounds: Tile<u32>,
    problem: Problem<T, I>,
) {
    problem.run(team, partials, bounds, None);
}

#[kernel]
pub(super) fn multiply_and_dot_task<T: Field, I: SparseIndex>(
    #[index] team: Team,
    partials: Tile<T::Wide>,
    bounds: Tile<u32>,
    problem: Problem<T, I>,
    w: View<T>,
) -> T::Wide {
    problem.run(team, partials, bounds, Some(w))
}

/// Adds up the pieces of [`JOINED_ROWS`] rows, and writes them to y.
///
/// It trusts that `pieces` and `long_rows` are from one schedule, for blocks of this height.
#[kernel]
pub(super) fn join_pieces<T: Field>(
    #[index] mut team: Team,
    long_rows: &[LongRow],
    pieces: &[T::Wide],
    #[constant] height: usize,
    output: Output<T>,
) {
    let (piece_count, first) = (pieces.len() / height, team.index() * JOINED_ROWS);
    let count = (long_rows.len() * height - first).min(JOINED_ROWS);
    // SAFETY: each row of each long block row has one number, in one team, and no task has written its element of y.
    unsafe {
        let locate = |number: u32| {
            let position = first + number as usize;
            (*long_rows.get_unchecked(position / height), position % height)
        };
        let run = |number: u32| {
            let (long, i) = locate(number);
            std::slice::from_raw_parts(pieces.as_ptr().add(i * piece_count + long.first_piece), long.pieces)
        };
        team.threads(|thread| {
            sum_runs(thread, count as u32, run, |number, sum| {
                let (long, i) = locate(number);
                if long.row * height + i < output.y.len() {
                    output.write(long.row * height + i, sum);
                }
            });
        });
    }
}

/// One term of the dot product of w and y.
#[kernel]
pub(super) fn dot_elements<T: Field>(w: &T, y: &T) -> T::Wide {
    dot_term(*w, *y)
}
