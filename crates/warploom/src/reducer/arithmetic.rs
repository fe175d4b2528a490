//! Sums, products and extremes.

use super::{Reducer, plain_reducer};
use crate::device;
use crate::lang::{Number, Ordered};

plain_reducer! {
    /// Adds the values. With none, it gives zero.
    Sum [T: Number] T, adds: true, [T::ZERO], |left, right| left + right
}

plain_reducer! {
    /// Multiplies the values. With none, it gives one.
    Product [T: Number] T, adds: false, [T::ONE], |left, right| left * right
}

plain_reducer! {
    /// The least value, or NaN if there is one. With none, it gives infinity or the greatest integer.
    Min [T: Ordered] T, adds: false, [T::HIGHEST], |left, right| if (left < right) | left.is_nan() { left } else { right }
}

plain_reducer! {
    /// The greatest value, or NaN if there is one. With none, it gives minus infinity or the least integer.
    Max [T: Ordered] T, adds: false, [T::LOWEST], |left, right| if (right < left) | left.is_nan() { left } else { right }
}
