//! The ways of writing a shape, and a range of each axis.

use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// A shape or an index: `[rows, columns]`, or for rank 1 a plain number.
pub trait Shape<const N: usize> {
    /// One number an axis.
    fn extents(self) -> [usize; N];
}

impl Shape<1> for usize {
    fn extents(self) -> [usize; 1] {
        [self]
    }
}

impl<const N: usize> Shape<N> for [usize; N] {
    fn extents(self) -> [usize; N] {
        self
    }
}

/// A range of each axis: `[1..4, 0..2]`, a tuple of unlike ranges such as `(.., 1..)`, or for rank 1 a plain range.
pub trait Ranges<const N: usize> {
    /// The ranges, with open ends closed by `shape`.
    fn within(self, shape: [usize; N]) -> [Range<usize>; N];
}

fn close(range: &impl RangeBounds<usize>, extent: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    match range.end_bound() {
        Bound::Included(&last) => start..last.saturating_add(1),
        Bound::Excluded(&end) => start..end,
        Bound::Unbounded => start..extent,
    }
}

impl<R: RangeBounds<usize>, const N: usize> Ranges<N> for [R; N] {
    fn within(self, shape: [usize; N]) -> [Range<usize>; N] {
        std::array::from_fn(|axis| close(&self[axis], shape[axis]))
    }
}

macro_rules! single_ranges {
    ($($range:ty),*) => {$(
        impl Ranges<1> for $range {
            fn within(self, shape: [usize; 1]) -> [Range<usize>; 1] {
                [self].within(shape)
            }
        }
    )*};
}

single_ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

macro_rules! tuple_ranges {
    ($rank:literal: $($range:ident $axis:tt),*) => {
        impl<$($range: RangeBounds<usize>),*> Ranges<$rank> for ($($range,)*) {
            fn within(self, shape: [usize; $rank]) -> [Range<usize>; $rank] {
                [$(close(&self.$axis, shape[$axis])),*]
            }
        }
    };
}

tuple_ranges!(2: A 0, B 1);
tuple_ranges!(3: A 0, B 1, C 2);
tuple_ranges!(4: A 0, B 1, C 2, D 3);
tuple_ranges!(5: A 0, B 1, C 2, D 3, E 4);
tuple_ranges!(6: A 0, B 1, C 2, D 3, E 4, F 5);
