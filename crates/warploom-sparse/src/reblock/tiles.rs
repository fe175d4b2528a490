//! Moves pairs' values a tile of the target at a time: a team clears the tile in scratch, copies in the pairs that
//! touch it, and writes it out whole. So each target value is written once, and in order.

use warploom::prelude::*;
use warploom::{Result, Thread};

use super::geometry::{Geometry, Transfer};
use super::pairs::{Pairs, PairsView};
use super::placement::{MOST_ROWS, Mover};
use super::scatter;
use super::schedule::{Schedule, tile_shift};
use crate::{Pattern, PatternView, SparseIndex};

/// The scratch past which one block is too large for a tile.
const LARGEST_TILE_BYTES: usize = 40 << 10;
/// The threads of a team.
const THREADS: usize = 256;
/// The values that a thread should have in flight.
const LOADS: usize = 6;
/// The most pairs whose values a thread loads before it stores any.
const MOST_PAIRS: usize = 4;

/// What a GPU compiles in. It has few values, so that a new block shape seldom costs a compilation.
#[device]
#[derive(Clone, Copy)]
struct Variant {
    /// The values of a move, and the moves that a thread has in flight.
    rows: u8,
    pairs: u8,
    /// Whether the block columns are written too.
    lists: bool,
    narrow: bool,
}

