//! The ways of writing the indices that a launch runs over.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use crate::MAX_RANK;

/// The indices of a launch: `a..b`, `a..=b` or a count `n` of any integer type, or an array of one of those.
///
/// An axis whose lower bound is above its upper bound is empty.
pub trait Bounds {
    #[doc(hidden)]
    fn extents(self) -> Extents;
}

/// A half-open range of each axis.
#[derive(Clone, Copy)]
pub struct Extents {
    pub(crate) rank: usize,
    pub(crate) lower: [isize; MAX_RANK],
    pub(crate) upper: [isize; MAX_RANK],
    /// Whether a bound did not fit an `isize`.
    pub(crate) overflows: bool,
}

impl Extents {
    #[inline]
    fn new<const N: usize>(axes: [(i128, i128); N]) -> Self {
        const { assert!(N <= MAX_RANK, "a launch has at most 6 axes") };
        let mut extents = Self { rank: N, lower: [0; MAX_RANK], upper: [1; MAX_RANK], overflows: false };
        for (axis, (lower, upper)) in axes.into_iter().enumerate() {
            extents.overflows |= isize::try_from(lower).is_err() || isize::try_from(upper).is_err();
            (extents.lower[axis], extents.upper[axis]) = (lower as isize, upper as isize);
        }
        extents
    }
}

impl fmt::Display for Extents {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries((0..self.rank).map(|axis| self.lower[axis]..self.upper[axis])).finish()
    }
}

macro_rules! bounds {
    ($($integer:ty),*) => {$(
        bounds!(@axis $integer, |count| (0, count as i128));
        bounds!(@axis Range<$integer>, |range| (range.start as i128, range.end as i128));
        bounds!(@axis RangeInclusive<$integer>, |range| (*range.start() as i128, *range.end() as i128 + 1));
    )*};
    (@axis $axis:ty, |$name:ident| $ends:expr) => {
        impl Bounds for $axis {
            #[inline]
            fn extents(self) -> Extents {
                [self].extents()
            }
        }

        impl<const N: usize> Bounds for [$axis; N] {
            #[inline]
            fn extents(self) -> Extents {
                Extents::new(self.map(|$name| $ends))
            }
        }
    };
}

bounds!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
