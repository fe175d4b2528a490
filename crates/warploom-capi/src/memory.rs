//! Adopts the caller's memory, and finds where its parts overlap.

use std::ops::Range;

use warploom::prelude::*;

use crate::arguments::checked;
use crate::handle::Handle;
use crate::status::{Result, fail};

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
