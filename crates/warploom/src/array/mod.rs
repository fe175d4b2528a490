//! Arrays on a device, and borrowed views of them.

mod buffer;
mod copy;
mod create;
mod foreign;
mod layout;
mod list;
#[cfg(feature = "ndarray")]
mod ndarray;
mod pages;
mod pool;
mod ranges;
mod rearrange;
mod storage;
mod unpooled;

use std::fmt;

pub(crate) use buffer::{Buffer, Group, Use};
pub use foreign::Foreign;
pub(crate) use layout::span;
pub use layout::{MAX_RANK, Order};
pub use list::{ArrayList, ArrayListMut, ListBase};
pub(crate) use pool::trim as trim_host_pool;
pub use ranges::{Ranges, Shape};
pub use storage::{Exclusive, Owned, Shared, Storage, StorageMut, ViewStorage};
pub use unpooled::{PinnedMemory, UnpooledMemory};

use crate::error::refuse;
use crate::lang::Element;
use crate::{Device, Result, Stream};

/// An array of rank `N` that owns its memory, on one device.
///
/// ```
/// use warploom::prelude::*;
///
/// let stream = Device::best()?.stream()?;
/// let mut grid = Array::from_fn([2, 3], |[i, j]| 10 * i + j, &stream)?;
/// grid.slice_mut([0..2, 0..1])?.fill(7, &stream)?;
/// assert_eq!(grid.view().transposed().to_vec(&stream)?, [7, 7, 1, 11, 2, 12]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub type Array<T, const N: usize = 1> = ArrayBase<T, N, Owned>;

/// Elements of an array, or of a host slice, borrowed to be read.
pub type ArrayView<'a, T, const N: usize = 1> = ArrayBase<T, N, Shared<'a>>;

/// Elements of an array, or of a host slice, borrowed to be written. No two of its indices meet.
pub type ArrayViewMut<'a, T, const N: usize = 1> = ArrayBase<T, N, Exclusive<'a>>;

/// One value on a device. A kernel takes it wherever it takes a `T`, and a reduction can write it.
pub type Scalar<T> = Array<T, 0>;

/// What [`Array`], [`ArrayView`] and [`ArrayViewMut`] have in common: a first element, a shape and strides.
#[derive(Clone, Copy)]
pub struct ArrayBase<T, const N: usize, S> {
    /// The element at index zero, in the device's address space. Aligned and not null, even if there is none.
    pointer: *mut T,
    /// The product of the extents that are not zero fits an `isize`.
    shape: [usize; N],
    strides: [isize; N],
    storage: S,
}

// SAFETY: it acts as a `Box<[T]>`, `&[T]` or `&mut [T]`, and elements are `Send` and `Sync`.
unsafe impl<T: Element, const N: usize, S: Storage> Send for ArrayBase<T, N, S> {}
// SAFETY: as for `Send`.
unsafe impl<T: Element, const N: usize, S: Storage> Sync for ArrayBase<T, N, S> {}

impl<T: Element, const N: usize, S: Storage> ArrayBase<T, N, S> {
    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The distance, in elements, between neighbours along each axis.
    #[inline]
    pub fn strides(&self) -> [isize; N] {
        self.strides
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether some axis has no extent.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the elements lie side by side in row-major order.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        layout::is_packed(&self.shape, &self.strides, Order::RowMajor)
    }

    /// Where the elements are.
    #[inline]
    pub fn device(&self) -> &Device {
        self.storage.buffer().map_or(&crate::device::CPU, |buffer| &buffer.device)
    }

