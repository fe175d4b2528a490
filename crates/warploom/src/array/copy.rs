//! Copies between any two layouts and devices, and fills.

use warploom_driver::{Address, Command};

use super::{Array, ArrayBase, ArrayView, ArrayViewMut, Exclusive, Order, Scalar, Storage, StorageMut, layout};
use crate::error::refuse;
use crate::lang::Element;
use crate::stream::Effects;
use crate::{Device, Error, Result, Stream, kernel};

#[kernel]
fn fill<T: Element>(element: &mut T, value: T) {
    *element = value;
}

#[kernel]
fn copy<T: Element>(to: &mut T, from: &T) {
    *to = *from;
}

/// A larger value is uploaded to be copied from, since a kernel's arguments have little room.
const PASSED_BYTES: usize = 1024;
/// Up to this size, one `memcpy` beats waking other threads.
const SERIAL_COPY_BYTES: usize = 1 << 20;

impl<T: Element, const N: usize, S: Storage> ArrayBase<T, N, S> {
    /// Waits for the elements and copies them to the host, in row-major order.
    pub fn to_vec(&self, stream: &Stream) -> Result<Vec<T>> {
        let mut elements = Vec::<T>::new();
        elements.try_reserve_exact(self.len()).map_err(|_| Error::OutOfMemory {
            device: Device::cpu().to_string(),
            bytes: self.len() as u128 * size_of::<T>() as u128,
        })?;
        let (pointer, strides) = (elements.as_mut_ptr(), layout::packed(self.shape, Order::RowMajor));
        transfer(ArrayBase { pointer, shape: self.shape, strides, storage: Exclusive(None) }, self.view(), stream)?;
        // SAFETY: the copy wrote them all.
        unsafe { elements.set_len(self.len()) };
        Ok(elements)
    }

    /// Waits for the elements and copies them into a slice of the same length, in row-major order.
    pub fn copy_to_slice(&self, slice: &mut [T], stream: &Stream) -> Result<()> {
        transfer(ArrayViewMut::from(slice).reshaped(self.shape)?, self.view(), stream)
    }

    /// A packed copy on the stream's device: column-major if this is, and otherwise row-major.
    pub fn to_array(&self, stream: &Stream) -> Result<Array<T, N>> {
        let by_columns = !self.is_contiguous() && self.is_packed(Order::ColumnMajor);
        let order = if by_columns { Order::ColumnMajor } else { Order::RowMajor };
        let mut array = self.packed_copy(order, &stream.unrecorded())?;
        if stream.is_recording() {
            array.copy_from(self, stream)?;
        }
        Ok(array)
    }

    fn packed_copy(&self, order: Order, stream: &Stream) -> Result<Array<T, N>> {
        // SAFETY: the stream is not recording and a copy is never skipped, so every element is written.
        let mut array = unsafe { Array::allocate(self.shape, order, false, stream) }?;
        transfer(array.view_mut(), self.view(), stream)?;
        Ok(array)
    }

    fn is_packed(&self, order: Order) -> bool {
        layout::is_packed(&self.shape, &self.strides, order)
    }

    /// `stream` if it is of the array's device, and otherwise one that is.
    fn own_stream(&self, stream: &Stream) -> Result<Stream> {
        match self.storage.buffer() {
            _ if self.device() == stream.device() => Ok(stream.without_policy()),
            Some(buffer) => Ok(Stream::of(buffer.last_queue())),
            None => Device::cpu().stream(),
        }
    }
}

impl<T: Element, const N: usize, S: StorageMut> ArrayBase<T, N, S> {
    /// Sets every element.
    pub fn fill(&mut self, value: T, stream: &Stream) -> Result<()> {
        if const { size_of::<T>() > PASSED_BYTES } {
            return copy(self, &Scalar::new(value, stream)?).run(stream);
        }
        fill(self, value).run(stream)
    }

