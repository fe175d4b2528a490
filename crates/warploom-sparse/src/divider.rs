//! Division by a number that is known only at run time, as a multiplication and a shift.

use warploom::prelude::*;

/// The dividends that a [`Divider`] takes are below this.
pub(crate) const NARROW: usize = 1 << 31;

/// Divides by a block's side about as fast as by a constant, without a compilation for each side.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Divider {
    pub divisor: u32,
    multiplier: u32,
    shift: u32,
}

impl Divider {
    /// `divisor` is positive and below [`NARROW`].
    pub fn new(divisor: usize) -> Self {
        let shift = divisor.next_power_of_two().ilog2();
        let multiplier = (1_u64 << (31 + shift)).div_ceil(divisor as u64) as u32;
        Self { divisor: divisor as u32, multiplier, shift }
    }
}

#[device]
impl Divider {
    /// Exact if `dividend` is below [`NARROW`].
    #[inline(always)]
    pub fn quotient(&self, dividend: u32) -> u32 {
        (((dividend << 1) as u64 * self.multiplier as u64) >> 32) as u32 >> self.shift
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotients_are_exact_where_rounding_is_closest() {
        let largest = NARROW as u32 - 1;
        for divisor in (1..3000).chain([65_535, 65_537, (1 << 30) + 1, largest]) {
            let (divider, top) = (Divider::new(divisor as usize), largest / divisor * divisor);
            for dividend in [0, divisor - 1, divisor, top - 1, top, largest] {
                assert_eq!(divider.quotient(dividend), dividend / divisor, "{dividend} / {divisor}");
            }
        }
    }
}
