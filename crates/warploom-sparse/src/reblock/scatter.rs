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
    #[index] [pair, number]: [usize; 2],
    target: Scatter<T>,
    pairs: PairsView<I>,
    values: &[T],
    mover: Mover,
) {
    let step = mover.locate(pairs.placements[pair], mover.start_of(number as u32));
    for row in 0..step.rows.clamp(0, mover.rows as i32) as u32 {
        let from = pairs.sources[pair].to_usize() * mover.from.block as usize;
        let to = (pairs.ends[pair].to_usize() - 1 - step.back as usize) * mover.to.block as usize;
        let value = values[from + (step.from + row * mover.from.down) as usize];
        // SAFETY: an entry of the matrix is in one pair, and has one place in the target.
        unsafe { target.write([to + (step.to + row * mover.to.down) as usize], value) };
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
    scatter_values(target, pairs, source, mover).over([pairs.len(), mover.moves.divisor as usize]).run(stream)
}
