//! Lets the automatic solver copy and examine a distributed matrix.

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::{Operator, StoredMatrix, Value};
use warploom_sparse::{BlockMatrix, BlockShape, Format, SparseIndex};

use super::DistributedMatrix;
use super::rows::offsets_of;

impl<T: Value, I: SparseIndex> StoredMatrix<T, I> for DistributedMatrix<'_, T, I> {
    type Plan = ();

    fn own(&self) -> &BlockMatrix<T, I> {
        &self.own
    }

    fn operator(&self) -> impl Operator<T> {
        self
    }

    fn copy_in(&self, block: BlockShape, stream: &Stream) -> Result<(Self, ())> {
        self.rows().check_same(self.columns(), "a solver's x")?;
        self.world().link.check_same("blocks", block)?;
        if !self.suits(block) {
            refuse!("the rows are split at {:?}, inside {block} blocks; `reblock` the matrix first", self.rows());
        } else if block != self.own.block() {
            return Ok((self.reblock(block.into())?, ()));
        }
        Ok((Self::from_parts(self.layout.clone(), self.own.to_device(stream)?, self.coupling.to_device(stream)?)?, ()))
    }

    fn refresh_copy(&mut self, source: &Self, (): &(), stream: &Stream) -> Result<()> {
        if self.format() != source.format() {
            return self.set_values(source.local_rows()?.reblock(self.format(), stream)?.values());
        }
        self.own.values_mut().copy_from(source.own.values(), stream)?;
        self.coupling.values_mut().copy_from(source.coupling.values(), stream)
    }

    fn whole_shape(&self) -> [usize; 2] {
        self.shape()
    }

    fn suits(&self, block: BlockShape) -> bool {
        self.rows().is_aligned(block.rows()) && self.columns().is_aligned(block.columns())
    }

    /// Each entry of the coupling goes to the rank that would have its mirror image.
    fn outside(&self, stream: &Stream) -> Result<Array<[T::Real; 2]>> {
        let (layout, own) = (&self.layout, self.rows().own());
        layout.rows.check_same(&layout.columns, "a solver's x")?;
        let entries = self.coupling.reblock(Format::CSR, stream)?;
        let (offsets, coupled_rows) = (offsets_of(entries.pattern(), stream)?, layout.coupled_rows.to_vec(stream)?);
        let (columns, mut values) = (entries.pattern().columns().to_vec(stream)?, entries.values().to_vec(stream)?);
        let column = |ghost: &I| layout.ghost_columns[ghost.to_usize()];
        let mut outside = vec![[T::Real::ZERO; 2]; own.len()];
        let mut note = |row: usize, kind: usize, value: T| {
            let magnitude = if Field::is_finite(value) { value.l1_norm() } else { T::Real::INFINITY };
            outside[row][kind] = outside[row][kind].greater(magnitude);
        };

        let mut mirrors = vec![Vec::new(); self.world().size()];
        for (&row, ends) in coupled_rows.iter().zip(offsets.windows(2)) {
            for slot in ends[0]..ends[1] {
                let (across, value) = (column(&columns[slot]), values[slot]);
                note(row, 0, value);
                mirrors[layout.rows.owner(across).expect("a column is inside")].push((across, own.start + row, value));
            }
        }
        for (row, across, value) in self.world().link.deliver(&mirrors)?.into_iter().flatten() {
            let slot = coupled_rows.binary_search(&(row - own.start)).ok().and_then(|coupled| {
                let (start, end) = (offsets[coupled], offsets[coupled + 1]);
                Some(start + columns[start..end].binary_search_by_key(&across, column).ok()?)
            });
            match slot {
                Some(slot) => values[slot] -= value.conj(),
                None => note(row - own.start, 1, value),
            }
        }
        for (&row, ends) in coupled_rows.iter().zip(offsets.windows(2)) {
            values[ends[0]..ends[1]].iter().for_each(|&difference| note(row, 1, difference));
        }
        Array::from_slice(&outside, stream)
    }

    fn collect(&self, words: &[usize]) -> Result<Vec<usize>> {
        self.world().link.collect(words)
    }

    fn first_refusal(&self, refusal: Option<String>) -> Result<Option<String>> {
        let world = self.world();
        let rank = world.combine(if refusal.is_some() { world.rank() } else { usize::MAX }, Min)?;
        if rank == usize::MAX || world.size() == 1 {
            return Ok(refusal);
        }
        let refusal = world.link.broadcast_text(&refusal.unwrap_or_default(), rank)?;
        Ok(Some(format!("in rank {rank}'s part, which starts at row {}: {refusal}", self.rows().of(rank).start)))
    }
}
