//! Chooses how a re-blocking is done, and gives both ways the same three steps: count, columns and values.

use warploom::Result;
use warploom::prelude::*;

use super::geometry::{Geometry, Strides, Transfer};
use super::pairs::Pairs;
use super::schedule::Schedule;
use super::tiles::Tiles;
use super::{gather, merge, strips};
use crate::pattern::{check, check_packed};
use crate::{Format, Pattern, SparseIndex};

enum Method<I> {
    /// With its ranks.
    Merge(Array<I>),
    Pairs(Pairs<I>),
}

/// A source pattern whose target blocks have been counted.
pub(super) struct Counted<I: SparseIndex> {
    pub source: Pattern<I>,
    pub format: Format,
    geometry: Geometry,
    method: Method<I>,
}

impl<I: SparseIndex> Counted<I> {
    /// Counts without waiting for the result, and gives the target's row offsets.
    pub fn on_device(source: &Pattern<I>, format: Format, stream: &Stream) -> Result<(Self, Array<I>)> {
        Self::start(source, format, false, stream)
    }

    /// Counts, and gives the target's row offsets and number of blocks.
    pub fn on_host(source: &Pattern<I>, format: Format, stream: &Stream) -> Result<(Self, Array<I>, usize)> {
        let (counted, offsets) = Self::start(source, format, true, stream)?;
        let count = offsets.at(offsets.len() - 1)?.get(stream)?.to_usize() - format.base.offset();
        check::sizes::<I>(source.shape(), format.block, format.base, count)?;
        Ok((counted, offsets, count))
    }

    fn start(source: &Pattern<I>, format: Format, waits: bool, stream: &Stream) -> Result<(Self, Array<I>)> {
        if stream.is_recording() {
            refuse!("a recording cannot count blocks; make a `ReblockPlan` first, and record its `refresh`");
        }
        check_packed(source.row_offsets(), "pattern's arrays", stream.device())?;
        check::sizes::<I>(source.shape(), format.block, format.base, 0)?;
        let (geometry, base) = (Geometry::new(source.shape(), source.block(), format.block), base_of(format));
        let (method, offsets) = if !stream.device().is_cpu() && Pairs::<I>::suit(&geometry) {
            Pairs::new(source, &geometry, base, waits, stream).map(|(pairs, offsets)| (Method::Pairs(pairs), offsets))
        } else {
            merge::count(source, &geometry, base, stream).map(|(ranks, offsets)| (Method::Merge(ranks), offsets))
        }?;
        Ok((Self { source: source.clone(), format, geometry, method }, offsets))
    }

    /// Refuses any pattern but the one that was counted.
    pub fn check_source(&self, pattern: &Pattern<I>) -> Result<()> {
        if !pattern.is_same(&self.source) {
            refuse!("the source has {pattern:?}, which is not a clone of the {:?} that was counted", self.source);
        }
        Ok(())
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        match &self.method {
            Method::Merge(ranks) => ranks.len() * size_of::<I>(),
            Method::Pairs(pairs) => pairs.bytes(),
        }
    }

    /// Writes the target's block columns.
    ///
    /// # Safety
    ///
    /// `offsets` are those that came with it.
    pub unsafe fn write_columns(&self, offsets: ArrayView<I>, columns: ArrayViewMut<I>, stream: &Stream) -> Result<()> {
        let (source, geometry) = (&self.source, &self.geometry);
        match &self.method {
            // SAFETY: the caller's promise.
            Method::Merge(ranks) => unsafe {
                merge::write_columns(source, geometry, [ranks.view(), offsets], columns, stream)
            },
            Method::Pairs(pairs) => pairs.write_columns(source, geometry, base_of(self.format), columns, stream),
        }
    }

