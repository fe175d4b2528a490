//! Adopting the caller's memory, and device memory for callers who have no GPU runtime of their own.

use std::ffi::c_void;
use std::ops::Range;

use warploom::prelude::*;

use crate::handle::Handle;
use crate::status::{Result, checked, destroy, fail, hand_over, store};

/// The pointer of an empty array may be null.
#[inline]
fn check_array<T>(name: &str, pointer: *const T, length: usize) -> Result<*mut T> {
    if length > isize::MAX as usize / size_of::<T>() {
        fail!(InvalidSize, "`{name}` would have {length} elements, which no memory holds");
    }
    if length > 0 { checked(name, pointer) } else { Ok(pointer.cast_mut()) }
}

/// The caller's elements, or a copy of them.
pub enum Lent<'a, T, const N: usize = 1> {
    InPlace(ArrayView<'a, T, N>),
    Copy(Array<T, N>),
}

impl<'a, T: Element, const N: usize> Lent<'a, T, N> {
    #[inline]
    pub fn new(view: ArrayView<'a, T, N>, is_copied: bool, stream: &Stream) -> Result<Self> {
        Ok(if is_copied { Self::Copy(view.to_array(stream)?) } else { Self::InPlace(view) })
    }

    pub fn view(&self) -> ArrayView<'_, T, N> {
        match self {
            Self::InPlace(view) => *view,
            Self::Copy(array) => array.view(),
        }
    }
}

/// Contiguous elements on the handle's device, for the length of a call.
impl Handle {
    pub unsafe fn read<T: Element>(&self, name: &str, pointer: *const T, length: usize) -> Result<ArrayView<'_, T>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { self.memory.view(check_array(name, pointer, length)?, [length], [1]) }?)
    }

    pub unsafe fn write<T: Element>(&self, name: &str, pointer: *mut T, length: usize) -> Result<ArrayViewMut<'_, T>> {
        // SAFETY: the crate's contract.
        Ok(unsafe { self.memory.view_mut(check_array(name, pointer, length)?, [length], [1]) }?)
    }

    /// Gives a copy if the elements lie in memory that the call writes.
    pub unsafe fn read_apart<T: Element>(
        &self,
        name: &str,
        pointer: *const T,
        length: usize,
        written: &[Range<usize>],
    ) -> Result<Lent<'_, T>> {
        // SAFETY: the crate's contract.
        let view = unsafe { self.read(name, pointer, length) }?;
        Lent::new(view, is_among(&addresses(pointer, length), written), &self.stream)
    }
}

/// Takes contiguous elements on the stream's device as an array that can be kept or recorded, at an allocation's cost.
pub unsafe fn adopt<T: Element>(name: &str, pointer: *const T, length: usize, stream: &Stream) -> Result<Array<T>> {
    // SAFETY: the crate's contract.
    Ok(unsafe { Array::from_raw(check_array(name, pointer, length)?, [length], [1], stream) }?)
}

/// As [`adopt`], but gives a copy if the elements lie in memory that the call writes.
pub unsafe fn adopt_apart<T: Element>(
    name: &str,
    pointer: *const T,
    length: usize,
    written: &[Range<usize>],
    stream: &Stream,
) -> Result<Array<T>> {
    // SAFETY: the crate's contract.
    let array = unsafe { adopt(name, pointer, length, stream) }?;
    Ok(if is_among(&addresses(pointer, length), written) { array.to_array(stream)? } else { array })
}

pub fn addresses<T>(pointer: *const T, length: usize) -> Range<usize> {
    pointer.addr()..pointer.addr().saturating_add(length.saturating_mul(size_of::<T>()))
}

pub fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}

/// Whether it overlaps any of the `others`.
pub fn is_among(range: &Range<usize>, others: &[Range<usize>]) -> bool {
    others.iter().any(|other| overlap(range, other))
}

/// Memory on a device.
#[cfg_attr(false, export)]
pub struct Buffer(Array<u8>);

/// Allocates zeroed memory on the handle's device, in stream order. `pointer` receives its address.
#[cfg_attr(false, export)]
pub unsafe fn create_buffer(
    handle: &Handle,
    buffer: *mut *mut Buffer,
    bytes: usize,
    pointer: *mut *mut c_void,
) -> Result {
    checked("buffer", buffer)?;
    let mut array = Array::<u8>::zeros(bytes.max(1), &handle.stream)?;
    // SAFETY: the crate's contract.
    unsafe {
        store("pointer", pointer, array.as_raw_mut(&handle.stream)?.cast())?;
        hand_over("buffer", buffer, Buffer(array))
    }
}

/// Frees the memory once the work on the handle's stream is done.
#[cfg_attr(false, export)]
pub unsafe fn destroy_buffer(handle: &Handle, buffer: *mut Buffer) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        if let Some(Buffer(array)) = buffer.as_ref() {
            array.as_raw(&handle.stream)?;
        }
        destroy(buffer)
    }
}

/// Copies from the host to the handle's device, in stream order. `source` may be reused at once.
#[cfg_attr(false, export)]
pub unsafe fn upload(handle: &Handle, target: *mut c_void, source: *const c_void, bytes: usize) -> Result {
    // SAFETY: the crate's contract.
    unsafe { transfer((target, &handle.stream), (source, &Device::cpu().stream()?), bytes, handle) }
}

/// Copies from the handle's device to the host, and waits.
#[cfg_attr(false, export)]
pub unsafe fn download(handle: &Handle, target: *mut c_void, source: *const c_void, bytes: usize) -> Result {
    // SAFETY: the crate's contract.
    unsafe { transfer((target, &Device::cpu().stream()?), (source, &handle.stream), bytes, handle) }
}

unsafe fn transfer(
    (target, there): (*mut c_void, &Stream),
    (source, here): (*const c_void, &Stream),
    bytes: usize,
    handle: &Handle,
) -> Result {
    // SAFETY: the crate's contract.
    let (mut to, from) = unsafe {
        let written = [addresses(target.cast::<u8>(), bytes)];
        (
            adopt::<u8>("target", target.cast(), bytes, there)?,
            adopt_apart("source", source.cast(), bytes, &written, here)?,
        )
    };
    Ok(to.copy_from(&from, &handle.stream)?)
}
