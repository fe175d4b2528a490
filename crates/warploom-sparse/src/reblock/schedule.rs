//! The first pair that touches each stretch of target blocks.

use warploom::Result;
use warploom::prelude::*;

use super::pairs::{Pairs, PairsView};
use crate::SparseIndex;

/// The scratch that a tile should not pass, so that a multiprocessor can run as many teams as it has threads for.
const TILE_BYTES: usize = 14 << 10;

/// A tile is `1 << tile_shift(..)` blocks: as many as fit, and at least one.
pub(super) fn tile_shift(block_bytes: usize) -> u32 {
    (TILE_BYTES / block_bytes).max(1).ilog2()
}

/// Where each stretch of `1 << shift` target blocks starts among the pairs. A tile is one stretch, or several if its
/// values are smaller than those that the schedule was made for.
pub(super) struct Schedule {
    /// One for each stretch and one more. Past the last block, it is the number of pairs.
    pub first_pairs: Array<usize>,
    pub shift: u32,
}

/// It finds the block's row first, because the offsets fit in a cache and the pairs do not.
#[kernel]
fn find_stretch<I: SparseIndex>(
    #[index] stretch: usize,
    first_pair: &mut usize,
    pairs: PairsView<I>,
    row_starts: &[usize],
    offsets: &[I],
    shift: u32,
) {
    let (block, base) = (stretch << shift, offsets[0]);
    let row = offsets[1..].partition_point(|end| (*end - base).to_usize() <= block);
    let (start, end) = (row_starts[row], row_starts[(row + 1).min(row_starts.len() - 1)]);
    *first_pair = start + pairs.ends[start..end].partition_point(|end| end.to_usize() <= block);
}

impl Schedule {
    /// For up to `blocks` blocks of `block_bytes`, in a target that has these row offsets.
    pub fn new<I: SparseIndex>(
        pairs: &Pairs<I>,
        offsets: ArrayView<I>,
        blocks: usize,
        block_bytes: usize,
        stream: &Stream,
    ) -> Result<Self> {
        let shift = tile_shift(block_bytes);
        let mut first_pairs = Array::zeros(blocks.div_ceil(1 << shift) + 1, stream)?;
        find_stretch(&mut first_pairs, pairs, &pairs.row_starts, offsets, shift).run(stream)?;
        Ok(Self { first_pairs, shift })
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.first_pairs.len() * size_of::<usize>()
    }
}
