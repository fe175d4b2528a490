//! Takes a rank's rows apart into its own blocks and the coupling ones, and puts them together again.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, Pattern, SparseIndex};

use super::DistributedMatrix;
use super::rows::{in_blocks, offsets_for, offsets_of};
use crate::Partition;

/// All that depends on a matrix's pattern alone. Rows and columns here are single ones, not blocks.
pub(super) struct Layout<'w> {
    pub rows: Partition<'w>,
    pub columns: Partition<'w>,
    pub base: Base,
    /// Which of this rank's rows each row of the coupling is. They rise.
    pub coupled_rows: Array<usize>,
    /// Which column of the whole matrix each column of the coupling is. They rise.
    pub ghost_columns: Vec<usize>,
    /// The elements of this rank's x that others need, by rank.
    pub exported: Array<usize>,
    /// For each rank, how many elements of x it needs from this one, and has for this one.
    pub sent: Vec<usize>,
    pub received: Vec<usize>,
    /// The slot of each coupling block among all of the rank's blocks.
    coupling_slots: Array<usize>,
    /// How many own blocks come before each.
    own_before: Array<usize>,
}

impl<'w> Layout<'w> {
    /// Also gives the patterns of the own blocks and the coupling. Collective.
    pub fn new<I: SparseIndex>(
        rows: &Partition<'w>,
        columns: &Partition<'w>,
        pattern: &Pattern<I>,
    ) -> Result<(Self, [Pattern<I>; 2])> {
        let (world, block, base) = (rows.world(), pattern.block(), pattern.base());
        let (stream, own) = (world.stream(), in_blocks(columns.own(), block.columns()));
        let stored = pattern.columns().to_vec(stream)?;
        let column = |slot: usize| stored[slot].to_usize() - base.offset();
        let (mut own_lengths, mut own_columns) = (Vec::new(), Vec::with_capacity(stored.len()));
        let (mut coupled, mut coupling_lengths, mut slots) = (Vec::new(), Vec::new(), Vec::new());
        for (row, ends) in offsets_of(pattern, stream)?.windows(2).enumerate() {
            let before = slots.len();
            for slot in ends[0]..ends[1] {
                match column(slot) {
                    column if own.contains(&column) => own_columns.push(I::from_usize(column - own.start)),
                    _ => slots.push(slot),
                }
            }
            own_lengths.push(ends[1] - ends[0] - (slots.len() - before));
            if slots.len() > before {
                coupled.push(row);
                coupling_lengths.push(slots.len() - before);
            }
        }
        let mut ghosts: Vec<_> = slots.iter().map(|&slot| column(slot)).collect();
        ghosts.sort_unstable();
        ghosts.dedup();
        let ghost = |&slot: &usize| I::from_usize(ghosts.partition_point(|&ghost| ghost < column(slot)));
        let coupling_columns: Vec<_> = slots.iter().map(ghost).collect();
        let coupled_rows = spell_out(&coupled, block.rows(), rows.own().len());
        let ghost_columns = spell_out(&ghosts, block.columns(), columns.len());

        let make = |shape, lengths: Vec<usize>, columns: &[I]| {
            Pattern::from_slices(shape, block, Base::Zero, &offsets_for(lengths, Base::Zero)?, columns, stream)
        };
        let patterns = [
            make([rows.own().len(), columns.own().len()], own_lengths, &own_columns)?,
            make([coupled_rows.len(), ghost_columns.len()], coupling_lengths, &coupling_columns)?,
        ];
        let below = |column: usize| ghost_columns.partition_point(|&ghost| ghost < column);
        let wanted_from = |rank| &ghost_columns[below(columns.of(rank).start)..below(columns.of(rank).end)];
        let wanted: Vec<_> = (0..world.size()).map(wanted_from).collect();
        let asked = world.link.deliver(&wanted)?;
        let exported: Vec<_> = asked.iter().flatten().map(|column| column - columns.own().start).collect();
        let layout = Self {
            rows: rows.clone(),
            columns: columns.clone(),
            base,
            coupled_rows: Array::from_slice(&coupled_rows, stream)?,
            exported: Array::from_slice(&exported, stream)?,
            sent: asked.iter().map(Vec::len).collect(),
            received: wanted.iter().map(|columns| columns.len()).collect(),
            ghost_columns,
            coupling_slots: Array::from_slice(&slots, stream)?,
            own_before: Array::from_fn(slots.len(), |[earlier]| slots[earlier] - earlier, stream)?,
        };
        Ok((layout, patterns))
    }
}

