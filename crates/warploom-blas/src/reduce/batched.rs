//! Reduces each vector of a batch, whether there are many short ones or a few long ones.
//!
//! Vectors are cut into pieces, and a few neighbouring threads fold each piece. A second launch joins each vector's
//! pieces. The cuts depend only on the length, so every run gives the same bits.

use std::marker::PhantomData;

use warploom::Result;
use warploom::lang::on_gpu;
use warploom::prelude::*;

use crate::Batch;
use crate::batch::check_one_each;

/// Elements that a thread loads at a time.
const GROUP: usize = 8;
const SHORTEST_PIECE: usize = 1024;
/// Enough for one vector to fill a GPU.
const MOST_PIECES: usize = 4096;
const TEAM_SIZE: usize = 256;

/// Joins the accumulators of `R`, and leaves them unfinished.
#[device]
struct Joining<R, T>(PhantomData<(R, T)>);

#[device]
impl<T: Element, R: Reducer<T>> Reducer<R::Accumulator> for Joining<R, T> {
    type Accumulator = R::Accumulator;
    type Output = R::Accumulator;

    #[inline(always)]
    fn identity() -> R::Accumulator {
        R::identity()
    }

    #[inline(always)]
    fn lift(value: R::Accumulator, _position: usize) -> R::Accumulator {
        value
    }

    #[inline(always)]
    fn join(left: R::Accumulator, right: R::Accumulator) -> R::Accumulator {
        R::join(left, right)
    }

    #[inline(always)]
    fn finish(total: R::Accumulator) -> R::Accumulator {
        total
    }
}

/// How many turns `lanes` threads take in all to cover `count` terms.
#[device]
#[inline(always)]
fn turns(count: usize, lanes: usize) -> usize {
    count.div_ceil(GROUP * lanes) * lanes
}

/// Folds the terms below `count` that belong to a turn. They are `lanes` apart, so that neighbouring threads load
/// neighbouring terms.
#[device]
#[inline(always)]
fn fold_turn<T: Element, R: Reducer<T>>(
    turn: usize,
    lanes: usize,
    count: usize,
    term: impl Fn(usize) -> R::Accumulator,
) -> R::Accumulator {
    let lanes = if on_gpu() { lanes } else { 1 };
    let first = turn / lanes * (GROUP * lanes) + turn % lanes;
    if first + (GROUP - 1) * lanes >= count {
        let mut total = R::identity();
        for position in (first..count).step_by(lanes) {
            total = R::join(total, term(position));
        }
        return total;
    }
    let terms: [_; GROUP] = std::array::from_fn(|number| term(first + number * lanes));
    let halves: [_; 4] = std::array::from_fn(|number| R::join(terms[number], terms[number + 4]));
    R::join(R::join(halves[0], halves[2]), R::join(halves[1], halves[3]))
}

/// `totals` has `pieces` entries for each vector. A reducer of one vector ignores `ys`.
#[kernel]
fn fold_pieces<T: Element, R: Reducer<[T; N]>, const N: usize>(
    #[index] mut team: Team,
    mut totals: Tile<R::Accumulator>,
    xs: ViewList<T>,
    ys: ViewList<T>,
    pieces: u32,
    piece_length: usize,
    #[constant] lanes: usize,
) {
    let ([origin], [_, length]) = (totals.origin(), xs.shape());
    // The host knows the shapes only from `Batch`, which anyone may implement.
    assert!(ys.shape()[1] == length, "a batch's vectors are not as long as it says");
    let locate = |number: usize| {
        let vector = if pieces == 1 { origin + number } else { (origin + number) / pieces as usize };
        let start = (origin + number - vector * pieces as usize) * piece_length;
        (vector, start, piece_length.min(length.saturating_sub(start)))
    };
    let fold = |number: usize, turn: usize| {
        let (vector, start, count) = locate(number);
        let vectors: [_; N] = std::array::from_fn(|which| if which == 0 { xs.view(vector) } else { ys.view(vector) });
        fold_turn::<[T; N], R>(turn, lanes, count, |step| {
            // SAFETY: the piece ends within the vectors.
            R::lift(std::array::from_fn(|which| unsafe { *vectors[which].get_unchecked([start + step]) }), start + step)
        })
    };
    let joining = Joining::<R, [T; N]>(PhantomData);
    team.each_reduce(
        &mut totals,
        lanes,
        joining,
        |number| 0..turns(locate(number).2, lanes),
        fold,
        |_, total, out| *out = total,
    );
}

#[kernel]
fn join_pieces<T: Element, R: Reducer<T>>(
    #[index] mut team: Team,
    mut results: Tile<R::Output>,
    totals: View<R::Accumulator, 2>,
    #[constant] lanes: usize,
) {
    let ([origin], [_, pieces]) = (results.origin(), totals.shape());
    let fold =
        |number: usize, turn: usize| fold_turn::<T, R>(turn, lanes, pieces, |piece| totals[[origin + number, piece]]);
    let finish = |_: usize, total: R::Accumulator, out: &mut R::Output| *out = R::finish(total);
    team.each_reduce(&mut results, lanes, Joining::<R, T>(PhantomData), |_| 0..turns(pieces, lanes), fold, finish);
}

/// The threads that share `count` terms, and how many such ranges a team takes.
fn share(count: usize, stream: &Stream) -> (usize, usize) {
    let lanes = count.div_ceil(GROUP).next_power_of_two().min(stream.device().limits().wave_width as usize);
    (lanes, if stream.device().is_cpu() { SHORTEST_PIECE.div_ceil(count.max(1)) } else { TEAM_SIZE / lanes })
}

/// An operation of one vector passes it twice.
pub(super) fn reduce_each<T: Element, R: Reducer<[T; N]>, const N: usize>(
    operation: &str,
    (xs, ys): (impl Batch<T>, impl Batch<T>),
    mut results: ArrayViewMut<R::Output>,
    stream: &Stream,
) -> Result<()> {
    let (shape @ [count, length], other) = (xs.count_and_length(), ys.count_and_length());
    if other != shape {
        refuse!("{operation}: `y` has shape {other:?}, but `x` has shape {shape:?}");
    }
    check_one_each(operation, "results", results.len(), count)?;
    let piece_length = length.div_ceil(MOST_PIECES).max(1).next_multiple_of(SHORTEST_PIECE);
    let pieces = length.div_ceil(piece_length).max(1);

    let (lanes, each) = share(length.min(piece_length), stream);
    // SAFETY: the first launch writes all totals, and the second is skipped if it is.
    let totals = unsafe {
        let mut totals = Array::<R::Accumulator>::uninitialized(count * pieces, stream)?;
        let folding = fold_pieces::<T, R, N>(totals.tiles(each), xs, ys, pieces as u32, piece_length, lanes);
        folding.team_size(TEAM_SIZE).run(stream)?;
        totals.reshaped([count, pieces])?
    };
    let (lanes, each) = share(pieces, stream);
    join_pieces::<[T; N], R>(results.tiles(each), &totals, lanes).team_size(TEAM_SIZE).run(stream)
}
