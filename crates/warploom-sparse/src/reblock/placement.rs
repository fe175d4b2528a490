//! Where a pair's source block lies against its target blocks, in 32 bits, and so where each of its values goes.

use warploom::prelude::*;

use super::geometry::{Geometry, Strides};
use crate::divider::Divider;

/// The bits of each of a placement's two distances.
const DISTANCE_BITS: u32 = 15;
const DISTANCE: u32 = (1 << DISTANCE_BITS) - 1;
/// Set if the source block is in the last block row, or column, and so may hold padding.
const LAST_ROW: u32 = 1 << 30;
const LAST_COLUMN: u32 = 1 << 31;

/// The longest side of a block that a placement can describe.
pub(super) const LONGEST_SIDE: usize = 1 << (DISTANCE_BITS - 1);

/// The lowest bits count the rows from the target row's top to the source block's bottom. The next count the columns
/// from the source block's left to the right of its last target block.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Placement(u32);

// SAFETY: it is an integer. Zero is a source block that is wholly above its target row, and so gives it nothing.
unsafe impl warploom::Zeroable for Placement {}

#[device]
impl Placement {
    /// Of the source block in `[row, column]`, whose target blocks are in `target_row` and end before `target_end`.
    #[inline(always)]
    pub fn new<U: Integer>([row, column]: [U; 2], [target_row, target_end]: [U; 2], geometry: Geometry) -> Self {
        let Geometry { rows, columns } = geometry;
        // The distances are short, so the low bits of the positions give them.
        let edge = |block: U, side: Divider| (block.to_u64() as u32).wrapping_mul(side.divisor);
        let depth = edge(row + U::ONE, rows.source).wrapping_sub(edge(target_row, rows.target));
        let reach = edge(target_end, columns.target).wrapping_sub(edge(column, columns.source));
        let last_row = if row == U::from_usize(rows.whole_sources) { LAST_ROW } else { 0 };
        let last_column = if column == U::from_usize(columns.whole_sources) { LAST_COLUMN } else { 0 };
        Self(depth | reach << DISTANCE_BITS | last_row | last_column)
    }
}

/// The most values in a [`Move`].
pub(super) const MOST_ROWS: usize = 4;

/// A few values of one column of a pair, which go to one column of one target block.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// How many there are, if that is less than [`Mover::rows`]. Unless it is positive, the rest means nothing.
    pub rows: i32,
    /// The first one's place in its source block.
    pub from: u32,
    /// How many blocks their target block is before the pair's last one.
    pub back: u32,
    /// The first one's place in its target block.
    pub to: u32,
    /// Whether no earlier move of the pair goes to the same target block.
    pub opens: bool,
}

/// What turns a [`Placement`] into moves.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Mover {
    pub geometry: Geometry,
    pub from: Strides,
    pub to: Strides,
    /// The values in a full move.
    pub rows: u32,
    /// The most moves of a pair.
    pub moves: Divider,
    /// The rows and columns of the last source blocks, without padding.
    last: [u32; 2],
}

impl Mover {
    pub fn new(geometry: Geometry, from: Strides, to: Strides) -> Self {
        let ([source_height, target_height], [width, _]) = (geometry.rows.sides(), geometry.columns.sides());
        let height = source_height.min(target_height);
        let bands = height.div_ceil(MOST_ROWS);
        let last = [geometry.rows, geometry.columns].map(|axis| (axis.extent % axis.sides()[0]) as u32);
        Self { geometry, from, to, rows: height.div_ceil(bands) as u32, moves: Divider::new(bands * width), last }
    }
}

#[device]
impl Mover {
    /// The row and column, among a pair's values, at which one of its moves starts.
    #[inline(always)]
    pub fn start_of(&self, number: u32) -> [u32; 2] {
        let width = self.geometry.columns.source;
        let band = width.quotient(number);
        [band * self.rows, number - band * width.divisor]
    }

    /// The move that starts in row `i` and column `j` of a pair's values.
    #[inline(always)]
    pub fn locate(&self, placement: Placement, [i, j]: [u32; 2]) -> Move {
        let (Geometry { rows, columns }, bits) = (self.geometry, placement.0);
        let (depth, reach) = (bits & DISTANCE, (bits >> DISTANCE_BITS & DISTANCE).wrapping_sub(j));
        let target_row = depth.max(rows.source.divisor) - rows.source.divisor + i;
        let source_row = target_row + rows.source.divisor - depth;
        let height = if bits & LAST_ROW != 0 { self.last[0] } else { rows.source.divisor };
        let left = (height as i32 - source_row as i32).min(rows.target.divisor as i32 - target_row as i32);
        let back = columns.target.quotient(reach.wrapping_sub(1));
        let target_column = back.wrapping_add(1).wrapping_mul(columns.target.divisor).wrapping_sub(reach);
        Move {
            rows: if (bits & LAST_COLUMN == 0) | (j < self.last[1]) { left } else { 0 },
            from: source_row * self.from.down + j * self.from.across,
            back,
            opens: (i == 0) & ((j == 0) | (target_column == 0)),
            to: (target_row * self.to.down).wrapping_add(target_column.wrapping_mul(self.to.across)),
        }
    }
}
