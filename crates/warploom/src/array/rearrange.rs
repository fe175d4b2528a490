//! Other arrangements of an array's elements, none of which copies.
//!
//! These take the array by value and keep its kind: an owner stays an owner, and a mutable view mutable.

use super::{ArrayBase, ArrayView, Ranges, Shape, Storage, ViewStorage, layout};
use crate::Result;
use crate::error::refuse;
use crate::lang::Element;

impl<T: Element, const N: usize, S: Storage> ArrayBase<T, N, S> {
    /// Keeps a range of each axis.
    pub fn sliced(self, ranges: impl Ranges<N>) -> Result<Self> {
        let ranges = ranges.within(self.shape);
        if ranges.iter().zip(self.shape).any(|(range, extent)| range.start > range.end || range.end > extent) {
            refuse!("the slice {ranges:?} does not lie within shape {:?}", self.shape);
        }
        let (first, strides) = (self.offset_of(ranges.each_ref().map(|range| range.start)), self.strides);
        Ok(self.rearranged(first, ranges.map(|range| range.len()), strides))
    }

    /// Keeps every `step`th element of an axis. A negative step starts from the last one and walks back.
    pub fn stepped(self, axis: usize, step: isize) -> Result<Self> {
        let extent = self.extent(axis)?;
        if step == 0 {
            refuse!("the step along axis {axis} is zero; `broadcast` repeats an element");
        }
        let (mut start, mut shape, mut strides) = ([0; N], self.shape, self.strides);
        start[axis] = if step < 0 { extent.saturating_sub(1) } else { 0 };
        shape[axis] = extent.div_ceil(step.unsigned_abs());
        strides[axis] = if shape[axis] > 1 { strides[axis].wrapping_mul(step) } else { strides[axis] };
        let first = self.offset_of(start);
        Ok(self.rearranged(first, shape, strides))
    }

    /// Walks an axis backwards.
    pub fn reversed(self, axis: usize) -> Result<Self> {
        self.stepped(axis, -1)
    }

    /// Reverses the order of the axes.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// Reorders the axes: the new axis `k` is the old `axes[k]`.
    pub fn permuted(self, axes: [usize; N]) -> Result<Self> {
        if !(0..N).all(|axis| axes.contains(&axis)) {
            refuse!("{axes:?} is not an order of {N} axes");
        }
        let (shape, strides) = (axes.map(|axis| self.shape[axis]), axes.map(|axis| self.strides[axis]));
        Ok(self.rearranged(0, shape, strides))
    }

    /// Gives the elements, taken in row-major order, another shape. Axes that are joined must be evenly spaced.
    pub fn reshaped<const M: usize>(self, shape: impl Shape<M>) -> Result<ArrayBase<T, M, S>> {
        let shape = shape.extents();
        if layout::count(&shape)? != self.len() {
            refuse!("shape {:?} cannot become {shape:?}, which has another number of elements", self.shape);
        }
        match layout::reshaped(&self.shape, &self.strides, shape) {
            Some(strides) => Ok(self.rearranged(0, shape, strides)),
            None => {
                refuse!("shape {:?} with strides {:?} cannot become {shape:?} without a copy", self.shape, self.strides)
            }
        }
    }

    /// Fixes the index of one axis and drops it, so `M` is `N - 1`: a row or a column of a matrix, say.
    pub fn indexed<const M: usize>(self, axis: usize, index: usize) -> Result<ArrayBase<T, M, S>> {
        const { assert!(M + 1 == N, "`indexed` drops exactly one axis") };
        if index >= self.extent(axis)? {
            refuse!("index {index} of axis {axis} is outside shape {:?}", self.shape);
        }
        let kept: [usize; M] = std::array::from_fn(|new| new + usize::from(new >= axis));
        let (shape, strides) = (kept.map(|old| self.shape[old]), kept.map(|old| self.strides[old]));
        let first = self.strides[axis].wrapping_mul(index as isize);
        Ok(self.rearranged(first, shape, strides))
    }

    /// Makes the last axis part of the element, so `M` is `N - 1`: several sums as one reducer's result, say.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// let stream = Device::best()?.stream()?;
    /// let grid = Array::from_fn([2, 4], |[i, j]| 10 * i + j, &stream)?;
    /// assert_eq!(grid.slice([0..2, 1..3])?.grouped::<2, 1>()?.to_vec(&stream)?, [[1, 2], [11, 12]]);
    /// assert!(grid.slice([0..2, 0..3])?.grouped::<3, 1>().is_err());
    /// assert!(grid.view().transposed().grouped::<2, 1>().is_err());
    /// # Ok::<(), warploom::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless that axis is `K` neighbouring elements, and the other strides are multiples of `K`.
    pub fn grouped<const K: usize, const M: usize>(self) -> Result<ArrayBase<[T; K], M, S>> {
        const { assert!(M + 1 == N && K > 0, "`grouped` drops exactly one axis, which is not empty") };
        let is_whole = |axis: usize| self.shape[axis] <= 1 || self.strides[axis] % K as isize == 0;
        let is_regular = self.is_empty() || ((K == 1 || self.strides[M] == 1) && (0..M).all(is_whole));
        if self.shape[M] != K || !is_regular {
            refuse!("shape {:?} with strides {:?} does not end in groups of {K}", self.shape, self.strides);
        }
        let shape = std::array::from_fn(|axis| self.shape[axis]);
        let strides = std::array::from_fn(|axis| self.strides[axis] / K as isize);
        Ok(ArrayBase { pointer: self.pointer.cast(), shape, strides, storage: self.storage })
    }

