//! Picks the tile of a launch on a GPU: the user's, or the one that suits its kernel.

use warploom_codegen::skeleton::{Group, Tile};

use crate::launch::Call;
use crate::policy::{self, Pattern};
use crate::{Grid, Result};

/// The tile for blocks of `threads`, unless the user's says otherwise. It is flat if the launch needs none.
pub(super) fn choose(call: &Call<'_, '_>, pattern: Pattern, threads: u32) -> Result<Tile> {
    let (space, tiles) = (&call.space, call.arrangement.tiles);
    let mut tile = match (tiles.and_then(|tiles| Some((tiles, tiles.extents()?))), call.arrangement.walk) {
        (Some((tiles, extents)), _) => Tile::new(space.order[..space.rank].iter().map(|&axis| {
            let axis = space.origin[usize::from(axis)].into();
            Group { axes: 1, threads: (extents[axis] / tiles.points(axis)) as u16, points: tiles.points(axis) as u8 }
        })),
        (None, Some(walk)) if threads.is_power_of_two() => {
            let points = policy::tile_points(walk, call.arrangement.element_bytes, call.instance.work);
            policy::gpu_tile(&space.ordered_extents()[..space.rank], walk, threads as usize, points)
                .unwrap_or(Tile::FLAT)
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