    /// Waits for the target's indices, and makes them a pattern.
    ///
    /// # Safety
    ///
    /// They are the row offsets that came with it, and exactly the columns that it wrote.
    pub unsafe fn finish(&self, offsets: Array<I>, columns: Array<I>, stream: &Stream) -> Result<Pattern<I>> {
        let Format { block, base, .. } = self.format;
        stream.synchronize()?;
        // SAFETY: the caller's promise, and no launch was skipped.
        unsafe { Pattern::new_unchecked(self.source.shape(), block, base, offsets, columns, stream) }
    }

    /// What a pass needs besides, if anything, to write up to `blocks` blocks of values no larger than `T`.
    pub fn schedule<T>(&self, offsets: ArrayView<I>, blocks: usize, stream: &Stream) -> Result<Option<Schedule>> {
        match &self.method {
            Method::Merge(_) => Ok(None),
            Method::Pairs(pairs) => {
                Schedule::new(pairs, offsets, blocks, self.format.block.area() * size_of::<T>(), stream).map(Some)
            }
        }
    }

    /// Checks the arrays of a pass over the values, but for the target's length.
    pub fn transfer<'a, T: Number>(
        &self,
        (source, from): (ArrayView<'a, T>, Order),
        (target, to): (ArrayViewMut<'a, T>, Order),
    ) -> Result<Transfer<'a, T>> {
        check_packed(source, "source values", self.source.device())?;
        check_packed(target.view(), "target values", self.source.device())?;
        if source.len() != self.source.value_count() {
            refuse!("the source pattern has {} values, but {} were given", self.source.value_count(), source.len());
        }
        let (from, to) = (Strides::new(self.source.block(), from), Strides::new(self.format.block, to));
        Ok(Transfer { source, from, target, to })
    }

    /// Writes the target's values.
    ///
    /// # Safety
    ///
    /// `indices` are the row offsets that came with it and the columns that it wrote. It made `schedule` and
    /// `transfer`, and they have room for all blocks.
    pub unsafe fn write_values<T: Number>(
        &self,
        indices: [ArrayView<I>; 2],
        schedule: Option<&Schedule>,
        transfer: Transfer<T>,
        stream: &Stream,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match (&self.method, schedule) {
                (Method::Pairs(pairs), Some(schedule)) => self.tiles(pairs, schedule).write(None, transfer, stream),
                (Method::Merge(ranks), _) if stream.device().is_cpu() => {
                    strips::write(&self.source, &self.geometry, [ranks.view(), indices[0]], None, transfer, stream)
                }
                _ => gather::write_values(&self.source, &self.geometry, indices, transfer, stream),
            }
        }
    }

    /// Writes the target's block columns and values.
    ///
    /// # Safety
    ///
    /// `offsets` are those that came with it, and it made `transfer`. The target's values have room for as many blocks
    /// as `columns`, which is contiguous. That is room for all, or else the stream has a fault.
    pub unsafe fn write_all<T: Number>(
        &self,
        offsets: ArrayView<I>,
        mut columns: ArrayViewMut<I>,
        transfer: Transfer<T>,
        stream: &Stream,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match (&self.method, self.schedule::<T>(offsets, columns.len(), stream)?) {
                (Method::Pairs(pairs), Some(schedule)) => {
                    self.tiles(pairs, &schedule).write(Some(columns), transfer, stream)
                }
                (Method::Merge(ranks), _) if stream.device().is_cpu() => strips::write(
                    &self.source,
                    &self.geometry,
                    [ranks.view(), offsets],
                    Some(columns),
                    transfer,
                    stream,
                ),
                _ => {
                    self.write_columns(offsets, columns.view_mut(), stream)?;
                    self.write_values([offsets, columns.view()], None, transfer, stream)
                }
            }
        }
    }

    fn tiles<'a>(&'a self, pairs: &'a Pairs<I>, schedule: &'a Schedule) -> Tiles<'a, I> {
        Tiles { pairs, schedule, source: &self.source, geometry: &self.geometry, base: base_of(self.format) }
    }
}

fn base_of<I: SparseIndex>(format: Format) -> I {
    I::from_usize(format.base.offset())
}
