//! Selection: keeps, in order, the values or positions at which a kernel returns true.

use crate::error::refuse;
use crate::prelude::*;
use crate::{Kernel, Launch, Pending, Result};

/// Sends a value to its place, if the running count rises at its point.
#[device]
#[inline(always)]
fn keep<T: Element>(selected: Scatter<T>, before: usize, after: usize, value: impl FnOnce() -> T) -> bool {
    if after > before {
        assert!(before < selected.len(), "more was selected than the {} that the output holds", selected.len());
        // SAFETY: the count rises from each number at one point only.
        unsafe { selected.write([before], value()) };
    }
    after > before
}

#[kernel]
fn select<T: Element>(before: &usize, after: &usize, value: &T, selected: Scatter<T>) -> bool {
    keep(selected, *before, *after, || *value)
}

#[kernel]
fn select_positions<I: Integer>(#[index] position: usize, before: &usize, after: &usize, selected: Scatter<I>) -> bool {
    keep(selected, *before, *after, || I::from_usize(position))
}

impl<K: Kernel<Output = bool>, P: Policy> Launch<K, P> {
    /// Calls the kernel once for each index, copies the values at which it returns true to the start of `selected`, in
    /// order, and counts them. Value `k` belongs to the range's `k`-th point, in row-major order.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// #[kernel]
    /// fn is_positive(x: &f64) -> bool {
    ///     *x > 0.0
    /// }
    ///
    /// let stream = Device::best()?.stream()?;
    /// let x = Array::from_slice(&[3.0, -1.0, 0.0, 2.0], &stream)?;
    /// let mut kept = Array::zeros(x.len(), &stream)?;
    /// let count = is_positive(&x).select(&x, &mut kept, &stream)?.get()?;
    /// assert_eq!(kept.slice(..count)?.to_vec(&stream)?, [3.0, 2.0]);
    /// # Ok::<(), warploom::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run). There must be a value for each point. Selecting more than `selected` holds is a fault.
    pub fn select<'a, 'b, T: Element>(
        self,
        values: impl Into<ArrayView<'a, T>>,
        selected: impl Into<ArrayViewMut<'b, T>>,
        stream: &Stream,
    ) -> Result<Pending<usize>> {
        let values = values.into();
        let counts = self.count_for(values.len(), stream)?;
        let (before, after) = around(&counts)?;
        select(before, after, values, selected.into()).reduce(Count, stream)
    }

    /// As [`select`](Self::select), but leaves the count on the device. The host does not wait, and it can be recorded.
    pub fn select_into<'a, 'b, 'c, T: Element>(
        self,
        values: impl Into<ArrayView<'a, T>>,
        selected: impl Into<ArrayViewMut<'b, T>>,
        count: impl Into<ArrayViewMut<'c, usize, 0>>,
        stream: &Stream,
    ) -> Result<()> {
        let values = values.into();
        let counts = self.count_for(values.len(), stream)?;
        let (before, after) = around(&counts)?;
        select(before, after, values, selected.into()).reduce_into(Count, count, stream)
    }

    /// As [`select`](Self::select), where each value is its point's position from the start of the range.
    pub fn select_positions<'a, I: Integer>(
        self,
        selected: impl Into<ArrayViewMut<'a, I>>,
        stream: &Stream,
    ) -> Result<Pending<usize>> {
        let points = self.point_count(stream)?;
        if points.saturating_sub(1) > I::HIGHEST.to_usize() {
            refuse!("`{}` cannot number {points} points", std::any::type_name::<I>());
        }
        let counts = self.count_for(points, stream)?;
        let (before, after) = around(&counts)?;
        select_positions(before, after, selected.into()).reduce(Count, stream)
    }

    /// How many calls return true before each point, and then in all.
    fn count_for(self, values: usize, stream: &Stream) -> Result<Array<usize>> {
        let points = self.point_count(stream)?;
        if points != values {
            refuse!("cannot select from {values} values by a launch of {points} points");
        }
        // SAFETY: the scan writes every count. If it faults, the launch that would read them is skipped.
        let mut counts = unsafe { Array::uninitialized(points + 1, stream) }?;
        self.scan(Count, Scan::Offsets, &mut counts).run(stream)?;
        Ok(counts)
    }
}

/// The counts before and after each point.
fn around(counts: &Array<usize>) -> Result<(ArrayView<'_, usize>, ArrayView<'_, usize>)> {
    Ok((counts.slice(0..counts.len() - 1)?, counts.slice(1..counts.len())?))
}
