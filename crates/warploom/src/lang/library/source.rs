//! Where iterators start: ranges, slices and arrays.

use std::marker::PhantomData;
use std::ops::Range;

use super::iterate::{IntoIterate, Iterate, IterateBack};
use crate::device;
use crate::lang::{Integer, Ordered};

#[device]
impl<T: Integer> Iterate for Range<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += T::ONE;
        Some(self.start - T::ONE)
    }

    #[inline(always)]
    fn advance(&mut self, count: usize) {
        if self.start < self.end {
            self.start = self.start.wrapping_add(T::from_usize(count.min(self.end.abs_diff(self.start).to_usize())));
        }
    }
}

#[device]
impl<T: Integer> IterateBack for Range<T> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= T::ONE;
        Some(self.end)
    }
}

/// What the CPU counts with in `for i in start..end`, since a `Range` of a generic integer is no `Iterator`.
pub struct Counting<T>(T, T);

#[inline(always)]
pub fn counting<T: Integer>(range: Range<T>) -> Counting<T> {
    Counting(range.start, range.end)
}

impl<T: Integer> Iterator for Counting<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let item = self.0;
        if item >= self.1 {
            return None;
        }
        self.0 = item + T::ONE;
        Some(item)
    }
}

/// The number that is as far from the end of `start..end` as `counter` is from its start.
#[device]
#[inline(always)]
pub fn mirrored<T: Integer>(counter: T, start: T, end: T) -> T {
    (end - T::ONE).wrapping_sub(counter.wrapping_sub(start))
}

/// `start..=end`.
#[device]
#[derive(Clone, Copy)]
pub struct Through<T> {
    pub(super) start: T,
    pub(super) end: T,
    finished: bool,
}

#[device]
#[inline(always)]
pub fn through<T: Ordered>(start: T, end: T) -> Through<T> {
    Through { start, end, finished: start > end }
}

#[device]
impl<T: Integer> Iterate for Through<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let item = (!self.finished).then_some(self.start)?;
        (self.finished, self.start) = (item == self.end, item.wrapping_add(T::ONE));
        Some(item)
    }
}

#[device]
impl<T: Integer> IterateBack for Through<T> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        let item = (!self.finished).then_some(self.end)?;
        (self.finished, self.end) = (item == self.start, item.wrapping_sub(T::ONE));
        Some(item)
    }
}

#[device]
impl<T: Ordered> Through<T> {
    #[inline(always)]
    pub fn contains(&self, value: &T) -> bool {
        !self.finished & (self.start <= *value) & (*value <= self.end)
    }
}

#[device(extend = RangeMethods)]
impl<T: Ordered> Range<T> {
    #[inline(always)]
    fn contains(&self, value: &T) -> bool {
        (self.start <= *value) & (*value < self.end)
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }

    #[inline(always)]
    fn len(&self) -> usize
    where
        T: Integer,
    {
        self.end.max(self.start).abs_diff(self.start).to_usize()
    }
}

/// The elements of a slice.
#[device]
pub struct Elements<'a, T> {
    pub(super) slice: &'a [T],
    pub(super) left: Range<usize>,
}

/// The elements of a mutable slice.
#[device]
pub struct ElementsMut<'a, T> {
    pub(super) data: *mut T,
    pub(super) left: Range<usize>,
    pub(super) borrow: PhantomData<&'a mut T>,
}

/// Runs of a slice that have one length, and start `step` apart.
#[device]
pub struct Runs<'a, T> {
    pub(super) slice: &'a [T],
    pub(super) length: usize,
    pub(super) step: usize,
    pub(super) left: Range<usize>,
}

/// The elements of an array, by value.
#[device]
pub struct Values<T, const N: usize> {
    array: [T; N],
    left: Range<usize>,
}

/// An iterator that turns each position in its field `left` into an item.
macro_rules! by_position {
    ($([$($generics:tt)*] $ty:ty => $item:ty: |$this:ident, $position:ident| $reach:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Iterate for $ty {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                let ($position, $this) = (self.left.next()?, self);
                // SAFETY: `left` lies within the elements, and gives each position once.
                Some(unsafe { $reach })
            }

            #[inline(always)]
            fn advance(&mut self, count: usize) {
                self.left.advance(count);
            }
        }

        #[device]
        impl<$($generics)*> IterateBack for $ty {
            #[inline(always)]
            fn next_back(&mut self) -> Option<$item> {
                let ($position, $this) = (self.left.next_back()?, self);
                // SAFETY: as in `next`.
                Some(unsafe { $reach })
            }
        }
    )*};
}

by_position! {
    ['a, T] Elements<'a, T> => &'a T: |this, position| this.slice.get_unchecked(position);
    ['a, T] ElementsMut<'a, T> => &'a mut T: |this, position| &mut *this.data.add(position);
    ['a, T] Runs<'a, T> => &'a [T]: |this, position|
        std::slice::from_raw_parts(this.slice.as_ptr().add(position * this.step), this.length);
    [T: Copy, const N: usize] Values<T, N> => T: |this, position| *this.array.get_unchecked(position);
}

macro_rules! into_iterate {
    ($([$($generics:tt)*] $ty:ty => $iterator:ty: |$this:ident| $start:expr;)*) => {$(
        #[device]
        impl<$($generics)*> IntoIterate for $ty {
            type Iterator = $iterator;

            #[inline(always)]
            fn into_iter(self) -> $iterator {
                let $this = self;
                $start
            }
        }
    )*};
}

into_iterate! {
    [I: Iterate] I => I: |iterator| iterator;
    ['a, T] &'a [T] => Elements<'a, T>: |slice| slice.iter();
    ['a, T] &'a mut [T] => ElementsMut<'a, T>: |slice| slice.iter_mut();
    ['a, T, const N: usize] &'a [T; N] => Elements<'a, T>: |array| array.iter();
    ['a, T, const N: usize] &'a mut [T; N] => ElementsMut<'a, T>: |array| array.iter_mut();
    [T: Copy, const N: usize] [T; N] => Values<T, N>: |array| Values { array, left: 0..N };
}
