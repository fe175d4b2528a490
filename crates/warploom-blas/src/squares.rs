//! Sums of squares that keep the whole range of their terms.

use warploom::prelude::*;

/// A sum of squares that neither overflows nor underflows.
#[device]
pub trait Squares: Element {
    fn of(value: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn root(self) -> f64;
}

/// It has the range for the squares of all narrower types.
#[device]
impl Squares for f64 {
    #[inline(always)]
    fn of(value: f64) -> f64 {
        value * value
    }

    #[inline(always)]
    fn plus(self, other: f64) -> f64 {
        self + other
    }

    #[inline(always)]
    fn root(self) -> f64 {
        self.sqrt()
    }
}

const fn two_to_the(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

const SMALL: f64 = two_to_the(-511);
const SMALL_SCALE: f64 = two_to_the(537);
const LARGE: f64 = two_to_the(486);
const LARGE_SCALE: f64 = two_to_the(-538);

/// Blue's three sums: small and large magnitudes are scaled before they are squared. A NaN counts as medium.
#[device]
#[derive(Clone, Copy)]
pub struct ScaledSquares {
    small: f64,
    medium: f64,
    large: f64,
}

#[device]
impl Squares for ScaledSquares {
    #[inline(always)]
    fn of(value: f64) -> Self {
        let (is_small, is_large) = (value.abs() < SMALL, value.abs() > LARGE);
        let unless_large = if is_small { SMALL_SCALE } else { 1.0 };
        let scaled = value * if is_large { LARGE_SCALE } else { unless_large };
        let square = scaled * scaled;
        Self {
            small: if is_small { square } else { 0.0 },
            medium: if is_small | is_large { 0.0 } else { square },
            large: if is_large { square } else { 0.0 },
        }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { small: self.small + other.small, medium: self.medium + other.medium, large: self.large + other.large }
    }

    #[inline(always)]
    fn root(self) -> f64 {
        if self.large > 0.0 {
            (self.large + self.medium * LARGE_SCALE * LARGE_SCALE).sqrt() / LARGE_SCALE
        } else if self.small > 0.0 && self.medium < 1.0 / LARGE {
            // Here the medium sum can take the small one's scale without overflowing.
            (self.small + self.medium * SMALL_SCALE * SMALL_SCALE).sqrt() / SMALL_SCALE
        } else {
            self.medium.sqrt()
        }
    }
}
