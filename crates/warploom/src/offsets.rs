//! Offsets that are known to rise, and so divide a flat array into rows that never overlap.

#![allow(refining_impl_trait, reason = "rustc takes two spellings of one lifetime for different bounds")]

use std::ops::Range;

use crate::error::refuse;
use crate::lang::{Integer, out_of_bounds};
use crate::{Arg, Argument, Array, ArrayView, Binding, Device, Min, Result, Stream, device, kernel};

mod sealed {
    pub trait Sealed {}
}

/// An integer of 32 or 64 bits.
pub trait OffsetInteger: Integer + sealed::Sealed {}

impl<I: Integer + sealed::Sealed> OffsetInteger for I {}
impl sealed::Sealed for u32 {}
impl sealed::Sealed for i32 {}
impl sealed::Sealed for u64 {}
impl sealed::Sealed for i64 {}
impl sealed::Sealed for usize {}
impl sealed::Sealed for isize {}

/// Where each row starts in a flat array, and where the last ends. They start at their base and never fall.
///
/// They cannot be changed, so a kernel may [own a row](Self::cut) that they cut. It reads them as [`Spans`].
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn normalise(row: &mut [f64]) {
///     let mut sum = 0.0;
///     for value in row.iter() {
///         sum += *value;
///     }
///     for value in row.iter_mut() {
///         *value /= sum;
///     }
/// }
///
/// let stream = Device::best()?.stream()?;
/// let offsets = Offsets::from_slice(&[0u32, 2, 2, 3], 0, &stream)?;
/// let mut values = Array::from_slice(&[1.0, 3.0, 5.0], &stream)?;
/// normalise(offsets.cut(&mut values)).run(&stream)?;
/// assert_eq!(values.to_vec(&stream)?, [0.25, 0.75, 1.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Debug)]
pub struct Offsets<I: OffsetInteger> {
    /// Contiguous, and not empty.
    array: Array<I>,
    base: usize,
    total: usize,
}

/// The position of an offset that is below the one before it.
#[kernel]
fn find_fall<I: OffsetInteger>(#[index] row: usize, start: &I, end: &I) -> usize {
    if *end < *start { row + 1 } else { usize::MAX }
}

impl<I: OffsetInteger> Offsets<I> {
    /// Checks, on the device, one more offset than there are rows. `base` is 0 or 1. It waits for the stream.
    pub fn new(array: Array<I>, base: usize, stream: &Stream) -> Result<Self> {
        if base > 1 {
            refuse!("an index base is 0 or 1, not {base}");
        }
        let Some(rows) = array.len().checked_sub(1) else {
            refuse!("there are no offsets; even no rows have one, which is {base}");
        };
        let stream = &stream.without_policy();
        let array = if array.is_contiguous() { array.detached(stream) } else { array.to_array(stream) }?;
        let fall = find_fall(array.slice(..rows)?, array.slice(1..)?).reduce(Min, stream)?;
        let ends = array.view().stepped(0, rows.max(1) as isize)?.to_vec(stream)?;
        let fall = fall.get()?;
        if ends[0] != I::from_usize(base) {
            refuse!("the first offset is {}, but with an index base of {base} it must be {base}", ends[0]);
        } else if fall != usize::MAX {
            let pair = array.slice(fall - 1..=fall)?.to_vec(stream)?;
            refuse!("offsets must not fall, but offset {fall} is {} and the one before it is {}", pair[1], pair[0]);
        }
        Ok(Self { array, base, total: ends[ends.len() - 1].to_usize() - base })
    }

    /// Copies offsets to the stream's device, and checks them as [`new`](Self::new) does.
    pub fn from_slice(offsets: &[I], base: usize, stream: &Stream) -> Result<Self> {
        Self::new(Array::from_slice(offsets, stream)?, base, stream)
    }

    /// Takes offsets without a launch or a wait.
    ///
    /// # Safety
    ///
    /// The array is contiguous. Once the work queued on it is done, it starts at `base`, never falls and ends at
    /// `base + total` or before; and no [`Recording`](crate::Recording) changes that.
    pub unsafe fn new_unchecked(array: Array<I>, base: usize, total: usize) -> Self {
        debug_assert!(array.is_contiguous() && !array.is_empty());
        Self { array, base, total }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.array.len() - 1
    }

    /// The number of entries in all rows.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The first offset: 0 or 1.
    pub fn base(&self) -> usize {
        self.base
    }

    /// Where they are.
    pub fn device(&self) -> &Device {
        self.array.device()
    }

    /// The offsets as they are stored, with their base.
    pub fn view(&self) -> ArrayView<'_, I> {
        self.array.view()
    }

    /// Gives the array back.
    pub fn into_array(self, stream: &Stream) -> Result<Array<I>> {
        self.array.detached(stream)
    }

    pub(crate) fn array(&self) -> &Array<I> {
        &self.array
    }
}

mod spans {
    use super::{Argument, OffsetInteger, device};

    /// [`Offsets`](super::Offsets) as a kernel reads them: counted from zero, whatever their base.
    #[derive(Argument)]
    #[device]
    #[derive(Clone, Copy)]
    pub struct Spans<'a, I: OffsetInteger> {
        pub(super) offsets: &'a [I],
        pub(super) base: usize,
    }
}

pub use spans::Spans;

#[device]
impl<I: OffsetInteger> Spans<'_, I> {
    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of entries in all rows.
    #[inline(always)]
    pub fn total(&self) -> usize {
        // SAFETY: there is one offset more than there are rows.
        unsafe { self.start_unchecked(self.rows()) }
    }

    /// The number of entries before a row, which may be the one past the last.
    #[inline(always)]
    #[track_caller]
    pub fn start(&self, row: usize) -> usize {
        self.offsets[row].to_usize() - self.base
    }

    /// The positions of a row's entries.
    #[inline(always)]
    #[track_caller]
    pub fn range(&self, row: usize) -> Range<usize> {
        if row >= self.rows() {
            out_of_bounds([row], [self.rows()]);
        }
        // SAFETY: there is an offset after each row's.
        unsafe { self.start_unchecked(row)..self.start_unchecked(row + 1) }
    }

    /// As [`start`](Self::start), without a bounds check.
    ///
    /// # Safety
    ///
    /// `row` is at most the number of rows.
    #[inline(always)]
    pub unsafe fn start_unchecked(&self, row: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { (*self.offsets.get_unchecked(row)).to_usize() - self.base }
    }
}

impl<I: OffsetInteger> Arg<fn(Spans<I>)> for &Offsets<I> {
    #[inline]
    fn binding(self) -> impl Binding<fn(Spans<I>)> {
        Arg::<fn(Spans<I>)>::binding(spans::SpansArgs { offsets: &self.array, base: self.base })
    }
}
