//! The tile that a box gets when it names none. It is pure arithmetic on the box and on how its kernel walks memory.
//!
//! Axes are counted here in the order of the launch, the fastest first.

use warploom_codegen::skeleton::{Group, Tile};

use super::automatic::{IN_FLIGHT_BYTES, UNROLLED_WORK};
use crate::MAX_RANK;

/// The part of a plane that a GPU takes through all planes before the next, so that they stay in its cache.
const BAND_BYTES: usize = 1 << 20;
/// The share of a core's second-level cache that a stencil's planes may fill.
const CACHE_BYTES: usize = 384 << 10;
/// A CPU's tile along the slowest axis of a stencil. Its first and last planes are read twice.
const PLANES: usize = 64;
/// Enough that a CPU's threads finish together.
const TILES_PER_THREAD: usize = 8;

/// How a launch's calls walk memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Walk {
    /// The whole box has become one run along the fastest axis.
    Straight,
    /// Some array is contiguous along this axis, and not along the fastest.
    Across(usize),
    /// Calls read their neighbours' elements, along this axis and maybe faster ones.
    Neighbours(usize),
}

/// The largest power of two, up to `most`, whose multiples cover `extent` with little to spare.
fn fit(extent: usize, most: usize) -> usize {
    let sizes = (0..=most.max(1).ilog2()).rev().map(|power| 1 << power);
    sizes.into_iter().find(|&size| extent.next_multiple_of(size) - extent <= extent / 3).unwrap_or(1)
}

/// How many points a GPU's thread takes of a tile, given the operations of one call.
fn points_per_thread(walk: Walk, element_bytes: usize, work: Option<usize>) -> usize {
    let (bytes, most, unrolled) = match walk {
        Walk::Straight => (IN_FLIGHT_BYTES, 8, UNROLLED_WORK),
        Walk::Across(_) => (2 * IN_FLIGHT_BYTES, 8, UNROLLED_WORK),
        // Each call has several loads in flight, and shares some with the next, so more code is worth unrolling.
        Walk::Neighbours(_) => (3 * IN_FLIGHT_BYTES / 4, 4, 2 * UNROLLED_WORK),
    };
    (bytes / element_bytes.max(1)).min(work.map_or(1, |work| unrolled / work.max(1))).clamp(1, most)
}

/// A GPU's tile for blocks of `threads`, a power of two.
///
/// Without one, points are numbered straight through, which leaves no lane idle whatever the shape.
pub(crate) fn gpu_tile(
    extents: &[usize],
    walk: Walk,
    element_bytes: usize,
    work: Option<usize>,
    threads: usize,
) -> Option<Tile> {
    let points = points_per_thread(walk, element_bytes, work);
    // Each group is its axes, threads and points. The axes past `last` make one more.
    let tile = |last: usize, groups: &[[usize; 3]]| {
        let groups = groups.iter().copied().chain([[extents.len() - last - 1, 1, 1]]).filter(|group| group[0] > 0);
        Tile::new(groups.map(|[axes, threads, points]| Group {
            axes: axes as u8,
            threads: threads as u16,
            points: points as u8,
        }))
    };
    match walk {
        Walk::Straight => Some(tile(0, &[[1, threads, points]])),
        // Both arrays are touched in whole cache lines, and the first-level cache turns the tile over.
        Walk::Across(axis) => {
            let (along, across) = (extents[..axis].iter().product(), extents[axis]);
            let depth = fit(across, if across < 16 { points.min(4) } else { points / 4 });
            let rows = fit(across.div_ceil(depth), threads / 16);
            let (lanes, width) = (threads / rows, fit(along, threads / rows * (points / depth)));
            (width >= lanes).then(|| tile(axis, &[[axis, lanes, width / lanes], [1, rows, depth]]))
        }
        // A thread marches along the slowest axis, and the rows of a block share what lies between them.
        Walk::Neighbours(axis) => {
            let depth = if extents[axis] >= 4 * points { points } else { fit(extents[axis], points) };
            let (lanes, middle) =
                (fit(extents[0], threads / if points > 1 { 4 } else { 2 }), extents[1..axis].iter().product());
            let (mut tile, banded) = match threads / lanes {
                rows if axis > 1 && lanes >= 32 && fit(middle, rows) == rows => {
                    (tile(axis, &[[1, lanes, 1], [axis - 1, rows, 1], [1, 1, depth]]), 1)
                }
                _ if fit(extents[0] * middle, threads) == threads => {
                    (tile(axis, &[[axis, threads, 1], [1, 1, depth]]), 0)
                }
                _ => return None,
            };
            tile.band = Some((banded, (BAND_BYTES / element_bytes.max(1)).max(1) as u32));
            Some(tile)
        }
    }
}

/// A CPU's tile, unless running straight through the box already keeps what is read again in the cache.
///
/// `collides` says that a run across an array stays within a few of the cache's sets.
pub(crate) fn cpu_tile(
    extents: &[usize],
    walk: Walk,
    element_bytes: usize,
    collides: bool,
    threads: usize,
) -> Option<[usize; MAX_RANK]> {
    let (axis, mut room, depth) = match walk {
        Walk::Straight => return None,
        Walk::Across(axis) => (axis, if collides { 64 } else { 256 } * (16 / extents[axis]).max(1), 256),
        // Three planes are read and one is written.
        Walk::Neighbours(axis) => (axis, CACHE_BYTES / 4 / element_bytes.max(1), PLANES),
    };
    if extents[..axis].iter().product::<usize>() <= room {
        return None;
    }
    // Tiles of equal size, none larger than `most`.
    let even = |extent: usize, most: usize| extent.div_ceil(extent.div_ceil(most.max(1)));
    let mut tile = [1; MAX_RANK];
    for (size, &extent) in tile.iter_mut().zip(&extents[..axis]) {
        *size = if matches!(walk, Walk::Across(_)) { extent.min(room.max(1)) } else { even(extent, room) };
        room /= *size;
    }
    let others: usize =
        (0..extents.len()).filter(|&other| other != axis).map(|other| extents[other].div_ceil(tile[other])).product();
    let cuts = (TILES_PER_THREAD * threads).div_ceil(others);
    tile[axis] = even(extents[axis], (extents[axis] / cuts).clamp(16, depth)).next_multiple_of(8).min(extents[axis]);
    Some(tile)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_shape_leaves_most_of_a_block_idle() {
        let sizes = [1, 2, 3, 5, 17, 33, 67, 130, 257, 510, 1021, 100_003];
        for extents in sizes.iter().flat_map(|&x| sizes.iter().flat_map(move |&y| sizes.map(|z| [x, y, z]))) {
            for walk in [Walk::Across(1), Walk::Across(2), Walk::Neighbours(1), Walk::Neighbours(2)] {
                let Some(tile) = gpu_tile(&extents, walk, 8, Some(10), 256) else { continue };
                let tiles: usize = tile.spans(&extents, 0).map(|span| span.tiles).product();
                assert_eq!(tile.threads(), 256);
                assert!(
                    tiles * 256 * tile.points() <= extents.iter().product::<usize>() * 5 / 2,
                    "{extents:?} {tile:?}"
                );
            }
        }
    }

    #[test]
    fn only_planes_that_overflow_the_cache_are_cut() {
        assert_eq!(cpu_tile(&[62, 62, 62], Walk::Neighbours(2), 8, false, 2), None);
        assert_eq!(cpu_tile(&[510, 510, 510], Walk::Neighbours(2), 8, false, 2), Some([510, 24, 64, 1, 1, 1]));
    }
}