    /// A fill that runs even after a fault, so that it never leaves memory uninitialised.
    pub(super) fn initialize(&mut self, value: T, stream: &Stream) -> Result<()> {
        if const { size_of::<T>() > PASSED_BYTES } {
            return copy(self, &Scalar::new(value, stream)?).unconditional().run(stream);
        }
        fill(self, value).unconditional().run(stream)
    }

    /// Copies from an array of the same shape, whatever the layouts and devices of the two.
    ///
    /// Within a GPU the copy is queued. Host memory has been read or written by the time the call returns.
    pub fn copy_from<'a>(&mut self, source: impl Into<ArrayView<'a, T, N>>, stream: &Stream) -> Result<()> {
        transfer(self.view_mut(), source.into(), stream)
    }

    /// Copies from a slice of the same length, in row-major order.
    pub fn copy_from_slice(&mut self, slice: &[T], stream: &Stream) -> Result<()> {
        let source = ArrayView::from(slice).reshaped(self.shape)?;
        transfer(self.view_mut(), source, stream)
    }
}

fn transfer<T: Element, const N: usize>(
    mut to: ArrayViewMut<T, N>,
    from: ArrayView<T, N>,
    stream: &Stream,
) -> Result<()> {
    if to.shape != from.shape {
        refuse!("cannot copy from shape {:?} to shape {:?}", from.shape, to.shape);
    }
    let (to_use, from_use) = (to.usage(true), from.usage(false));
    if [to_use, from_use].iter().any(|used| used.borrows_host || used.device() != Some(stream.device())) {
        stream.refuse_if_recording("copy to or from the host or another device")?;
    }
    let (writer, reader) = (to.own_stream(stream)?, from.own_stream(stream)?);
    let bytes = to.len() * size_of::<T>();
    let alike =
        [Order::RowMajor, Order::ColumnMajor].into_iter().any(|order| to.is_packed(order) && from.is_packed(order));
    let (to_address, from_address) = (to.pointer as Address, from.pointer as Address);

    match (&writer.queue.gpu, &reader.queue.gpu) {
        (Some(_), Some(_)) if to.device() == from.device() && alike && bytes > 0 => {
            let command = Command::Copy { to: to_address, from: from_address, bytes };
            // SAFETY: both are packed runs of that size, and a mutable view overlaps no other.
            unsafe { writer.submit(&command, &[to_use, from_use], Effects::default(), None) }
        }
        (None, None) if alike && bytes <= SERIAL_COPY_BYTES && !stream.is_recording() => {
            writer.queue.access(&[to_use, from_use], || {
                // SAFETY: as above, in host memory.
                unsafe { to.pointer.copy_from_nonoverlapping(from.pointer, to.len()) };
                Ok(())
            })
        }
        _ if to.device() == from.device() => copy(&mut to, from).unconditional().run(&writer),
        (Some(gpu), None) if alike => reader.queue.access(&[from_use], || {
            writer.queue.access(&[to_use], || {
                // SAFETY: both are packed runs of that size, and the source has been read when this returns.
                Ok(unsafe { gpu.channel.driver().upload(to_address, from.pointer.cast(), bytes, gpu.channel.raw) }?)
            })
        }),
        (None, Some(gpu)) if alike => writer.queue.access(&[to_use], || {
            reader.queue.access(&[from_use], || {
                // SAFETY: both are packed runs of that size, and the copy is done when this returns.
                Ok(unsafe { gpu.channel.driver().download(to.pointer.cast(), from_address, bytes, gpu.channel.raw) }?)
            })?;
            gpu.synchronize()
        }),
        // Between devices only a packed run can travel, and between two GPUs it goes by way of the host.
        (Some(_), Some(_)) => to.copy_from(&from.packed_copy(Order::RowMajor, &Device::cpu().stream()?)?, stream),
        _ if from.is_contiguous() => to.copy_from(&from.packed_copy(Order::RowMajor, &writer)?, &writer),
        _ => to.copy_from(&from.packed_copy(Order::RowMajor, &reader)?, stream),
    }
}
