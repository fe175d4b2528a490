//! The least and the greatest value, with where it is.

use bytemuck::Zeroable;

use super::Reducer;
use crate::device;
use crate::lang::Ordered;

/// What [`MinAt`] and [`MaxAt`] find.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extreme<T> {
    /// The value; with no points, the identity of [`Min`](crate::Min) or [`Max`](crate::Max).
    pub value: T,
    /// How many points come before it in the launch's range, in row-major order; with no points, `usize::MAX`.
    pub position: usize,
}

// SAFETY: both fields are.
unsafe impl<T: Zeroable> Zeroable for Extreme<T> {}

impl<T> Extreme<T> {
    /// Its index in a launch over a whole array of this shape; none if there were no points.
    ///
    /// For a launch with lower bounds, give the extents of its ranges, and add the bounds to the result.
    pub fn index<const N: usize>(&self, shape: [usize; N]) -> Option<[usize; N]> {
        let (mut index, mut rest) = ([0; N], self.position);
        for axis in (0..N).rev() {
            index[axis] = rest.checked_rem(shape[axis])?;
            rest /= shape[axis];
        }
        (rest == 0).then_some(index)
    }
}

macro_rules! extreme_reducer {
    ($(#[$documentation:meta])* $name:ident, $identity:ident, $beats:tt) => {
        $(#[$documentation])*
        #[device]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        #[device]
        impl<T: Ordered> Reducer<T> for $name {
            type Accumulator = Extreme<T>;
            type Output = Extreme<T>;
            const READS_POSITION: bool = true;

            #[inline(always)]
            fn identity() -> Extreme<T> {
                Extreme { value: T::$identity, position: usize::MAX }
            }

            #[inline(always)]
            fn lift(value: T, position: usize) -> Extreme<T> {
                Extreme { value, position }
            }

            #[inline(always)]
            fn join(left: Extreme<T>, right: Extreme<T>) -> Extreme<T> {
                let (left_nan, right_nan) = (left.value.is_nan(), right.value.is_nan());
                let tied = (left.value == right.value) | (left_nan & right_nan);
                let better = (left.value $beats right.value) | left_nan;
                let keeps = if tied { left.position < right.position } else { better };
                if keeps { left } else { right }
            }

            #[inline(always)]
            fn finish(total: Extreme<T>) -> Extreme<T> {
                total
            }
        }
    };
}

extreme_reducer! {
    /// The first of the least values, or else the first NaN if there is one, as an [`Extreme`].
    MinAt, HIGHEST, <
}

extreme_reducer! {
    /// The first of the greatest values, or else the first NaN if there is one, as an [`Extreme`].
    MaxAt, LOWEST, >
}
