//! A graph on a GPU: its nodes level after level, cut into the pieces that waves or blocks take in turn.

use warploom_codegen::skeleton::{GRAPH_THREADS, NO_LEVEL};

use super::{Levels, Lists};
use crate::{Array, Result, Stream};

/// What the graph skeleton reads. A node's *place* is its position in `order`.
pub(crate) struct Schedule {
    pub offsets: Array<u32>,
    pub predecessors: Array<u32>,
    pub order: Array<u32>,
    /// By node.
    pub places: Array<u32>,
    pub level_starts: Array<u32>,
    /// The first place of each wave's piece, and then the end.
    pub slices: Array<u32>,
    /// The first place of each block's piece, with its first level if it is a stretch, and then the end.
    pub tasks: Array<[u32; 2]>,
}

impl Schedule {
    pub(super) fn upload(predecessors: &Lists, levels: &Levels, stream: &Stream) -> Result<Self> {
        let mut places = vec![0; levels.order.len()];
        levels.order.iter().zip(0..).for_each(|(&node, place)| places[node as usize] = place);
        let upload = |numbers: &[u32]| Array::from_slice(numbers, stream);
        let lists = [upload(&predecessors.offsets)?, upload(&predecessors.entries)?];
        Self::new(lists, [upload(&levels.order)?, upload(&places)?], &levels.starts, stream)
    }

    pub(super) fn new(
        [offsets, predecessors]: [Array<u32>; 2],
        [order, places]: [Array<u32>; 2],
        level_starts: &[u32],
        stream: &Stream,
    ) -> Result<Self> {
        let limits = stream.device().limits();
        let slices = Array::from_slice(&slices(level_starts, limits.wave_width), stream)?;
        let tasks = Array::from_slice(&tasks(level_starts, GRAPH_THREADS.min(limits.max_block)), stream)?;
        let level_starts = Array::from_slice(level_starts, stream)?;
        Ok(Self { offsets, predecessors, order, places, level_starts, slices, tasks })
    }
}

/// No slice reaches across two levels, so the lanes of a wave never wait for each other.
fn slices(level_starts: &[u32], lanes: u32) -> Vec<u32> {
    let starts = level_starts.windows(2).flat_map(|level| (level[0]..level[1]).step_by(lanes as usize));
    starts.chain(level_starts.last().copied()).collect()
}

/// A level with more nodes than a block has threads is shared out. Each *stretch* of the others is one task.
fn tasks(level_starts: &[u32], threads: u32) -> Vec<[u32; 2]> {
    let mut tasks: Vec<[u32; 2]> = Vec::new();
    for (level, number) in level_starts.windows(2).zip(0..) {
        if level[1] - level[0] > threads {
            tasks.extend((level[0]..level[1]).step_by(threads as usize).map(|start| [start, NO_LEVEL]));
        } else if tasks.last().is_none_or(|&[_, level]| level == NO_LEVEL) {
            tasks.push([level[0], number]);
        }
    }
    tasks.extend(level_starts.last().map(|&end| [end, NO_LEVEL]));
    tasks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_stay_inside_their_levels() {
        assert_eq!(slices(&[0, 1, 10, 14], 4), [0, 1, 5, 9, 10, 14]);
        assert_eq!(slices(&[0], 4), [0]);
    }

    #[test]
    fn narrow_levels_in_a_row_are_one_task() {
        let expected = [[0, 0], [5, NO_LEVEL], [9, NO_LEVEL], [10, 3], [13, NO_LEVEL]];
        assert_eq!(tasks(&[0, 1, 5, 10, 12, 13], 4), expected);
    }
}
