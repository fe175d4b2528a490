//! Sorts pairs of block indices, and makes a pattern of the distinct ones.

use warploom::prelude::*;
use warploom::{Result, Sort};

use crate::pattern::check;
use crate::search::{STRETCH, partition_from};
use crate::{Base, BlockMatrix, BlockShape, Pattern, SparseIndex};

/// How a block row and a block column share one sort key.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Packing {
    low_bits: u32,
    row_is_low: bool,
    /// How many of the low bits the sort must look at.
    sorted_bits: u32,
}

impl Packing {
    /// For pairs in a `grid` of blocks. If their columns already rise, a stable sort by row is enough.
    pub fn new(grid: [usize; 2], columns_rise: bool) -> Result<Self> {
        let [row_bits, column_bits] = grid.map(|side| usize::BITS - side.saturating_sub(1).leading_zeros());
        if row_bits + column_bits > 64 || row_bits.max(column_bits) > 62 {
            refuse!("{} x {} blocks are too many to sort: a row and a column must fit 64 bits", grid[0], grid[1]);
        }
        Ok(match columns_rise {
            true => Self { low_bits: row_bits, row_is_low: true, sorted_bits: row_bits },
            false => Self { low_bits: column_bits, row_is_low: false, sorted_bits: row_bits + column_bits },
        })
    }
}

#[device]
impl Packing {
    #[inline(always)]
    pub fn key(&self, row: usize, column: usize) -> usize {
        if self.row_is_low { column << self.low_bits | row } else { row << self.low_bits | column }
    }

    #[inline(always)]
    fn pair(&self, key: usize) -> [usize; 2] {
        let (high, low) = (key >> self.low_bits, key & ((1 << self.low_bits) - 1));
        if self.row_is_low { [low, high] } else { [high, low] }
    }
}

/// Pairs in sorted order, and the pattern that has one slot for each run of equal ones.
pub(super) struct Grouping<I: SparseIndex> {
    pub pattern: Pattern<I>,
    /// The position that each sorted pair had. Equal pairs keep their order.
    order: Array<usize>,
    /// For each sorted pair, how many runs start before it; then the number of runs.
    runs_before: Array<usize>,
    /// Where each slot's run starts, and where the last ends.
    starts: Array<usize>,
}

#[kernel]
fn number(#[index] position: usize, order: &mut usize) {
    *order = position;
}

#[kernel]
fn starts_run(#[index] position: usize, keys: &[usize]) -> bool {
    position == 0 || keys[position - 1] != keys[position]
}

#[kernel]
fn note_start(#[index] position: usize, runs_before: &[usize], starts: Scatter<usize, 1>) {
    let run = runs_before[position];
    if position + 1 == runs_before.len() || runs_before[position + 1] != run {
        // SAFETY: the count rises after one position for each run, and only the last position has the total.
        unsafe { starts.write([run], position) };
    }
}

#[kernel]
fn run_column<I: SparseIndex>(column: &mut I, start: &usize, keys: &[usize], packing: Packing, base: usize) {
    *column = I::from_usize(packing.pair(keys[*start])[1] + base);
}

#[kernel]
fn offsets_of_stretch<I: SparseIndex>(
    #[index] stretch: usize,
    offsets: Scatter<I>,
    keys: &[usize],
    runs_before: &[usize],
    packing: Packing,
    base: usize,
) {
    let mut position = 0;
    for row in stretch * STRETCH..offsets.len().min(stretch * STRETCH + STRETCH) {
        position = partition_from(keys, position, |key| packing.pair(key)[0] < row);
        // SAFETY: the row is in no other stretch.
        unsafe { offsets.write([row], I::from_usize(runs_before[position] + base)) };
    }
}

#[kernel]
fn note_slot<I: SparseIndex>(position: &usize, runs_through: &usize, slots: Scatter<I, 1>) {
    // SAFETY: the positions are a permutation.
    unsafe { slots.write([*position], I::from_usize(*runs_through - 1)) };
}

#[kernel]
fn sum_run<T: Number>(
    #[index] [slot, i, j]: [usize; 3],
    sum: &mut T,
    blocks: View<T, 3>,
    starts: &[usize],
    order: &[usize],
) {
    let (start, end) = (starts[slot], starts[slot + 1]);
    let mut total = blocks[[order[start], i, j]];
    for position in start + 1..end {
        total += blocks[[order[position], i, j]];
    }
    *sum = total;
}

impl<I: SparseIndex> Grouping<I> {
    /// `keys` are the packed pairs. The pattern is checked, so a pair outside the shape is an error.
    pub fn new(
        (shape, block, base): ([usize; 2], BlockShape, Base),
        mut keys: Array<usize>,
        packing: Packing,
        stream: &Stream,
    ) -> Result<Self> {
        let (pairs, offset) = (keys.len(), base.offset());
        let (mut order, mut runs_before) = (Array::zeros(pairs, stream)?, Array::zeros(pairs + 1, stream)?);
        number(&mut order).run(stream)?;
        Sort::new().bits(packing.sorted_bits.max(1)).pairs(&mut keys, &mut order, stream)?;
        let count = starts_run(&keys).over(pairs).scan(Count, Scan::Offsets, &mut runs_before).total(stream)?.get()?;
        check::sizes::<I>(shape, block, base, count)?;

        let mut starts = Array::zeros(count + 1, stream)?;
        note_start(&runs_before, &mut starts).over(pairs + 1).run(stream)?;
        let (mut row_offsets, mut columns) =
            (Array::zeros(block.grid(shape)[0] + 1, stream)?, Array::zeros(count, stream)?);
        run_column::<I>(&mut columns, &starts, &keys, packing, offset).over(count).run(stream)?;
        let stretches = row_offsets.len().div_ceil(STRETCH);
        offsets_of_stretch::<I>(&mut row_offsets, &keys, &runs_before, packing, offset).over(stretches).run(stream)?;
        let pattern = Pattern::new(shape, block, base, row_offsets, columns, stream)?;
        Ok(Self { pattern, order, runs_before, starts })
    }

    /// The slot of each pair, in the order that they were given.
    pub fn slots(&self, stream: &Stream) -> Result<Array<I>> {
        let mut slots = Array::zeros(self.order.len(), stream)?;
        note_slot::<I>(&self.order, self.runs_before.slice(1..self.runs_before.len())?, &mut slots).run(stream)?;
        Ok(slots)
    }

    /// The matrix in which each pair brings one of `blocks`. Those that meet are added in the order given.
    pub fn sum<T: Number>(self, blocks: ArrayView<T, 3>, layout: Order, stream: &Stream) -> Result<BlockMatrix<T, I>> {
        let mut matrix = BlockMatrix::zeros(self.pattern, layout, stream)?;
        sum_run(matrix.blocks_mut()?, blocks, &self.starts, &self.order).run(stream)?;
        Ok(matrix)
    }
}
