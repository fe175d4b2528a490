//! Iterators for device code. The standard ones hide their fields, so these stand in for them on every device.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;

use super::adapter::{Filter, Map, Rev, StepBy, Take, Zip};
use super::option::Refers;
use crate::device;
use crate::lang::Number;

/// What `for` loops over in device code. Its methods do what `Iterator`'s do.
#[device]
pub trait Iterate: Sized {
    type Item;

    fn next(&mut self) -> Option<Self::Item>;

    /// Skips `count` items.
    fn advance(&mut self, count: usize) {
        for _ in 0..count {
            if self.next().is_none() {
                break;
            }
        }
    }

    fn skip(mut self, count: usize) -> Self {
        self.advance(count);
        self
    }

    fn take(self, count: usize) -> Take<Self> {
        Take { inner: self, left: count }
    }

    #[track_caller]
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "the step is zero");
        StepBy { inner: self, gap: step - 1, started: false }
    }

    fn rev(self) -> Rev<Self>
    where
        Self: IterateBack,
    {
        Rev { inner: self }
    }

    fn enumerate(self) -> Zip<Range<usize>, Self> {
        Zip { first: 0..usize::MAX, second: self }
    }

    fn zip<J: IntoIterate>(self, other: J) -> Zip<Self, J::Iterator> {
        Zip { first: self, second: other.into_iter() }
    }

    fn map<U, F: FnMut(Self::Item) -> U>(self, change: F) -> Map<Self, U, F> {
        Map { inner: self, change, result: PhantomData }
    }

    fn filter<F: FnMut(&Self::Item) -> bool>(self, keep: F) -> Filter<Self, F> {
        Filter { inner: self, keep }
    }

    fn copied<U: Copy>(self) -> Map<Self, U, impl FnMut(Self::Item) -> U>
    where
        Self::Item: Refers<U>,
    {
        self.map(|item| item.referent())
    }

    fn cloned<U: Copy>(self) -> Map<Self, U, impl FnMut(Self::Item) -> U>
    where
        Self::Item: Refers<U>,
    {
        self.map(|item| item.referent())
    }

    #[inline(always)]
    fn fold<A, F: FnMut(A, Self::Item) -> A>(self, mut total: A, mut add: F) -> A {
        for item in self {
            total = add(total, item);
        }
        total
    }

    #[inline(always)]
    fn sum<S: Number>(self) -> S
    where
        Self::Item: Term<S>,
    {
        self.fold(S::ZERO, |total, item| total + item.term())
    }

    fn product<S: Number>(self) -> S
    where
        Self::Item: Term<S>,
    {
        self.fold(S::ONE, |total, item| total * item.term())
    }

    fn reduce(mut self, join: impl FnMut(Self::Item, Self::Item) -> Self::Item) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, join))
    }

    fn min_by(self, mut compare: impl FnMut(&Self::Item, &Self::Item) -> Ordering) -> Option<Self::Item> {
        self.reduce(|least, item| if compare(&least, &item) == Ordering::Greater { item } else { least })
    }

    fn max_by(self, mut compare: impl FnMut(&Self::Item, &Self::Item) -> Ordering) -> Option<Self::Item> {
        self.reduce(|most, item| if compare(&most, &item) == Ordering::Greater { most } else { item })
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord + PartialOrd,
    {
        self.min_by(|first, second| first.partial_cmp(second).unwrap_or(Ordering::Equal))
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord + PartialOrd,
    {
        self.max_by(|first, second| first.partial_cmp(second).unwrap_or(Ordering::Equal))
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    fn for_each(self, mut visit: impl FnMut(Self::Item)) {
        self.fold((), |(), item| visit(item));
    }

    fn find(self, keep: impl FnMut(&Self::Item) -> bool) -> Option<Self::Item> {
        self.filter(keep).next()
    }

    fn position(self, test: impl FnMut(Self::Item) -> bool) -> Option<usize> {
        Some(self.map(test).enumerate().find(|(_, passes)| *passes)?.0)
    }

    fn any(self, test: impl FnMut(Self::Item) -> bool) -> bool {
        self.position(test).is_some()
    }

    fn all(self, mut test: impl FnMut(Self::Item) -> bool) -> bool {
        !self.any(|item| !test(item))
    }
}

/// An iterator that `rev` can turn round.
#[device]
pub trait IterateBack: Iterate {
    fn next_back(&mut self) -> Option<Self::Item>;
}

/// What `for` accepts in device code: an iterator, a slice or an array.
#[device]
#[diagnostic::on_unimplemented(message = "device code cannot loop over `{Self}`")]
pub trait IntoIterate: Sized {
    type Iterator: Iterate;

    fn into_iter(self) -> Self::Iterator;
}

/// A number, or a reference to one.
#[device]
pub trait Term<S>: Sized {
    fn term(self) -> S;
}

#[device]
impl<S: Number> Term<S> for S {
    fn term(self) -> S {
        self
    }
}

#[device]
impl<S: Number> Term<S> for &S {
    fn term(self) -> S {
        *self
    }
}
