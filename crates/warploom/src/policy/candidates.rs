//! The tiles that are worth trying for a box.

use super::Tiling;
use crate::MAX_RANK;

/// A block's threads along the two fastest axes, and each one's points along the slowest; the likeliest first.
const GPU: [[usize; 3]; 14] = [
    [128, 2, 2],
    [16, 16, 4],
    [256, 1, 4],
    [64, 4, 4],
    [32, 8, 1],
    [32, 8, 8],
    [128, 1, 1],
    [8, 32, 2],
    [64, 2, 8],
    [32, 4, 2],
    [128, 4, 1],
    [16, 8, 2],
    [512, 1, 2],
    [4, 64, 4],
];

/// A tile's points along the two fastest axes and along the slowest.
const CPU: [[usize; 3]; 8] =
    [[4096, 8, 16], [64, 64, 1], [4096, 32, 16], [16, 16, 16], [256, 16, 4], [4096, 2, 16], [8, 256, 1], [128, 32, 16]];

/// `axes` are those of the box, the fastest first.
pub(crate) fn candidates(extents: &[usize], axes: &[usize], is_cpu: bool) -> Vec<Tiling> {
    let (rank, mut found) = (axes.len(), Vec::new());
    let (first, second, last) = (axes[0], axes[1.min(rank - 1)], axes[rank - 1]);
    for &[along, across, depth] in if is_cpu { &CPU[..] } else { &GPU[..] } {
        let (mut tile, mut points) = ([1; MAX_RANK], [1; MAX_RANK]);
        tile[first] *= along;
        tile[second] *= across;
        tile[last] *= depth;
        points[last] = if is_cpu { 1 } else { depth };
        let mostly_idle = !is_cpu && (0..rank).any(|axis| tile[axis] > 2 * extents[axis]);
        let tiles = Tiling::from_slices(&tile[..rank], &points[..rank]);
        if !mostly_idle && !found.contains(&tiles) {
            found.push(tiles);
        }
    }
    found
}
