//! A re-blocking whose pattern is worked out once, for values that change many times.

use warploom::Result;
use warploom::prelude::*;

use super::method::Counted;
use super::schedule::Schedule;
use crate::{BlockMatrix, Format, Pattern, SparseIndex};

/// Re-blocks any matrix of one pattern. A refresh is one pass over the values, allocates nothing, and can be recorded.
///
/// ```
/// use warploom::prelude::*;
/// use warploom_sparse::{BlockMatrix, Format, ReblockPlan};
///
/// let stream = Device::best()?.stream()?;
/// let mut csr = BlockMatrix::from_slices([2, 3], Format::CSR, &[0, 1, 2], &[0, 2], &[1.0, 2.0], &stream)?;
/// let plan = ReblockPlan::new(csr.pattern(), Format::blocks(2, 2)?, &stream)?;
/// let mut blocks = plan.apply(&csr, &stream)?;
///
/// csr.values_mut().fill(7.0, &stream)?;
/// plan.refresh(&csr, &mut blocks, &stream)?;
/// assert_eq!(blocks.values().to_vec(&stream)?, [7.0, 0.0, 0.0, 0.0, 0.0, 0.0, 7.0, 0.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub struct ReblockPlan<I: SparseIndex = i32> {
    counted: Counted<I>,
    schedule: Option<Schedule>,
    target: Pattern<I>,
}

impl<I: SparseIndex> ReblockPlan<I> {
    /// Works out the pattern that `source` has in another format, and waits for it.
    pub fn new(source: &Pattern<I>, format: Format, stream: &Stream) -> Result<Self> {
        let (counted, offsets, count) = Counted::on_host(source, format, stream)?;
        let schedule = counted.schedule::<c64>(offsets.view(), count, stream)?;
        // SAFETY: the offsets came with the count, and every column is written.
        let target = unsafe {
            let mut columns = Array::uninitialized(count, stream)?;
            counted.write_columns(offsets.view(), columns.view_mut(), stream)?;
            counted.finish(offsets, columns, stream)?
        };
        Ok(Self { counted, schedule, target })
    }

    /// The pattern that it converts to.
    pub fn pattern(&self) -> &Pattern<I> {
        &self.target
    }

    /// The device memory that it holds beside the two patterns.
    pub fn extra_bytes(&self) -> usize {
        self.counted.bytes() + self.schedule.as_ref().map_or(0, Schedule::bytes)
    }

    /// Converts a matrix of the source pattern into a new one, and waits for it.
    pub fn apply<T: Number>(&self, source: &BlockMatrix<T, I>, stream: &Stream) -> Result<BlockMatrix<T, I>> {
        // SAFETY: a refresh writes every value, and the matrix is dropped if the wait fails.
        let values = unsafe { Array::uninitialized(self.target.value_count(), stream) }?;
        let mut target = BlockMatrix::new(self.target.clone(), self.counted.format.layout, values)?;
        self.refresh(source, &mut target, stream)?;
        stream.synchronize().map(|()| target)
    }

    /// Overwrites the values of `target`, which has the plan's [`pattern`](Self::pattern), with those of `source`.
    pub fn refresh<T: Number>(
        &self,
        source: &BlockMatrix<T, I>,
        target: &mut BlockMatrix<T, I>,
        stream: &Stream,
    ) -> Result<()> {
        self.counted.check_source(source.pattern())?;
        if !target.pattern().is_same(&self.target) {
            refuse!("the target has {:?}, which is not the plan's own {:?}", target.pattern(), self.target);
        }
        let layouts = [source.layout(), target.layout()];
        self.refresh_values(source.values(), target.values_mut(), layouts, stream)
    }

    /// As [`refresh`](Self::refresh), on bare values. `layouts` are the source's and the target's.
    pub fn refresh_values<'a, T: Number>(
        &self,
        source: impl Into<ArrayView<'a, T>>,
        target: impl Into<ArrayViewMut<'a, T>>,
        layouts: [Order; 2],
        stream: &Stream,
    ) -> Result<()> {
        let transfer = self.counted.transfer((source.into(), layouts[0]), (target.into(), layouts[1]))?;
        if transfer.target.len() != self.target.value_count() {
            let (needed, given) = (self.target.value_count(), transfer.target.len());
            refuse!("the target pattern has {needed} values, but there is room for {given}");
        }
        // SAFETY: the target's indices are those that the count led to.
        unsafe {
            self.counted.write_values(
                [self.target.row_offsets(), self.target.columns()],
                self.schedule.as_ref(),
                transfer,
                stream,
            )
        }
    }
}
