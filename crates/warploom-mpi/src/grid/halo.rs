//! Works out which cells each rank's ghosts are copies of.
//!
//! Along one axis a rank's cells and ghosts fall into *stretches*, each with one owner. A piece of the halo is one
//! stretch of each axis. So corners, wide ghosts and boxes that wrap need no cases of their own.

use std::ops::Range;

use warploom::Result;

use super::{Region, Split};

/// Only ghosts that wrap around a box many times come near it.
const MOST_PIECES: usize = 1 << 20;

/// Cells along one axis that the ranks at coordinate `to` see, and those at `from` own. Indices are local.
struct Stretch {
    from: usize,
    to: usize,
    source: Range<usize>,
    target: Range<usize>,
    is_ghost: bool,
}

/// Cells of rank `from`, and the ghosts of rank `to` that are copies of them.
pub(super) struct Piece<const N: usize> {
    pub from: usize,
    pub to: usize,
    pub source: Region<N>,
    pub target: Region<N>,
}

/// One rank's pieces. Two ranks list those between them in the same order.
pub(super) struct Halo<const N: usize> {
    /// By `to`.
    pub sends: Vec<Piece<N>>,
    /// By `from`.
    pub receives: Vec<Piece<N>>,
    /// From the rank to itself.
    pub wraps: Vec<Piece<N>>,
}

impl<const N: usize> Halo<N> {
    pub fn new(split: &Split<N>, rank: usize) -> Result<Self> {
        let here = split.coordinates(rank);
        let axes = (0..N).map(|axis| stretches(split, axis)).collect::<Result<Vec<_>>>()?;
        let mut sends = pieces(split, &axes, |axis, stretch| stretch.from == here[axis])?;
        let receives = pieces(split, &axes, |axis, stretch| stretch.to == here[axis])?;
        let (wraps, mut receives): (Vec<_>, Vec<_>) = receives.into_iter().partition(|piece| piece.from == rank);
        sends.retain(|piece| piece.to != rank);
        sends.sort_by_key(|piece| piece.to);
        receives.sort_by_key(|piece| piece.from);
        Ok(Self { sends, receives, wraps })
    }
}

fn check_count<const N: usize>(split: &Split<N>, count: usize) -> Result<()> {
    if count > MOST_PIECES {
        refuse!("{:?} ghosts around {:?} cells fall into over 2^20 pieces", split.options.ghosts, split.shape);
    }
    Ok(())
}

fn stretches<const N: usize>(split: &Split<N>, axis: usize) -> Result<Vec<Stretch>> {
    let runs: Vec<_> = (0..split.options.ranks[axis]).map(|coordinate| split.run(axis, coordinate)).collect();
    let (ghosts, extent, mut all) = (split.options.ghosts[axis], split.shape[axis] as isize, Vec::new());
    for (to, run) in runs.iter().enumerate().filter(|(_, run)| !run.is_empty()) {
        let (origin, mut end) = (run.start as isize - ghosts as isize, (run.end + ghosts) as isize);
        let mut at = origin;
        if !split.options.periodic[axis] {
            (at, end) = (at.max(0), end.min(extent));
        }
        while at < end {
            let cell = at.rem_euclid(extent) as usize;
            let from = runs.partition_point(|run| run.end <= cell);
            let length = (runs[from].end - cell).min((end - at) as usize);
            let [source, target] = [cell - runs[from].start + ghosts, (at - origin) as usize].map(|at| at..at + length);
            all.push(Stretch { from, to, source, target, is_ghost: at != run.start as isize });
            check_count(split, all.len())?;
            at += length as isize;
        }
    }
    Ok(all)
}

/// Every choice of one stretch an axis among those to `keep`, in row-major order, that makes ghosts.
fn pieces<const N: usize>(
    split: &Split<N>,
    axes: &[Vec<Stretch>],
    keep: impl Fn(usize, &Stretch) -> bool,
) -> Result<Vec<Piece<N>>> {
    let kept: [Vec<_>; N] = std::array::from_fn(|axis| axes[axis].iter().filter(|one| keep(axis, one)).collect());
    let count = kept.iter().map(Vec::len).fold(1, usize::saturating_mul);
    check_count(split, count)?;
    let piece = |number: usize| {
        let later = |axis: usize| kept[axis + 1..].iter().map(Vec::len).product::<usize>();
        let chosen: [&Stretch; N] = std::array::from_fn(|axis| kept[axis][number / later(axis) % kept[axis].len()]);
        let rank = |at: [usize; N]| (0..N).fold(0, |rank, axis| rank * split.options.ranks[axis] + at[axis]);
        let ghost_axes = chosen.iter().filter(|stretch| stretch.is_ghost).count();
        (ghost_axes == 1 || (ghost_axes > 1 && split.options.corners)).then(|| Piece {
            from: rank(chosen.map(|stretch| stretch.from)),
            to: rank(chosen.map(|stretch| stretch.to)),
            source: chosen.map(|stretch| stretch.source.clone()),
            target: chosen.map(|stretch| stretch.target.clone()),
        })
    };
    Ok((0..count).filter_map(piece).collect())
}
