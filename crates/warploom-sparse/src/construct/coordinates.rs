//! Matrices and patterns from indices in any order, with repeats.

use warploom::Result;
use warploom::prelude::*;

use super::block_axes;
use super::grouping::{Grouping, Packing};
use crate::pattern::check;
use crate::search::{STRETCH, row_holding};
use crate::{Base, BlockMatrix, BlockShape, Format, Pattern, SparseIndex};

/// What [`pack`] gives for a pair that lies inside the grid.
const INSIDE: usize = usize::MAX;

#[kernel]
fn pack<I: SparseIndex>(
    #[index] position: usize,
    key: &mut usize,
    row: &I,
    column: &I,
    grid: [usize; 2],
    packing: Packing,
    base: usize,
) -> usize {
    // A negative index wraps to one that is too large.
    let (row, column) = (row.to_usize().wrapping_sub(base), column.to_usize().wrapping_sub(base));
    *key = packing.key(row, column);
    if row < grid[0] && column < grid[1] { INSIDE } else { position }
}

/// Writes the row, with the base, that holds each of some neighbouring slots.
#[kernel]
fn rows_of_stretch<I: SparseIndex>(#[index] stretch: usize, rows: Scatter<I>, offsets: &[I], base: usize) {
    let mut row = 0;
    for slot in stretch * STRETCH..rows.len().min(stretch * STRETCH + STRETCH) {
        row = row_holding(slot + base, row, offsets);
        // SAFETY: the slot is in no other stretch.
        unsafe { rows.write([slot], I::from_usize(row + base)) };
    }
}

/// Checks block coordinates against the shape, and groups them.
pub(super) fn group<I: SparseIndex>(
    (shape, block, base): ([usize; 2], BlockShape, Base),
    [rows, columns]: [ArrayView<I>; 2],
    columns_rise: bool,
    stream: &Stream,
) -> Result<Grouping<I>> {
    if rows.len() != columns.len() {
        refuse!("there are {} row indices, but {} column indices", rows.len(), columns.len());
    }
    check::sizes::<I>(shape, block, base, 0)?;
    let (grid, mut keys) = (block.grid(shape), Array::zeros(rows.len(), stream)?);
    let packing = Packing::new(grid, columns_rise)?;
    let outside = pack::<I>(&mut keys, rows, columns, grid, packing, base.offset()).reduce(Min, stream)?.get()?;
    if outside != INSIDE {
        let (row, column) = (rows.at([outside])?.to_vec(stream)?[0], columns.at([outside])?.to_vec(stream)?[0]);
        let blocks = if block == BlockShape::SCALAR { "" } else { " blocks" };
        refuse!(
            "entry {outside} is at ({row}, {column}), outside {} x {}{blocks} counted from {}",
            grid[0],
            grid[1],
            base.offset()
        );
    }
    Grouping::new((shape, block, base), keys, packing, stream)
}

impl<I: SparseIndex> Pattern<I> {
    /// The pattern that has a block at each pair of `block_rows` and `block_columns`, and the slot of each pair.
    ///
    /// The pairs count from `base`, and may come in any order and repeat. Slots count from zero, as
    /// [`BlockMatrix::blocks_mut`] does, so an assembly kernel finds its blocks without a search.
    pub fn from_pairs<'a>(
        shape: [usize; 2],
        block: BlockShape,
        base: Base,
        block_rows: impl Into<ArrayView<'a, I>>,
        block_columns: impl Into<ArrayView<'a, I>>,
        stream: &Stream,
    ) -> Result<(Self, Array<I>)> {
        let grouping = group((shape, block, base), [block_rows.into(), block_columns.into()], false, stream)?;
        let slots = grouping.slots(stream)?;
        Ok((grouping.pattern, slots))
    }
}

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// The matrix with `values[k]` in row `rows[k]` and column `columns[k]`, which count from the format's base.
    ///
    /// Entries may come in any order. Repeated ones are added in the order given, and explicit zeros stay.
    pub fn from_coordinates<'a>(
        shape: [usize; 2],
        format: Format,
        rows: impl Into<ArrayView<'a, I>>,
        columns: impl Into<ArrayView<'a, I>>,
        values: impl Into<ArrayView<'a, T>>,
        stream: &Stream,
    ) -> Result<Self> {
        let scalar = Format { block: BlockShape::SCALAR, ..format };
        let matrix = Self::from_blocks(shape, scalar, [rows.into(), columns.into()], values.into(), stream)?;
        if format == scalar { Ok(matrix) } else { matrix.reblock(format, stream) }
    }

    /// From compressed rows whose block columns may be out of order or repeat. Repeated blocks are added.
    pub fn from_unsorted<'a>(
        shape: [usize; 2],
        format: Format,
        row_offsets: impl Into<ArrayView<'a, I>>,
        columns: impl Into<ArrayView<'a, I>>,
        values: impl Into<ArrayView<'a, T>>,
        stream: &Stream,
    ) -> Result<Self> {
        let (row_offsets, columns) = (row_offsets.into().to_array(stream)?, columns.into());
        check::offset_count(shape, format.block, row_offsets.len())?;
        let row_offsets = check::offsets(row_offsets, format.base, columns.len(), stream)?;
        let rows = rows_of_slots(row_offsets.view(), format.base, columns.len(), stream)?;
        Self::from_blocks(shape, format, [rows.view(), columns], values.into(), stream)
    }

    fn from_blocks(
        shape: [usize; 2],
        format: Format,
        pairs: [ArrayView<I>; 2],
        values: ArrayView<T>,
        stream: &Stream,
    ) -> Result<Self> {
        let (count, needed) = (pairs[1].len(), pairs[1].len().saturating_mul(format.block.area()));
        if values.len() != needed {
            refuse!("{count} entries of {} need {needed} values, but there are {}", format.block, values.len());
        }
        let (axes, strides) = block_axes(count, format.block, format.layout);
        let grouping = group((shape, format.block, format.base), pairs, false, stream)?;
        grouping.sum(values.strided(0, axes, strides)?, format.layout, stream)
    }
}

/// The block row of each of `count` slots under checked `offsets`. Rows include the base.
pub(super) fn rows_of_slots<I: SparseIndex>(
    offsets: ArrayView<I>,
    base: Base,
    count: usize,
    stream: &Stream,
) -> Result<Array<I>> {
    let block_rows = offsets.len() - 1;
    crate::index::check_fits::<I>(block_rows + base.offset(), block_rows, "block rows")?;
    let mut rows = Array::zeros(count, stream)?;
    rows_of_stretch::<I>(&mut rows, offsets, base.offset()).over(count.div_ceil(STRETCH)).run(stream)?;
    Ok(rows)
}
