//! Sums and extremes.

use super::Reducer;
use crate::device;
use crate::lang::{Number, Ordered};

/// Defines a reducer whose accumulator and result are the values' own type.
macro_rules! plain_reducer {
    ($(#[$documentation:meta])* $name:ident for $bound:ident, adds: $adds:literal, $identity:ident, |$left:ident, $right:ident| $($join:tt)*) => {
        $(#[$documentation])*
        #[device]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        #[device]
        impl<T: $bound> Reducer<T> for $name {
            type Accumulator = T;
            type Output = T;
            const ADDS: bool = $adds;

            #[inline(always)]
            fn identity() -> T {
                T::$identity
            }

            #[inline(always)]
            fn lift(value: T, _position: usize) -> T {
                value
            }

            #[inline(always)]
            fn join($left: T, $right: T) -> T {
                $($join)*
            }

            #[inline(always)]
            fn finish(total: T) -> T {
                total
            }
        }
    };
}

plain_reducer! {
    /// Adds the values. With none, it gives zero.
    Sum for Number, adds: true, ZERO, |left, right| left + right
}

plain_reducer! {
    /// The least value, or NaN if there is one. With none, it gives infinity or the greatest integer.
    Min for Ordered, adds: false, HIGHEST, |left, right| if (left < right) | left.is_nan() { left } else { right }
}

plain_reducer! {
    /// The greatest value, or NaN if there is one. With none, it gives minus infinity or the least integer.
    Max for Ordered, adds: false, LOWEST, |left, right| if (right < left) | left.is_nan() { left } else { right }
}
