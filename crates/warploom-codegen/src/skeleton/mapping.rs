//! How a launch's points are numbered and dealt to threads.

/// The part of a launch's plan that is compiled in.
///
/// Points are numbered along `order`. A thread takes `width` neighbours as one pack, and `items` packs at a time, one
/// block's width apart; the grid then strides on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// How many axes; at least one.
    pub rank: usize,
    /// The axes, fastest first.
    pub order: [u8; 6],
    /// Whether point numbers, coordinates and element offsets all fit 31 bits.
    pub narrow: bool,
    /// Points in a pack. More than one only at rank 1.
    pub width: usize,
    /// Packs that a thread loads before it computes any.
    pub items: usize,
    /// The largest block.
    pub max_threads: u32,
    /// Whether every block is that large.
    pub exact_threads: bool,
}

/// One axis as a kernel is given it, with the numbers that turn a division by its extent into a product and a shift.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axis {
    lower: i64,
    extent: u64,
    multiplier: u64,
    shift: u64,
}

impl Axis {
    /// An axis whose extent is not zero. Dividends are below 2^31 if `narrow`, and otherwise below 2^63.
    #[inline]
    pub fn new(lower: i64, extent: u64, narrow: bool) -> Self {
        let rounded = extent.next_power_of_two();
        let excess = u128::from(rounded - extent) << if narrow { 32 } else { 64 };
        let multiplier = if excess == 0 { 0 } else { (excess / u128::from(extent)) as u64 + 1 };
        Self { lower, extent, multiplier, shift: rounded.ilog2().into() }
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    #[test]
    fn a_product_and_a_shift_divide_exactly() {
        for (narrow, bits) in [(true, 32), (false, 64)] {
            let top = (1u64 << (bits - 1)) - 1;
            for extent in (1..300).chain([65_535, 70_001, top / 2, top / 2 + 2, top / 3]) {
                let axis = Axis::new(0, extent, narrow);
                for number in [0, 1, extent - 1, extent, top, top / extent * extent, top / extent * extent - 1] {
                    let high = ((u128::from(number) * u128::from(axis.multiplier)) >> bits) as u64;
                    assert_eq!((high + number) >> axis.shift, number / extent, "{number} / {extent}");
                }
            }
        }
    }
}
