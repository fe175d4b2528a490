//! The types that a kernel's `#[index]` can have.

use super::Point;

/// An integer, or an array of up to six, or a [`Team`](crate::Team) with one of those, that says where a call is.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an `#[index]`; use an integer, an array of integers or a `Team`"
)]
pub trait LaunchIndex: sealed::FromPoint {}

pub(crate) mod sealed {
    pub trait FromPoint: 'static {
        /// Zero if the kernel has no index.
        const RANK: usize;
        /// The least and greatest coordinates that it holds.
        const LIMITS: (i128, i128);
        /// Whether a whole team runs each call.
        const TEAM: bool = false;

        fn from_point(point: &super::Point) -> Self;
    }
}

impl LaunchIndex for () {}

impl sealed::FromPoint for () {
    const RANK: usize = 0;
    const LIMITS: (i128, i128) = (i128::MIN, i128::MAX);

    #[inline(always)]
    fn from_point(_: &Point) {}
}

macro_rules! indices {
    ($($integer:ty),*) => {$(
        impl LaunchIndex for $integer {}
        impl<const N: usize> LaunchIndex for [$integer; N] {}

        impl sealed::FromPoint for $integer {
            const RANK: usize = 1;
            const LIMITS: (i128, i128) = (Self::MIN as i128, Self::MAX as i128);

            #[inline(always)]
            fn from_point(point: &Point) -> Self {
                point[0] as Self
            }
        }

        impl<const N: usize> sealed::FromPoint for [$integer; N] {
            const RANK: usize = if N >= 1 && N <= crate::MAX_RANK { N } else { panic!("an index has 1 to 6 axes") };
            const LIMITS: (i128, i128) = <$integer>::LIMITS;

            #[inline(always)]
            fn from_point(point: &Point) -> Self {
                let (mut index, mut axis) = ([0; N], 0);
                while axis < N {
                    index[axis] = point[axis] as $integer;
                    axis += 1;
                }
                index
            }
        }
    )*};
}

indices!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
