//! The kernels of a product: two for the tasks, and one for a dot product that is not fused.

use warploom::lang::on_gpu;
use warploom::prelude::*;

use super::output::{Output, Sink, dot_term};
use super::pieces::Pieces;
use super::schedule::Task;
use super::spread::Spread;
use super::staged::Work;
use crate::{MatrixView, SparseIndex};

/// A product and its schedule. Kernels trust it, so only `BlockMatrix::run_tasks` may make one.
#[derive(Argument)]
#[device]
pub(super) struct Problem<'a, T: Field, I: SparseIndex> {
    pub a: MatrixView<'a, T, I>,
    pub x: &'a [T],
    pub output: Output<'a, T>,
    pub tasks: &'a [Task],
    pub pieces: Pieces<'a, T>,
    #[constant]
    pub spread: Spread,
    #[constant]
    pub overhangs: bool,
    #[constant]
    pub aligned: bool,
    #[constant]
    pub has_pieces: bool,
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
        let Problem { a, x, output, tasks, pieces, spread, overhangs, aligned, has_pieces } = self;
        let (task, band) = (team.index() / spread.bands as usize, team.index() % spread.bands as usize);
        let (sink, top) = (
            Sink { output, pieces: pieces.sums, w, task, block_height: a.block_shape()[0] },
            band as u32 * spread.band,
        );
        // SAFETY: there is one team for each band of each task, with the spread's threads and scratch. The schedule is
        // the matrix's, and the vectors' lengths are checked.
        unsafe {
            let work = Work { a, x, task: *tasks.get_unchecked(task), spread, top, overhangs, aligned };
            let dot = if on_gpu() {
                let (partials, bounds) = (partials.address_unchecked([0]), bounds.address_unchecked([0]));
                team.threads(|thread| {
                    let dot = work.run_staged(thread, partials, bounds, sink);
                    if w.is_some() { thread.reduce(Sum, dot) } else { T::Wide::ZERO }
                })
            } else {
                work.run_serial(sink)
            };
            if has_pieces && task < pieces.long_rows.len() {
                team.threads(|thread| pieces.finish(thread, task, band, spread, output));
            }
            dot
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

/// One term of the dot product of w and y.
#[kernel]
pub(super) fn dot_elements<T: Field>(w: &T, y: &T) -> T::Wide {
    dot_term(*w, *y)
}
