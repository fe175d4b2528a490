//! Picks the tile of a launch on a GPU: the user's, or the one that suits its kernel.

use warploom_codegen::skeleton::{Group, Tile};

use super::{element, first_written};
use crate::launch::Call;
use crate::policy::{self, Pattern};
use crate::{Grid, Result};

const LINE_BYTES: usize = 128;

/// The tile for blocks of `threads`, unless the user's says otherwise. It is flat if the launch needs none.
pub(super) fn choose(call: &Call<'_, '_>, pattern: Pattern, threads: u32) -> Result<Tile> {
    let (space, tiles) = (&call.space, call.arrangement.tiles);
    let mut tile = match (tiles.and_then(|tiles| Some((tiles, tiles.extents()?))), call.arrangement.walk) {
        (Some((tiles, extents)), _) => Tile::new(space.order[..space.rank].iter().map(|&axis| {
            let axis = space.origin[usize::from(axis)].into();
            Group { axes: 1, threads: (extents[axis] / tiles.points(axis)) as u16, points: tiles.points(axis) as u8 }
        })),
        (None, Some(walk)) if threads.is_power_of_two() => {
            let (extents, bytes) = (&space.ordered_extents()[..space.rank], call.arrangement.element_bytes);
            policy::gpu_tile(extents, walk, bytes, call.instance.work, threads as usize).unwrap_or(Tile::FLAT)
        }
        (None, _) if tiles.is_none() => return Ok(Tile::FLAT),
        (None, _) => Tile::FLAT,
    };
    if let Some(order) = tiles.and_then(|tiles| tiles.outer) {
        let wanted = space.order_for(Some(order));
        tile.order_groups(|step| wanted.iter().position(|&axis| axis == space.order[step]));
    }
    if pattern == Pattern::Reduce {
        let grid = Grid { blocks: 1, threads: if tile.is_flat() { threads } else { tile.threads() } };
        grid.check_reduction(call.stream.device()).map_err(|error| call.instance.explain(error))?;
    }
    Ok(tile)
}

/// How many places before the box the tiles start, so that each wave writes whole cache lines of the first array written.
///
/// It is zero unless all rows of that array start alike within a line, and it costs next to no tiles.
pub(super) fn lead(call: &mut Call<'_, '_>, tile: &Tile) -> usize {
    let (space, lanes) = (call.space, tile.groups()[0]);
    let Some(leaf) = first_written(call) else { return 0 };
    let Some((bytes, 1)) = element(call, leaf).filter(|_| lanes.axes == 1 && lanes.points == 1) else { return 0 };
    let follow = call.arguments.follow(leaf);
    let row_bytes = space.order[1..space.rank]
        .iter()
        .map(|&axis| follow.strides[usize::from(axis)].unsigned_abs().wrapping_mul(bytes));
    let shared = 1 << row_bytes.fold(LINE_BYTES, |bits, bytes| bits | bytes).trailing_zeros();
    let lead = (follow.pointer.addr() + space.lower[space.fastest_axis()] as usize * bytes) % shared / bytes;
    let tiles = |lead: usize| (space.extent[space.fastest_axis()] + lead).div_ceil(lanes.threads.into());
    if 8 * tiles(lead) <= 9 * tiles(0) { lead } else { 0 }
}