    pub(super) fn only(self, index: [usize; N]) -> Result<ArrayBase<T, 0, S>> {
        if index.iter().zip(self.shape).any(|(&index, extent)| index >= extent) {
            refuse!("index {index:?} is outside shape {:?}", self.shape);
        }
        let first = self.offset_of(index);
        Ok(self.rearranged(first, [], []))
    }

    fn extent(&self, axis: usize) -> Result<usize> {
        match self.shape.get(axis) {
            Some(&extent) => Ok(extent),
            None => refuse!("shape {:?} has no axis {axis}", self.shape),
        }
    }

    /// It can wrap only for an index past the end, whose offset is never used.
    fn offset_of(&self, index: [usize; N]) -> isize {
        let terms = index.iter().zip(self.strides).map(|(&index, stride)| stride.wrapping_mul(index as isize));
        terms.fold(0, isize::wrapping_add)
    }

    /// The caller has checked that the new elements are among the old, and distinct if they can be written.
    fn rearranged<const M: usize>(self, first: isize, shape: [usize; M], strides: [isize; M]) -> ArrayBase<T, M, S> {
        let pointer = self.pointer.wrapping_offset(if shape.contains(&0) { 0 } else { first });
        ArrayBase { pointer, shape, strides, storage: self.storage }
    }
}

impl<T: Element, S: Storage> ArrayBase<T, 1, S> {
    /// Lays any shape and strides over a vector, with index zero at `offset`: BLAS' increments and strided batches.
    ///
    /// # Errors
    ///
    /// If an element would fall outside the vector, or if the result can be written and two indices may meet.
    pub fn strided<const M: usize>(
        self,
        offset: usize,
        shape: [usize; M],
        strides: [isize; M],
    ) -> Result<ArrayBase<T, M, S>> {
        if layout::count(&shape)? > 0 {
            let (lowest, highest) = layout::reach(&shape, &strides);
            if offset as i128 + lowest < 0 || offset as i128 + highest >= self.len() as i128 {
                let length = self.len();
                refuse!(
                    "shape {shape:?} with strides {strides:?} at offset {offset} reaches outside {length} elements"
                );
            }
        }
        if S::MUTABLE {
            layout::check_distinct(&shape, &strides)?;
        }
        let (first, spacing) = (self.offset_of([offset]), self.strides[0]);
        Ok(self.rearranged(first, shape, strides.map(|stride| stride.wrapping_mul(spacing))))
    }
}

impl<T: Element, const N: usize, S: ViewStorage> ArrayBase<T, N, S> {
    /// Cuts an axis before `middle`. The two parts of a mutable view can be written at the same time.
    pub fn split_at(self, axis: usize, middle: usize) -> Result<(Self, Self)> {
        let extent = self.extent(axis)?;
        let (mut before, mut after) = (self.shape.map(|extent| 0..extent), self.shape.map(|extent| 0..extent));
        (before[axis], after[axis]) = (0..middle, middle..extent);
        // SAFETY: the parts have no index in common, and the indices of a mutable view never meet.
        let twin = self.with_storage(unsafe { self.storage.duplicate() });
        Ok((self.sliced(before)?, twin.sliced(after)?))
    }
}

impl<'a, T: Element, const N: usize> ArrayView<'a, T, N> {
    /// Inserts an axis along which every element repeats, so `M` is `N + 1`.
    pub fn broadcast<const M: usize>(self, axis: usize, extent: usize) -> Result<ArrayView<'a, T, M>> {
        const { assert!(M == N + 1, "`broadcast` adds exactly one axis") };
        if axis > N {
            refuse!("axis {axis} cannot be inserted into shape {:?}", self.shape);
        }
        let old = |new: usize| (new != axis).then(|| new - usize::from(new > axis));
        let shape = std::array::from_fn(|new| old(new).map_or(extent, |old| self.shape[old]));
        let strides = std::array::from_fn(|new| old(new).map_or(0, |old| self.strides[old]));
        layout::count(&shape)?;
        Ok(self.rearranged(0, shape, strides))
    }
}
