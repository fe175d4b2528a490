//! Which pairs touch each stretch of target blocks.

use warploom::Result;
use warploom::prelude::*;

use super::geometry::Geometry;
use super::pairs::{Pairs, PairsView};
use crate::SparseIndex;

/// The scratch that a tile should not pass, so that many teams fit on a multiprocessor.
const TILE_BYTES: usize = 20 << 10;

/// A tile is `1 << tile_shift(..)` blocks: as many as fit, and at least one.
pub(super) fn tile_shift(block_bytes: usize) -> u32 {
    (TILE_BYTES / block_bytes).max(1).ilog2()
}

/// The pairs that touch each stretch of `1 << shift` target blocks. A stretch is a tile of the largest values, so a
/// tile of any values is whole stretches.
pub(super) struct Schedule {
    /// For each stretch, its first pair and the one after its last.
    pub stretches: Array<[usize; 2]>,
    pub shift: u32,
}

#[kernel]
fn find_stretch<I: SparseIndex>(
    #[index] stretch: usize,
    found: &mut [usize; 2],
    pairs: PairsView<I>,
    geometry: Geometry,
    shift: u32,
    most_pairs: usize,
) {
    // A stretch past the last block gets that block's pairs, so that no tile takes in the spare ones.
    let end_block = pairs.block_count().min((stretch + 1) << shift);
    let first_block = (stretch << shift).min(end_block.saturating_sub(1));
    let first = pairs.ends.partition_point(|end| end.to_usize() <= first_block);
    let (mut low, mut high) = (first, pairs.ends.len().min(first + most_pairs));
    while low < high {
        let middle = low + (high - low) / 2;
        let starts_inside =
            pairs.ends[middle].to_usize() < end_block + pairs.placements[middle].span(geometry) as usize;
        if starts_inside { low = middle + 1 } else { high = middle }
    }
    *found = [first, low];
}

impl Schedule {
    /// For up to `blocks` target blocks.
    pub fn new<I: SparseIndex>(pairs: &Pairs<I>, geometry: &Geometry, blocks: usize, stream: &Stream) -> Result<Self> {
        let Geometry { rows, columns } = geometry;
        let shift = tile_shift(rows.sides()[1] * columns.sides()[1] * size_of::<c64>());
        let mut stretches = Array::zeros(blocks.div_ceil(1 << shift), stream)?;
        let most_pairs = (rows.most_sources() * columns.most_sources()) << shift;
        find_stretch(&mut stretches, pairs, *geometry, shift, most_pairs).run(stream)?;
        Ok(Self { stretches, shift })
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.stretches.len() * size_of::<[usize; 2]>()
    }
}
