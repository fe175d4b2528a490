//! Reducers of truth values and of bits.

use super::{Reducer, plain_reducer};
use crate::device;
use crate::lang::Integer;

plain_reducer! {
    /// Whether every value is true, as it is when there are none.
    All [] bool, adds: false, [true], |left, right| left & right
}

plain_reducer! {
    /// Whether some value is true.
    Any [] bool, adds: false, [false], |left, right| left | right
}

plain_reducer! {
    /// The bits that are set in every value. With none, it gives all ones.
    BitAnd [T: Integer] T, adds: false, [!T::ZERO], |left, right| left & right
}

plain_reducer! {
    /// The bits that are set in some value.
    BitOr [T: Integer] T, adds: false, [T::ZERO], |left, right| left | right
}

plain_reducer! {
    /// The bits that are set in an odd number of values.
    BitXor [T: Integer] T, adds: false, [T::ZERO], |left, right| left ^ right
}

/// How many values are true.
#[device]
#[derive(Clone, Copy, Debug, Default)]
pub struct Count;

#[device]
impl Reducer<bool> for Count {
    type Accumulator = usize;
    type Output = usize;
    const ADDS: bool = true;

    #[inline(always)]
    fn identity() -> usize {
        0
    }

    #[inline(always)]
    fn lift(value: bool, _position: usize) -> usize {
        value as usize
    }

    #[inline(always)]
    fn join(left: usize, right: usize) -> usize {
        left + right
    }

    #[inline(always)]
    fn finish(total: usize) -> usize {
        total
    }
}