    /// Borrows all elements.
    #[inline]
    pub fn view(&self) -> ArrayView<'_, T, N> {
        self.with_storage(Shared(self.storage.buffer()))
    }

    /// Borrows a range of each axis.
    pub fn slice(&self, ranges: impl Ranges<N>) -> Result<ArrayView<'_, T, N>> {
        self.view().sliced(ranges)
    }

    /// Borrows one element, which can stand wherever a [`Scalar`] is read.
    pub fn at(&self, index: impl Shape<N>) -> Result<ArrayView<'_, T, 0>> {
        self.view().only(index.extents())
    }

    /// The elements as a slice. They must be contiguous, on the CPU, and in no [`Recording`](crate::Recording).
    pub fn as_slice(&self) -> Result<&[T]> {
        self.check_is_host_slice()?;
        // SAFETY: they are contiguous host memory, and with no recording only a mutable borrow could write them.
        Ok(unsafe { std::slice::from_raw_parts(self.pointer, self.len()) })
    }

    /// Whether the address of the element at index zero is a multiple of `bytes`.
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        self.pointer.addr().is_multiple_of(bytes)
    }

    /// Lends the address of the element at index zero to foreign code that reads it on `stream`.
    ///
    /// The stream is first ordered after the array's earlier uses, and later ones will be ordered after the stream.
    pub fn as_raw(&self, stream: &Stream) -> Result<*const T> {
        stream.refuse_if_recording("lend an array")?;
        if self.device() != stream.device() {
            refuse!("the array is on {}, but the stream is on {}", self.device(), stream.device());
        }
        stream.queue.access(&[self.usage(false)], || Ok(self.pointer.cast_const()))
    }

    /// Whether a [`Recording`](crate::Recording) holds this memory, and so may read or write it at any replay.
    pub fn is_recorded(&self) -> bool {
        self.storage.buffer().is_some_and(|buffer| buffer.is_recorded())
    }

    #[inline]
    pub(crate) fn pointer(&self) -> *mut T {
        self.pointer
    }

    #[inline]
    pub(crate) fn usage(&self, writes: bool) -> Use<'_> {
        Use::of(self.storage.buffer(), writes)
    }

    #[inline]
    fn with_storage<R>(&self, storage: R) -> ArrayBase<T, N, R> {
        ArrayBase { pointer: self.pointer, shape: self.shape, strides: self.strides, storage }
    }

    fn check_is_host_slice(&self) -> Result<()> {
        if !self.device().is_cpu() {
            refuse!("an array on {} is not a host slice; copy it with `to_vec`", self.device());
        } else if !self.is_contiguous() {
            refuse!("shape {:?} with strides {:?} is not a slice; copy it with `to_vec`", self.shape, self.strides);
        } else if self.is_recorded() {
            refuse!("an array that a recording holds cannot be borrowed as a slice; copy it with `to_vec`");
        }
        Ok(())
    }
}

impl<T: Element, const N: usize, S: StorageMut> ArrayBase<T, N, S> {
    /// Borrows all elements, to write.
    #[inline]
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T, N> {
        self.with_storage(Exclusive(self.storage.buffer()))
    }

    /// Borrows a range of each axis, to write.
    pub fn slice_mut(&mut self, ranges: impl Ranges<N>) -> Result<ArrayViewMut<'_, T, N>> {
        self.view_mut().sliced(ranges)
    }

    /// Borrows one element, which can stand wherever a [`Scalar`] is written.
    pub fn at_mut(&mut self, index: impl Shape<N>) -> Result<ArrayViewMut<'_, T, 0>> {
        self.view_mut().only(index.extents())
    }

    /// As [`as_slice`](Self::as_slice), to write.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.check_is_host_slice()?;
        // SAFETY: they are contiguous host memory, and with no recording this borrow is the only way to them.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.pointer, self.len()) })
    }

    /// As [`as_raw`](Self::as_raw), for foreign code that writes.
    pub fn as_raw_mut(&mut self, stream: &Stream) -> Result<*mut T> {
        self.as_raw(stream).map(<*const T>::cast_mut)
    }
}

impl<T: Element, const N: usize, S: Storage> fmt::Debug for ArrayBase<T, N, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), self.device());
        write!(formatter, "Array<{element}>(shape {:?}, strides {:?}, on {device})", self.shape, self.strides)
    }
}
