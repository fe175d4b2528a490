//! Views of `ndarray`'s arrays as Warploom's and back, with no copy.

use ndarray::{Axis, Dim, Dimension, ShapeBuilder, StrideShape};

use super::{ArrayBase, ArrayView, ArrayViewMut, Exclusive, Shared, Storage, StorageMut};
use crate::Result;
use crate::error::refuse;
use crate::lang::Element;

/// `ndarray`'s type for `N` axes.
type Axes<const N: usize> = Dim<[usize; N]>;

fn borrow<T, const N: usize, S>(
    pointer: *const T,
    shape: &[usize],
    strides: &[isize],
    storage: S,
) -> ArrayBase<T, N, S> {
    let (shape, strides) = (std::array::from_fn(|axis| shape[axis]), std::array::from_fn(|axis| strides[axis]));
    ArrayBase { pointer: pointer.cast_mut(), shape, strides, storage }
}

/// A launch on the CPU takes the view as it is; [`to_array`](ArrayBase::to_array) copies it to any device.
impl<'a, T: Element, const N: usize> From<ndarray::ArrayView<'a, T, Axes<N>>> for ArrayView<'a, T, N>
where
    Axes<N>: Dimension,
{
    fn from(view: ndarray::ArrayView<'a, T, Axes<N>>) -> Self {
        borrow(view.as_ptr(), view.shape(), view.strides(), Shared(None))
    }
}

impl<'a, T: Element, const N: usize> From<ndarray::ArrayViewMut<'a, T, Axes<N>>> for ArrayViewMut<'a, T, N>
where
    Axes<N>: Dimension,
{
    fn from(mut view: ndarray::ArrayViewMut<'a, T, Axes<N>>) -> Self {
        borrow(view.as_mut_ptr(), view.shape(), view.strides(), Exclusive(None))
    }
}

impl<T: Element, const N: usize, S: Storage> ArrayBase<T, N, S>
where
    Axes<N>: Dimension,
{
    /// The elements as an `ndarray` view, with any strides. They must be on the CPU, and in no
    /// [`Recording`](crate::Recording).
    pub fn as_ndarray(&self) -> Result<ndarray::ArrayView<'_, T, Axes<N>>> {
        let (shape, lowest) = self.with_rising_strides()?;
        // SAFETY: they are host memory, and with no recording only a mutable borrow could write them.
        let mut view = unsafe { ndarray::ArrayView::from_shape_ptr(shape, lowest) };
        self.falling_axes().for_each(|axis| view.invert_axis(Axis(axis)));
        Ok(view)
    }

    /// Waits for the elements and copies them from any device into a row-major `ndarray` array.
    pub fn to_ndarray(&self, stream: &crate::Stream) -> Result<ndarray::Array<T, Axes<N>>> {
        let array = ndarray::Array::from_shape_vec(axes(self.shape), self.to_vec(stream)?);
        Ok(array.expect("there is an element for each index"))
    }

    fn falling_axes(&self) -> impl Iterator<Item = usize> + use<T, N, S> {
        let (strides, is_empty) = (self.strides, self.is_empty());
        (0..N).filter(move |&axis| strides[axis] < 0 && !is_empty)
    }

    /// The same elements from the lowest address on, since `ndarray` adopts no negative strides.
    fn with_rising_strides(&self) -> Result<(StrideShape<Axes<N>>, *mut T)> {
        if !self.device().is_cpu() {
            refuse!("an array on {} is not in the host's memory; copy it with `to_ndarray`", self.device());
        } else if self.is_recorded() {
            refuse!("an array that a recording holds cannot be borrowed; copy it with `to_ndarray`");
        } else if self.is_empty() {
            return Ok((axes(self.shape).into(), self.pointer));
        }
        let back = self.falling_axes().map(|axis| (self.shape[axis] - 1) as isize * self.strides[axis]).sum();
        Ok((axes(self.shape).strides(axes(self.strides.map(isize::unsigned_abs))), self.pointer.wrapping_offset(back)))
    }
}

impl<T: Element, const N: usize, S: StorageMut> ArrayBase<T, N, S>
where
    Axes<N>: Dimension,
{
    /// As [`as_ndarray`](Self::as_ndarray), to write. `ndarray` takes only strides that each step over all finer ones.
    pub fn as_ndarray_mut(&mut self) -> Result<ndarray::ArrayViewMut<'_, T, Axes<N>>> {
        let (shape, lowest) = self.with_rising_strides()?;
        let reach = |axis: usize| self.strides[axis].unsigned_abs() * self.shape[axis].saturating_sub(1);
        let finer = |axis: usize| {
            (0..N)
                .filter(move |&other| other != axis)
                .filter(|&other| self.strides[other].unsigned_abs() <= self.strides[axis].unsigned_abs())
                .map(reach)
                .sum::<usize>()
        };
        if !self.is_empty()
            && (0..N).any(|axis| self.shape[axis] > 1 && self.strides[axis].unsigned_abs() <= finer(axis))
        {
            refuse!(
                "`ndarray` cannot write shape {:?} with strides {:?}, whose axes interleave",
                self.shape,
                self.strides
            );
        }
        // SAFETY: they are host memory, no two indices meet, and with no recording this borrow is the only way to them.
        let mut view = unsafe { ndarray::ArrayViewMut::from_shape_ptr(shape, lowest) };
        self.falling_axes().for_each(|axis| view.invert_axis(Axis(axis)));
        Ok(view)
    }
}

fn axes<const N: usize>(numbers: [usize; N]) -> Axes<N>
where
    Axes<N>: Dimension,
{
    let mut axes = Axes::<N>::zeros(N);
    axes.as_array_view_mut().iter_mut().zip(numbers).for_each(|(axis, number)| *axis = number);
    axes
}
