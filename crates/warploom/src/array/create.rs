//! The ways of making an array.

use std::alloc::Layout;

use bytemuck::Zeroable;

use super::{Array, ArrayBase, ArrayView, Buffer, Order, Owned, Scalar, Shape, Storage, foreign, layout};
use crate::error::refuse;
use crate::lang::Element;
use crate::{Device, Result, Stream};

impl<T: Element, const N: usize> Array<T, N> {
    /// A row-major array of zeros.
    pub fn zeros(shape: impl Shape<N>, stream: &Stream) -> Result<Self>
    where
        T: Zeroable,
    {
        Self::zeros_in(shape, Order::RowMajor, stream)
    }

    /// An array of zeros, in either order.
    pub fn zeros_in(shape: impl Shape<N>, order: Order, stream: &Stream) -> Result<Self>
    where
        T: Zeroable,
    {
        // SAFETY: zeroed memory holds valid elements.
        let mut array = unsafe { Self::allocate(shape.extents(), order, true, stream) }?;
        if stream.is_recording() {
            array.fill(T::zeroed(), stream)?;
        }
        Ok(array)
    }

    /// A row-major array of one value.
    pub fn filled(shape: impl Shape<N>, value: T, stream: &Stream) -> Result<Self> {
        // SAFETY: it is filled at once, even after a fault and outside any recording.
        let mut array = unsafe { Self::uninitialized(shape, stream) }?;
        array.initialize(value, &stream.unrecorded())?;
        if stream.is_recording() {
            array.fill(value, stream)?;
        }
        Ok(array)
    }

    /// A row-major array whose elements are computed on the host, in order.
    pub fn from_fn(shape: impl Shape<N>, mut element: impl FnMut([usize; N]) -> T, stream: &Stream) -> Result<Self> {
        // SAFETY: every element is written below; after a panic the array is only dropped.
        let array = unsafe { Self::uninitialized(shape, &Device::cpu().stream()?) }?;
        let mut index = [0; N];
        for offset in 0..array.len() {
            // SAFETY: the array is packed host memory.
            unsafe { array.pointer.add(offset).write(element(index)) };
            for axis in (0..N).rev() {
                index[axis] += 1;
                if index[axis] < array.shape[axis] {
                    break;
                }
                index[axis] = 0;
            }
        }
        if stream.device().is_cpu() { Ok(array) } else { array.to_array(&stream.unrecorded()) }
    }

    /// A row-major array whose memory is left as it was found.
    ///
    /// # Safety
    ///
    /// No element is read before it is written. A launch that faults, or is skipped after a fault, writes nothing.
    pub unsafe fn uninitialized(shape: impl Shape<N>, stream: &Stream) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::allocate(shape.extents(), Order::RowMajor, false, stream) }
    }

    /// Adopts foreign memory on the stream's device, which is never freed. Strides count elements.
    ///
    /// To adopt memory whose indices overlap, adopt its whole span as a vector and take a
    /// [`strided`](Self::strided) view.
    ///
    /// # Safety
    ///
    /// Every index leads to a valid element, and earlier work on the memory is ordered before `stream`. Until the
    /// array and any recording of it are dropped and their work has finished, the memory stays valid, and foreign
    /// code neither writes what they read nor touches what they write.
    pub unsafe fn from_raw(pointer: *mut T, shape: [usize; N], strides: [isize; N], stream: &Stream) -> Result<Self> {
        let pointer = foreign::usable(pointer, &shape)?;
        layout::check_distinct(&shape, &strides)?;
        Ok(Self { pointer, shape, strides, storage: Owned(Buffer::foreign(&stream.queue)) })
    }

    /// The same contents in memory that no [`Recording`](crate::Recording) holds; a copy only if one does.
    ///
    /// A type that checks an array's contents once and then relies on them passes the array through this when it takes
    /// it and when it gives it back. Otherwise a replay could change the contents, or read them after a change.
    pub fn detached(self, stream: &Stream) -> Result<Self> {
        if self.is_recorded() { self.to_array(&stream.unrecorded()) } else { Ok(self) }
    }

    /// # Safety
    ///
    /// No element is read before it holds a valid value.
    pub(super) unsafe fn allocate(shape: [usize; N], order: Order, zeroed: bool, stream: &Stream) -> Result<Self> {
        if size_of::<T>() == 0 {
            refuse!("`{}` has no size, so there are no arrays of it", std::any::type_name::<T>());
        }
        let (buffer, first) = Buffer::allocate(Layout::new::<T>(), layout::count(&shape)?, zeroed, &stream.queue)?;
        Ok(Self { pointer: first.cast(), shape, strides: layout::packed(shape, order), storage: Owned(buffer) })
    }
}

impl<T: Element> Array<T> {
    /// A copy of host data. For more axes, follow it with [`reshaped`](Self::reshaped).
    pub fn from_slice(elements: &[T], stream: &Stream) -> Result<Self> {
        ArrayView::from(elements).to_array(&stream.unrecorded())
    }
}

impl<T: Element> Scalar<T> {
    /// A value on the stream's device.
    pub fn new(value: T, stream: &Stream) -> Result<Self> {
        Array::from_slice(&[value], stream)?.reshaped([])
    }
}

impl<T: Element, S: Storage> ArrayBase<T, 0, S> {
    /// Waits for the value and reads it.
    pub fn get(&self, stream: &Stream) -> Result<T> {
        Ok(self.to_vec(stream)?[0])
    }
}
