//! One thread's part in filling a tile: the same move of many pairs, with several loads in flight.

use warploom::prelude::*;

use super::pairs::PairsView;
use super::placement::{MOST_ROWS, Mover};
use crate::{PatternView, SparseIndex};

/// The values that a thread should load before it stores any.
const LOADS: u32 = 4;
/// The most moves that they can be from.
const MOST_MOVES: usize = 4;

/// What a GPU compiles in. It has few values, so that a new block shape seldom costs a compilation.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Variant {
    /// The values of a move, and the moves that a thread has in flight.
    rows: u8,
    moves: u8,
    /// Whether the block columns are written too.
    lists: bool,
    narrow: bool,
}

impl Variant {
    pub fn new(mover: &Mover, lists: bool) -> Self {
        let moves = LOADS.div_ceil(mover.rows).min(MOST_MOVES as u32);
        Self { rows: mover.rows as u8, moves: moves as u8, lists, narrow: mover.geometry.is_narrow() }
    }
}

/// A tile's blocks, and pairs among which are all that touch them.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub first_block: usize,
    pub blocks: u32,
    pub first_pair: usize,
    pub pairs: u32,
}

/// What it takes to write a tile's block columns.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Listing<'a, I> {
    pub source: PatternView<'a, I>,
    /// The column of the tile's first block.
    pub columns: *mut I,
    pub base: I,
}

/// A move whose addresses are known.
#[device]
#[derive(Clone, Copy)]
struct Resolved<T, U> {
    read: *const T,
    /// Its place in the tile, and its block's.
    write: u32,
    block: u32,
    rows: i32,
    /// Whether it is the one to write its block's column; and if so, its source block's column.
    lists: bool,
    column: U,
}

/// Makes the move that begins at `start` for every `step`th pair of a tile, from pair `first` on.
///
/// # Safety
///
/// `values` are those of the pairs' source, and `stage` holds the tile. No other thread makes these moves.
#[device]
#[inline(always)]
#[allow(clippy::too_many_arguments)]
pub(super) unsafe fn copy_moves<T: Number, I: SparseIndex>(
    start: [u32; 2],
    [mut first, step]: [u32; 2],
    work: Work,
    pairs: PairsView<I>,
    (values, stage): (*const T, *mut T),
    listing: Listing<I>,
    mover: Mover,
    variant: Variant,
) {
    let in_tile = |slot: I| (slot.to_u64() as u32).wrapping_sub(work.first_block as u32);
    // SAFETY: every pair read is one of the tile's, and a move with rows is inside its two blocks. A block is fresh in
    // one pair, and opened by one of its moves.
    unsafe {
        while first < work.pairs {
            let idle = Resolved { read: values, write: 0, block: 0, rows: 0, lists: false, column: I::Unsigned::ZERO };
            let (mut batch, mut loaded) = ([idle; MOST_MOVES], [[T::ZERO; MOST_ROWS]; MOST_MOVES]);
            #[unroll]
            for k in 0..MOST_MOVES {
                if k < variant.moves as usize {
                    let number = first + k as u32 * step;
                    let pair = work.first_pair + number.min(work.pairs - 1) as usize;
                    let (found, end) =
                        (mover.locate(*pairs.placements.get_unchecked(pair), start), *pairs.ends.get_unchecked(pair));
                    let block = in_tile(end).wrapping_sub(1).wrapping_sub(found.back);
                    let slot = pairs.sources.get_unchecked(pair).cast_unsigned().to_usize();
                    let rows = if (number < work.pairs) & (block < work.blocks) { found.rows } else { 0 };
                    let read =
                        values.wrapping_offset((slot * mover.from.block as usize + found.from as usize) as isize);
                    let write = block.wrapping_mul(mover.to.block).wrapping_add(found.to);
                    batch[k] = Resolved { read, write, block, rows, ..idle };
                    if variant.lists {
                        let before = if pair == 0 { I::ZERO } else { *pairs.ends.get_unchecked(pair - 1) };
                        batch[k].lists = found.opens & (rows > 0) & (found.back < (end - before).to_u64() as u32);
                        batch[k].column = I::Unsigned::from_usize(listing.source.column_unchecked(slot));
                    }
                }
            }
            let exists = |k: usize, row: usize| {
                (k < variant.moves as usize) & (row < variant.rows as usize) && (row as i32) < batch[k].rows
            };
            #[unroll]
            for n in 0..MOST_MOVES * MOST_ROWS {
                let (k, row) = (n / MOST_ROWS, n % MOST_ROWS);
                if exists(k, row) {
                    loaded[k][row] = *batch[k].read.add((row as u32 * mover.from.down) as usize);
                }
            }
            #[unroll]
            for n in 0..MOST_MOVES * MOST_ROWS {
                let (k, row) = (n / MOST_ROWS, n % MOST_ROWS);
                if exists(k, row) {
                    *stage.add((batch[k].write + row as u32 * mover.to.down) as usize) = loaded[k][row];
                }
                if row == 0 && batch[k].lists {
                    let axis = mover.geometry.assuming(variant.narrow).columns;
                    let column =
                        axis.target_at(batch[k].column.to_usize() * axis.source.divisor as usize + start[1] as usize);
                    *listing.columns.add(batch[k].block as usize) = I::from_usize(column) + listing.base;
                }
            }
            first += variant.moves as u32 * step;
        }
    }
}
