//! Slices and arrays: checked indexing, and their methods.

#![allow(clippy::missing_safety_doc)]

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive};

use super::source::{Elements, ElementsMut, Runs, Through};
use crate::device;
use crate::lang::hidden::At;
use crate::lang::{DeviceType, out_of_bounds};

#[device]
#[inline(always)]
#[track_caller]
fn position(index: usize, len: usize) -> usize {
    if index >= len {
        out_of_bounds([index], [len]);
    }
    index
}

#[device]
#[inline(always)]
#[track_caller]
fn span(start: usize, end: usize, len: usize) -> Range<usize> {
    assert!((start <= end) & (end <= len), "the range {start}..{end} does not fit its length, {len}");
    start..end
}

/// Indexing by `$index`, which `$check` turns into a position or range that fits.
macro_rules! indexing {
    ($($index:ty => $output:ty: |$at:pat_param, $len:ident| $check:expr, |$slice:ident, $fits:ident| $shared:expr, $mutable:expr;)*) => {$(
        impl<T> Index<At<$index>> for [T] {
            type Output = $output;

            #[inline(always)]
            #[track_caller]
            fn index(&self, At($at): At<$index>) -> &$output {
                let $len = self.len();
                &self[$check]
            }
        }

        impl<T> IndexMut<At<$index>> for [T] {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, At($at): At<$index>) -> &mut $output {
                let $len = self.len();
                &mut self[$check]
            }
        }

        #[device(foreign)]
        impl<T> Index<$index> for [T] {
            #[track_caller]
            fn index(&self, $at: $index) -> &$output {
                let ($slice, $len) = (self, self.len());
                let $fits = $check;
                // SAFETY: it was just checked.
                unsafe { $shared }
            }
        }

        #[device(foreign)]
        impl<T> IndexMut<$index> for [T] {
            #[track_caller]
            fn index_mut(&mut self, $at: $index) -> &mut $output {
                let $len = self.len();
                let ($slice, $fits) = (self, $check);
                // SAFETY: it was just checked.
                unsafe { $mutable }
            }
        }
    )*};
    ($($index:ty: |$at:pat_param, $len:ident| $start:expr, $end:expr;)*) => {
        indexing! {$(
            $index => [T]: |$at, $len| span($start, $end, $len),
                |slice, fits| std::slice::from_raw_parts(slice.as_ptr().add(fits.start), fits.end - fits.start),
                std::slice::from_raw_parts_mut(slice.as_mut_ptr().add(fits.start), fits.end - fits.start);
        )*}
    };
}

indexing! {
    usize => T: |index, len| position(index, len), |slice, fits| &*slice.as_ptr().add(fits), &mut *slice.as_mut_ptr().add(fits);
}

indexing! {
    Range<usize>: |range, len| range.start, range.end;
    RangeFrom<usize>: |range, len| range.start, len;
    RangeTo<usize>: |range, len| 0, range.end;
    RangeToInclusive<usize>: |range, len| 0, range.end.saturating_add(1);
    RangeFull: |_, len| 0, len;
    Through<usize>: |range, len| range.start, range.end.saturating_add(1);
}

// The standard traits are the device traits' supertraits, so the inclusive range needs them too.
impl<T: DeviceType> Index<Through<usize>> for [T] {
    type Output = [T];

    fn index(&self, range: Through<usize>) -> &[T] {
        &self[At(range)]
    }
}

impl<T: DeviceType> IndexMut<Through<usize>> for [T] {
    fn index_mut(&mut self, range: Through<usize>) -> &mut [T] {
        &mut self[At(range)]
    }
}

#[device(extend = SliceMethods)]
impl<T> [T] {
    #[device(builtin = Len)]
    #[inline(always)]
    fn len(&self) -> usize {
        self.len()
    }

    #[device(builtin = Data)]
    #[inline(always)]
    fn as_ptr(&self) -> *const T {
        self.as_ptr()
    }

    #[device(builtin = Data)]
    #[inline(always)]
    fn as_mut_ptr(&mut self) -> *mut T {
        self.as_mut_ptr()
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    unsafe fn get_unchecked(&self, index: usize) -> &T {
        // SAFETY: the caller vouches for the index.
        unsafe { &*self.as_ptr().add(index) }
    }

    #[inline(always)]
    unsafe fn get_unchecked_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: the caller vouches for the index.
        unsafe { &mut *self.as_mut_ptr().add(index) }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Option<&T> {
        // SAFETY: the index was just checked.
        if index < self.len() { Some(unsafe { self.get_unchecked(index) }) } else { None }
    }

    #[inline(always)]
    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        // SAFETY: the index was just checked.
        if index < self.len() { Some(unsafe { self.get_unchecked_mut(index) }) } else { None }
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }

    #[inline(always)]
    fn iter(&self) -> Elements<'_, T> {
        Elements { slice: self, left: 0..self.len() }
    }

    #[inline(always)]
    fn iter_mut(&mut self) -> ElementsMut<'_, T> {
        ElementsMut { left: 0..self.len(), data: self.as_mut_ptr(), borrow: PhantomData }
    }

    #[track_caller]
    fn windows(&self, length: usize) -> Runs<'_, T> {
        assert!(length != 0, "the length of a window is zero");
        Runs { slice: self, length, step: 1, left: 0..self.len().saturating_sub(length - 1) }
    }

    #[track_caller]
    fn chunks_exact(&self, length: usize) -> Runs<'_, T> {
        assert!(length != 0, "the length of a chunk is zero");
        Runs { slice: self, length, step: length, left: 0..self.len() / length }
    }

    fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|element| *element == *value)
    }

    fn reverse(&mut self)
    where
        T: Copy,
    {
        for front in 0..self.len() / 2 {
            let back = self.len() - 1 - front;
            self.swap(front, back);
        }
    }

    #[track_caller]
    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        (&self[..middle], &self[middle..])
    }

    #[track_caller]
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        let back = span(middle, self.len(), self.len());
        let data = self.as_mut_ptr();
        // SAFETY: both parts lie in the slice, and they do not meet.
        unsafe {
            (
                std::slice::from_raw_parts_mut(data, middle),
                std::slice::from_raw_parts_mut(data.add(middle), back.end - middle),
            )
        }
    }

    #[track_caller]
    fn swap(&mut self, first: usize, second: usize)
    where
        T: Copy,
    {
        (self[first], self[second]) = (self[second], self[first]);
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for element in self.iter_mut() {
            *element = value;
        }
    }

    #[track_caller]
    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(source.len() == self.len(), "cannot copy {} elements into {}", source.len(), self.len());
        for (element, value) in self.iter_mut().zip(source) {
            *element = *value;
        }
    }

    /// The first position that fails `before`, in a slice whose passing elements all come first.
    #[inline(always)]
    fn partition_point(&self, mut before: impl FnMut(&T) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low + (high - low) / 2;
            // SAFETY: `middle` is below `high`, which is at most the length.
            if before(unsafe { self.get_unchecked(middle) }) { low = middle + 1 } else { high = middle }
        }
        low
    }
}

#[device(extend = ArrayMethods)]
impl<T: Copy, const N: usize> [T; N] {
    #[inline(always)]
    fn map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        std::array::from_fn(|i| change(self[i]))
    }
}

#[device(foreign)]
impl<T: PartialEq, const N: usize> PartialEq for [T; N] {
    fn eq(&self, other: &Self) -> bool {
        self.iter().zip(other).all(|(first, second)| *first == *second)
    }
}
