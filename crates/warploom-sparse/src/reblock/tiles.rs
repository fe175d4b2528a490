//! Moves pairs' values a tile of the target at a time: a team clears the tile in scratch, copies in the pairs that
//! touch it, and writes it out whole. So each target value is written once, and in order.

use warploom::prelude::*;
use warploom::{Result, Thread};

use super::geometry::{Geometry, Transfer};
use super::moves::{Listing, Variant, Work, copy_moves};
use super::pairs::{Pairs, PairsView};
use super::placement::Mover;
use super::scatter;
use super::schedule::{Schedule, tile_shift};
use crate::{Pattern, PatternView, SparseIndex};

/// The scratch past which one block is too large for a tile.
const LARGEST_TILE_BYTES: usize = 40 << 10;
/// The threads of a team.
const THREADS: usize = 128;

/// How the target is cut into tiles.
#[device]
#[derive(Clone, Copy)]
struct Tiling {
    /// A tile's target blocks, and its stretches of the schedule.
    blocks: u32,
    stretches: u32,
    /// How many pairs, from the next tile's first, can still touch a tile.
    overlap: u32,
}

/// The widest load and store.
#[device]
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Packet([u64; 2]);

/// Calls `visit` with this thread's share of the numbers from `start` to `end`.
#[device]
#[inline(always)]
fn share(thread: &Thread, start: u32, end: u32, mut visit: impl FnMut(usize)) {
    let mut number = start + thread.id() as u32;
    while number < end {
        visit(number as usize);
        number += thread.count() as u32;
    }
}

/// # Safety
///
/// As for [`Tiles::write`]. `stage` holds a tile.
#[kernel]
unsafe fn copy_tile<T: Number, I: SparseIndex>(
    #[index] mut team: Team,
    target: Scatter<T>,
    columns: Scatter<I>,
    stage: Tile<T>,
    pairs: PairsView<I>,
    first_pairs: &[usize],
    source: PatternView<I>,
    values: &[T],
    mover: Mover,
    tiling: Tiling,
    base: I,
    #[constant] variant: Variant,
) {
    let (tile, in_packet) = (team.index(), const { (size_of::<Packet>() / size_of::<T>()) as u32 });
    // SAFETY: the launch has no tile past the schedule. No two moves have the same place, and a tile is the team's own
    // part of the target. Scratch is whole packets.
    unsafe {
        let (stretch, first_block) = (tile * tiling.stretches as usize, tile * tiling.blocks as usize);
        let first_pair = *first_pairs.get_unchecked(stretch);
        let next_pair = *first_pairs.get_unchecked((stretch + tiling.stretches as usize).min(first_pairs.len() - 1));
        let end_pair = (next_pair + tiling.overlap as usize).min(pairs.ends.len());
        let count = pairs.ends.get_unchecked(pairs.ends.len() - 1).to_usize();
        let blocks = count.saturating_sub(first_block).min(tiling.blocks as usize) as u32;
        let listing =
            Listing { source, columns: columns.address_unchecked([0]).wrapping_offset(first_block as isize), base };
        let work = Work { first_block, blocks, first_pair, pairs: (end_pair - first_pair) as u32 };
        let (length, whole) = (blocks * mover.to.block, stage.len() as u32);
        let (stage, output) = (stage.address_unchecked([0]), target.address_unchecked([0]));
        let output = output.wrapping_offset((first_block * mover.to.block as usize) as isize);
        team.threads(|thread| {
            share(thread, 0, (whole + in_packet - 1) / in_packet, |n| *stage.cast::<Packet>().add(n) = Packet([0; 2]));
            thread.barrier();

            // A thread makes the same move of many pairs, so that little changes in its inner loop.
            let (id, threads, moves) = (thread.id() as u32, thread.count() as u32, mover.moves);
            let (abreast, own) = (moves.quotient(threads).max(1), moves.quotient(id));
            let mut number = if own < abreast { id - own * moves.divisor } else { moves.divisor };
            while number < moves.divisor {
                copy_moves(
                    mover.start_of(number),
                    [own, abreast],
                    work,
                    pairs,
                    (values.as_ptr(), stage),
                    listing,
                    mover,
                    variant,
                );
                number += threads;
            }
            thread.barrier();

            let packets = if (output as usize).is_multiple_of(16) { length / in_packet } else { 0 };
            share(thread, 0, packets, |n| *output.cast::<Packet>().add(n) = *stage.cast::<Packet>().add(n));
            share(thread, packets * in_packet, length, |n| *output.add(n) = *stage.add(n));
        });
    }
}

/// All that a pass over the values takes from a count.
pub(super) struct Tiles<'a, I: SparseIndex> {
    pub pairs: &'a Pairs<I>,
    pub schedule: &'a Schedule,
    pub source: &'a Pattern<I>,
    pub geometry: &'a Geometry,
    pub base: I,
}

impl<I: SparseIndex> Tiles<'_, I> {
    /// Writes the target's values, and its block columns if they are given.
    ///
    /// # Safety
    ///
    /// The transfer has the source's values. Its target, the columns and the schedule are contiguous and have room for
    /// all blocks, or else the stream has a fault.
    pub unsafe fn write<T: Number>(
        &self,
        columns: Option<ArrayViewMut<I>>,
        transfer: Transfer<T>,
        stream: &Stream,
    ) -> Result<()> {
        let &Self { pairs, schedule, source, geometry, base } = self;
        let (area, [source_width, target_width]) = (transfer.to.block as usize, geometry.columns.sides());
        let shift = tile_shift(area * size_of::<T>()).max(schedule.shift);
        // A pair that is wider than a tile would be gone through again for each.
        if pairs.len() == 0 || area * size_of::<T>() > LARGEST_TILE_BYTES || source_width > target_width << shift {
            columns.map_or(Ok(()), |columns| pairs.write_columns(source, geometry, base, columns, stream))?;
            return scatter::write_values(pairs, geometry, transfer, stream);
        }
        let Transfer { source: values, from, target, to } = transfer;
        let mover = Mover::new(*geometry, from, to);
        let tiling = Tiling {
            blocks: 1 << shift,
            stretches: 1 << (shift - schedule.shift),
            overlap: if geometry.columns.most_targets() > 1 { geometry.rows.most_sources() as u32 } else { 0 },
        };
        let (variant, mut no_columns) = (Variant::new(&mover, columns.is_some()), Array::zeros(0, stream)?);
        let columns = columns.unwrap_or(no_columns.view_mut());
        // SAFETY: the caller's promise, and the kernel clears its scratch.
        let launch = unsafe {
            let (stage, first_pairs) = (Scratch::uninitialized(area << shift), &schedule.first_pairs);
            copy_tile(target, columns, stage, pairs, first_pairs, source, values, mover, tiling, base, variant)
        };
        launch.over((schedule.first_pairs.len() - 1).div_ceil(tiling.stretches as usize)).team_size(THREADS).run(stream)
    }
}