/// A tile's blocks, and the pairs that touch them.
#[device]
#[derive(Clone, Copy)]
struct Work {
    first_block: usize,
    blocks: u32,
    first_pair: usize,
    pairs: u32,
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

/// Makes one move of every `step`th pair of a tile, from pair `first` on.
///
/// # Safety
///
/// `values` are those of the pairs' source, and `stage` holds the tile. No other thread makes these moves.
#[device]
#[inline(always)]
#[allow(clippy::too_many_arguments)]
unsafe fn copy_moves<T: Number, I: SparseIndex>(
    start: [u32; 2],
    [mut first, step]: [u32; 2],
    work: Work,
    pairs: PairsView<I>,
    values: *const T,
    stage: *mut T,
    mover: Mover,
    variant: Variant,
) {
    // SAFETY: every pair read is one of the tile's, and a move with rows is inside its two blocks.
    unsafe {
        while first < work.pairs {
            let (mut reads, mut writes, mut rows) = ([values; MOST_PAIRS], [0; MOST_PAIRS], [0; MOST_PAIRS]);
            #[unroll]
            for k in 0..MOST_PAIRS {
                if k < variant.pairs as usize {
                    let number = first + k as u32 * step;
                    let pair = work.first_pair + number.min(work.pairs - 1) as usize;
                    let found = mover.locate(*pairs.placements.get_unchecked(pair), start);
                    let end = pairs.ends.get_unchecked(pair).to_u64() as u32;
                    let block = end.wrapping_sub(work.first_block as u32).wrapping_sub(1).wrapping_sub(found.back);
                    let source = pairs.sources.get_unchecked(pair).cast_unsigned().to_usize();
                    reads[k] =
                        values.wrapping_offset((source * mover.from.block as usize + found.from as usize) as isize);
                    writes[k] = block.wrapping_mul(mover.to.block).wrapping_add(found.to);
                    rows[k] = if (number < work.pairs) & (block < work.blocks) { found.rows } else { 0 };
                }
            }
            let is_moved = |k: usize, row: usize| {
                (k < variant.pairs as usize) & (row < variant.rows as usize) && (row as i32) < rows[k]
            };
            let mut loaded = [[T::ZERO; MOST_ROWS]; MOST_PAIRS];
            #[unroll]
            for n in 0..MOST_PAIRS * MOST_ROWS {
                let (k, row) = (n / MOST_ROWS, n % MOST_ROWS);
                if is_moved(k, row) {
                    loaded[k][row] = *reads[k].add((row as u32 * mover.from.down) as usize);
                }
            }
            #[unroll]
            for n in 0..MOST_PAIRS * MOST_ROWS {
                let (k, row) = (n / MOST_ROWS, n % MOST_ROWS);
                if is_moved(k, row) {
                    *stage.add((writes[k] + row as u32 * mover.to.down) as usize) = loaded[k][row];
                }
            }
            first += variant.pairs as u32 * step;
        }
    }
}

/// # Safety
///
/// As for [`Tiles::write`]. `stage` holds a tile, of `1 << shifts[0]` stretches and `1 << shifts[1]` blocks.
#[kernel]
unsafe fn copy_tile<T: Number, I: SparseIndex>(
    #[index] mut team: Team,
    target: Scatter<T>,
    columns: Scatter<I>,
    stage: Tile<T>,
    pairs: PairsView<I>,
    stretches: &[[usize; 2]],
    source: PatternView<I>,
    values: &[T],
    mover: Mover,
    shifts: [u32; 2],
    base: I,
    #[constant] variant: Variant,
) {
    let (tile, in_packet) = (team.index(), const { (size_of::<Packet>() / size_of::<T>()) as u32 });
    // SAFETY: the launch has no tile past the schedule. No two moves have the same place, and a tile is the team's own
    // part of the target. Scratch is whole packets.
    unsafe {
        let first_pair = stretches.get_unchecked(tile << shifts[0])[0];
        let end_pair = stretches.get_unchecked(((tile + 1) << shifts[0]).min(stretches.len()) - 1)[1];
        let (first_block, count) = (tile << shifts[1], pairs.ends.get_unchecked(pairs.ends.len() - 1).to_usize());
        let blocks = count.saturating_sub(first_block).min(1 << shifts[1]) as u32;
        let work = Work { first_block, blocks, first_pair, pairs: (end_pair - first_pair) as u32 };
        let (length, whole) = (blocks * mover.to.block, stage.len() as u32);
        let (stage, output) = (stage.address_unchecked([0]), target.address_unchecked([0]));
        let output = output.wrapping_offset((first_block * mover.to.block as usize) as isize);
        team.threads(|thread| {
            share(thread, 0, (whole + in_packet - 1) / in_packet, |n| *stage.cast::<Packet>().add(n) = Packet([0; 2]));
            if variant.lists {
                let (start, geometry) = (I::from_usize(first_block), mover.geometry.assuming(variant.narrow));
                let end = start.wrapping_add(I::from_u64(blocks as u64));
                share(thread, 0, work.pairs, |n| {
                    pairs.list_fresh(first_pair + n, start..end, columns, source, geometry, base)
                });
            }
            thread.barrier();

            // A thread makes the same move of many pairs, so that little changes in its inner loop.
            let (id, threads, moves) = (thread.id() as u32, thread.count() as u32, mover.moves);
            let (abreast, own) = (moves.quotient(threads).max(1), moves.quotient(id));
            let mut number = if own < abreast { id - own * moves.divisor } else { moves.divisor };
            while number < moves.divisor {
                copy_moves(mover.start_of(number), [own, abreast], work, pairs, values.as_ptr(), stage, mover, variant);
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
        let variant = Variant {
            rows: mover.rows as u8,
            pairs: (LOADS / mover.rows as usize).clamp(1, MOST_PAIRS) as u8,
            lists: columns.is_some(),
            narrow: geometry.is_narrow(),
        };
        let (mut no_columns, shifts) = (Array::zeros(0, stream)?, [shift - schedule.shift, shift]);
        let columns = columns.unwrap_or(no_columns.view_mut());
        // SAFETY: the caller's promise, and the kernel clears its scratch.
        let launch = unsafe {
            let (stage, stretches) = (Scratch::uninitialized(area << shift), &schedule.stretches);
            copy_tile(target, columns, stage, pairs, stretches, source, values, mover, shifts, base, variant)
        };
        launch.over(schedule.stretches.len().div_ceil(1 << shifts[0])).team_size(THREADS).run(stream)
    }
}
