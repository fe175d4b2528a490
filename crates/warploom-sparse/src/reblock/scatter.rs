//! Moves pairs' values straight to the target, after clearing it. It is for blocks too large for a tile.

use warploom::Result;
use warploom::prelude::*;

use super::geometry::{Geometry, Transfer};
use super::pairs::{Pairs, PairsView};
use super::placement::Mover;
use crate::SparseIndex;

#[kernel]
fn clear_blocks<T: Number, I: SparseIndex>(
    #[index] position: usize,
    target: Scatter<T>,
    pairs: PairsView<I>,
    area: u32,
) {
    if position < pairs.block_count() * area as usize {
        // SAFETY: no other call has this position.
        unsafe { target.write([position], T::ZERO) };
    }
}

#[kernel]
fn scatter_values<T: Number, I: SparseIndex>(
    #[index] [pair, i, j]: [usize; 3],
    target: Scatter<T>,
    pairs: PairsView<I>,
    values: &[T],
    mover: Mover,
) {
    let step = mover.locate(pairs.placements[pair], i as u32, j as u32);
    if step.exists {
        let value = values[pairs.sources[pair].to_usize() * mover.from.block as usize + step.from as usize];
        let block = pairs.ends[pair].to_usize() - 1 - step.back as usize;
        // SAFETY: an entry of the matrix is in one pair, and has one place in the target.
        unsafe { target.write([block * mover.to.block as usize + step.to as usize], value) };
    }
}

/// Writes the target's values.
pub(super) fn write_values<T: Number, I: SparseIndex>(
    pairs: &Pairs<I>,
    geometry: &Geometry,
    Transfer { source, from, mut target, to }: Transfer<T>,
    stream: &Stream,
) -> Result<()> {
    let (mover, capacity) = (Mover::new(*geometry, from, to), target.len());
    clear_blocks(&mut target, pairs, to.block).over(capacity).run(stream)?;
    let [height, width] = mover.window.map(|side| side as usize);
    scatter_values(target, pairs, source, mover).over([pairs.len(), height, width]).run(stream)
}
