//! Where a pair's source block lies against its target blocks, in 32 bits, and so where each of its values goes.

use warploom::prelude::*;

use super::geometry::{Geometry, Strides};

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

impl Placement {
    /// Of a source block that is wholly above its target row, and so gives it nothing.
    pub const NOWHERE: Self = Self(0);
}

#[device]
impl Placement {
    /// Of the source block in `[row, column]`, whose target blocks are in `target_row` and end before `target_end`.
    #[inline(always)]
    pub fn new([row, column]: [usize; 2], [target_row, target_end]: [usize; 2], geometry: Geometry) -> Self {
        let Geometry { rows, columns } = geometry;
        let (bottom, left) = ((row + 1) * rows.source.divisor as usize, column * columns.source.divisor as usize);
        let depth = (bottom - target_row * rows.target.divisor as usize) as u32;
        let reach = (target_end * columns.target.divisor as usize - left) as u32;
        let last_row = if bottom > rows.extent { LAST_ROW } else { 0 };
        let last_column = if left + columns.source.divisor as usize > columns.extent { LAST_COLUMN } else { 0 };
        Self(depth | reach << DISTANCE_BITS | last_row | last_column)
    }

    /// How many target blocks the source block overlaps.
    #[inline(always)]
    pub fn span(self, geometry: Geometry) -> u32 {
        let target = geometry.columns.target;
        target.quotient((self.0 >> DISTANCE_BITS & DISTANCE) + target.divisor - 1)
    }
}

/// One value's move.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// Whether there is such a value. If not, the rest means nothing.
    pub exists: bool,
    /// Its place in its source block.
    pub from: u32,
    /// How many blocks its target block is before the pair's last one.
    pub back: u32,
    /// Its place in its target block.
    pub to: u32,
}

/// What turns a [`Placement`] into moves.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Mover {
    pub geometry: Geometry,
    pub from: Strides,
    pub to: Strides,
    /// The most rows and columns of values in a pair.
    pub window: [u32; 2],
    /// The rows and columns of the last source blocks, without padding.
    last: [u32; 2],
}

impl Mover {
    pub fn new(geometry: Geometry, from: Strides, to: Strides) -> Self {
        let Geometry { rows, columns } = geometry;
        let window = [rows.source.divisor.min(rows.target.divisor), columns.source.divisor];
        let last = [rows, columns].map(|axis| (axis.extent % axis.sides()[0]) as u32);
        Self { geometry, from, to, window, last }
    }
}

#[device]
impl Mover {
    /// The move of the value in row `i` and column `j` of a pair's window.
    #[inline(always)]
    pub fn locate(&self, placement: Placement, i: u32, j: u32) -> Move {
        let (Geometry { rows, columns }, bits) = (self.geometry, placement.0);
        let (depth, reach) = (bits & DISTANCE, bits >> DISTANCE_BITS & DISTANCE);
        let target_row = depth.max(rows.source.divisor) - rows.source.divisor + i;
        let source_row = target_row + rows.source.divisor - depth;
        let height = if bits & LAST_ROW != 0 { self.last[0] } else { rows.source.divisor };
        let inside = (source_row < height) & ((bits & LAST_COLUMN == 0) | (j < self.last[1]));
        let from_right = reach.wrapping_sub(j + 1);
        let back = columns.target.quotient(from_right);
        let target_column =
            back.wrapping_add(1).wrapping_mul(columns.target.divisor).wrapping_sub(reach.wrapping_sub(j));
        Move {
            exists: inside & (target_row < rows.target.divisor),
            from: source_row * self.from.down + j * self.from.across,
            back,
            to: (target_row * self.to.down).wrapping_add(target_column.wrapping_mul(self.to.across)),
        }
    }
}