/// The single rows or columns of some blocks, without the padding past `end`.
fn spell_out(blocks: &[usize], side: usize, end: usize) -> Vec<usize> {
    blocks.iter().flat_map(|block| block * side..end.min((block + 1) * side)).collect()
}

#[device]
#[inline(always)]
fn copy_block<T: Element>(to: &mut [T], from: &[T], slot: usize) {
    let area = to.len();
    to.copy_from_slice(&from[slot * area..(slot + 1) * area]);
}

#[kernel]
fn take_own<T: Element>(#[index] slot: usize, block: &mut [T], all: &[T], own_before: &[usize]) {
    copy_block(block, all, slot + own_before.partition_point(|before| *before <= slot));
}

#[kernel]
fn take_coupling<T: Element>(block: &mut [T], slot: &usize, all: &[T]) {
    copy_block(block, all, *slot);
}

#[kernel]
fn interleave<T: Element>(#[index] slot: usize, block: &mut [T], own: &[T], coupling: &[T], coupling_slots: &[usize]) {
    let earlier = coupling_slots.partition_point(|other| *other < slot);
    if earlier < coupling_slots.len() && coupling_slots[earlier] == slot {
        copy_block(block, coupling, earlier);
    } else {
        copy_block(block, own, slot - earlier);
    }
}

fn by_block<T: Field, I: SparseIndex>(matrix: &mut BlockMatrix<T, I>) -> Result<ArrayViewMut<'_, T, 2>> {
    let shape = [matrix.pattern().block_count(), matrix.block().area()];
    matrix.values_mut().reshaped(shape)
}

impl<T: Field, I: SparseIndex> DistributedMatrix<'_, T, I> {
    /// Takes new values for this rank's rows, in the order of those that it was made from, as in a Newton step.
    pub fn set_values<'a>(&mut self, values: impl Into<ArrayView<'a, T>>) -> Result<()> {
        let (values, stream, layout) = (values.into(), self.stream(), &self.layout);
        if values.len() != self.local_value_count() {
            refuse!("this rank's rows store {} values, but there are {}", self.local_value_count(), values.len());
        }
        let (own, coupling) = (by_block(&mut self.own)?, by_block(&mut self.coupling)?);
        let count = own.shape()[0];
        take_own::<T>(own, values, &layout.own_before).over(count).run(stream)?;
        take_coupling::<T>(coupling, &layout.coupling_slots, values).run(stream)
    }

    /// A copy of this rank's rows, as [`new`](Self::new) takes them.
    pub fn local_rows(&self) -> Result<BlockMatrix<T, I>> {
        let (layout, stream, block) = (&self.layout, self.stream(), self.own.block());
        let (own, coupling) = (self.own.pattern(), self.coupling.pattern());
        let mut lengths: Vec<_> = offsets_of(own, stream)?.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let coupled_rows = layout.coupled_rows.to_vec(stream)?;
        for (row, ends) in coupled_rows.iter().step_by(block.rows()).zip(offsets_of(coupling, stream)?.windows(2)) {
            lengths[row / block.rows()] += ends[1] - ends[0];
        }
        let offsets = Array::from_slice(&offsets_for(lengths, layout.base)?, stream)?;

        let global = |pattern: &Pattern<I>, first_of_block: &dyn Fn(usize) -> usize| {
            let mut columns = pattern.columns().to_vec(stream)?;
            for column in &mut columns {
                let first = first_of_block(column.to_usize() * block.columns());
                *column = I::from_usize(first / block.columns() + layout.base.offset());
            }
            Array::from_slice(&columns, stream)
        };
        let (start, count) = (layout.columns.own().start, own.block_count() + coupling.block_count());
        let parts = [global(own, &|column| start + column)?, global(coupling, &|column| layout.ghost_columns[column])?];
        let mut columns = Array::zeros([count, 1], stream)?;
        interleave::<I>(&mut columns, &parts[0], &parts[1], &layout.coupling_slots).over(count).run(stream)?;

        let shape = [own.shape()[0], layout.columns.len()];
        let pattern = Pattern::new(shape, block, layout.base, offsets, columns.reshaped(count)?, stream)?;
        let mut local = BlockMatrix::zeros(pattern, self.own.layout(), stream)?;
        let launch =
            interleave::<T>(by_block(&mut local)?, self.own.values(), self.coupling.values(), &layout.coupling_slots);
        launch.over(count).run(stream)?;
        Ok(local)
    }
}
