//! How two grids of blocks overlap: the index arithmetic that both methods of re-blocking share.

use std::ops::Range;

use warploom::prelude::*;

use crate::BlockShape;
use crate::divider::{Divider, NARROW};

/// The rows or the columns of a matrix, cut into source blocks and into target blocks.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    /// The true length. What hangs over it overlaps nothing.
    pub extent: usize,
    pub source: Divider,
    pub target: Divider,
    /// How many source blocks hold no padding.
    pub whole_sources: usize,
    /// Whether positions fit a [`Divider`].
    narrow: bool,
}

#[device]
impl Axis {
    /// The target blocks that a source block overlaps.
    #[inline(always)]
    pub fn targets<U: Integer>(&self, source: U) -> Range<U> {
        self.overlap(source, self.source, self.target)
    }

    /// The source blocks that a target block overlaps.
    #[inline(always)]
    pub fn sources<U: Integer>(&self, target: U) -> Range<U> {
        self.overlap(target, self.target, self.source)
    }

    /// The target block that holds a position.
    #[inline(always)]
    pub fn target_at(&self, position: usize) -> usize {
        self.block_at(position, self.target)
    }

    /// The source block that holds a position.
    #[inline(always)]
    pub fn source_at(&self, position: usize) -> usize {
        self.block_at(position, self.source)
    }

    #[inline(always)]
    fn block_at(&self, position: usize, side: Divider) -> usize {
        if self.narrow { side.quotient(position as u32) as usize } else { position / side.divisor as usize }
    }

    /// The side of a source block, without its padding.
    #[inline(always)]
    pub fn source_side(&self, source: usize) -> usize {
        let side = self.source.divisor as usize;
        side.min(self.extent - source * side)
    }

    #[inline(always)]
    fn overlap<U: Integer>(&self, block: U, own: Divider, other: Divider) -> Range<U> {
        if self.narrow {
            let start = block.to_u64() as u32 * own.divisor;
            let last = (start + own.divisor).min(self.extent as u32) - 1;
            U::from_u64(other.quotient(start) as u64)..U::from_u64((other.quotient(last) + 1) as u64)
        } else {
            let start = block.to_usize() * own.divisor as usize;
            let last = (start + own.divisor as usize).min(self.extent) - 1;
            U::from_usize(start / other.divisor as usize)..U::from_usize(last / other.divisor as usize + 1)
        }
    }
}

impl Axis {
    fn new(extent: usize, source: usize, target: usize) -> Self {
        let (whole_sources, narrow) = (extent / source, extent < NARROW);
        Self { extent, source: Divider::new(source), target: Divider::new(target), whole_sources, narrow }
    }

    /// The side of a source block and of a target block.
    pub fn sides(&self) -> [usize; 2] {
        [self.source.divisor as usize, self.target.divisor as usize]
    }

    /// How many target blocks cover the axis.
    pub fn target_count(&self) -> usize {
        self.extent.div_ceil(self.sides()[1])
    }

    /// The most target blocks that one source block overlaps.
    pub fn most_targets(&self) -> usize {
        let [source, target] = self.sides();
        // Both grids have lines only at multiples of the sides' greatest common divisor.
        (source + target - num_integer::gcd(source, target)).div_ceil(target).min(self.target_count())
    }

    /// The most source blocks that one target block overlaps.
    pub fn most_sources(&self) -> usize {
        Self { source: self.target, target: self.source, ..*self }.most_targets()
    }
}

/// A matrix under a source grid and a target grid.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub rows: Axis,
    pub columns: Axis,
}

impl Geometry {
    pub fn new([rows, columns]: [usize; 2], source: BlockShape, target: BlockShape) -> Self {
        Self {
            rows: Axis::new(rows, source.rows(), target.rows()),
            columns: Axis::new(columns, source.columns(), target.columns()),
        }
    }
}

#[device]
impl Geometry {
    /// Whether 32-bit arithmetic serves both axes.
    #[inline(always)]
    pub fn is_narrow(&self) -> bool {
        self.rows.narrow & self.columns.narrow
    }

    /// The same, for a kernel that is given [`is_narrow`](Self::is_narrow) as a constant, and so drops the other case.
    #[inline(always)]
    pub fn assuming(mut self, narrow: bool) -> Self {
        (self.rows.narrow, self.columns.narrow) = (narrow, narrow);
        self
    }
}

/// Where a block's values lie, which is all that a layout changes.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Strides {
    /// From a block to the next.
    pub block: u32,
    /// From a row to the next.
    pub down: u32,
    /// From a column to the next.
    pub across: u32,
}

impl Strides {
    pub fn new(block: BlockShape, layout: Order) -> Self {
        let [down, across] = block.strides(layout);
        Self { block: block.area() as u32, down: down as u32, across: across as u32 }
    }
}

/// The values that a pass reads and those that it writes, each with their strides.
pub(crate) struct Transfer<'a, T> {
    pub source: ArrayView<'a, T>,
    pub from: Strides,
    pub target: ArrayViewMut<'a, T>,
    pub to: Strides,
}
