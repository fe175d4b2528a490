//! The iterators that wrap other iterators.

use std::marker::PhantomData;

use super::iterate::{Iterate, IterateBack};
use crate::device;

#[device]
pub struct Rev<I> {
    pub(super) inner: I,
}

#[device]
impl<I: IterateBack> Iterate for Rev<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }
}

#[device]
pub struct Take<I> {
    pub(super) inner: I,
    pub(super) left: usize,
}

#[device]
impl<I: Iterate> Iterate for Take<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.left = self.left.checked_sub(1)?;
        self.inner.next()
    }
}

/// Skips ahead before each item but the first, so that it never evaluates one that the loop does not reach.
#[device]
pub struct StepBy<I> {
    pub(super) inner: I,
    pub(super) gap: usize,
    pub(super) started: bool,
}

#[device]
impl<I: Iterate> Iterate for StepBy<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.inner.advance(if self.started { self.gap } else { 0 });
        self.started = true;
        self.inner.next()
    }
}

#[device]
pub struct Zip<I, J> {
    pub(super) first: I,
    pub(super) second: J,
}

#[device]
impl<I: Iterate, J: Iterate> Iterate for Zip<I, J> {
    type Item = (I::Item, J::Item);

    #[inline(always)]
    fn next(&mut self) -> Option<(I::Item, J::Item)> {
        Some((self.first.next()?, self.second.next()?))
    }
}

#[device]
pub struct Map<I: Iterate, U, F: FnMut(I::Item) -> U> {
    pub(super) inner: I,
    pub(super) change: F,
    pub(super) result: PhantomData<U>,
}

#[device]
impl<I: Iterate, U, F: FnMut(I::Item) -> U> Iterate for Map<I, U, F> {
    type Item = U;

    #[inline(always)]
    fn next(&mut self) -> Option<U> {
        Some((self.change)(self.inner.next()?))
    }
}

#[device]
pub struct Filter<I: Iterate, F: FnMut(&I::Item) -> bool> {
    pub(super) inner: I,
    pub(super) keep: F,
}

#[device]
impl<I: Iterate, F: FnMut(&I::Item) -> bool> Iterate for Filter<I, F> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        loop {
            let item = self.inner.next()?;
            if (self.keep)(&item) {
                return Some(item);
            }
        }
    }
}
