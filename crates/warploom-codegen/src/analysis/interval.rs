//! Ranges of integers, and what each operator makes of them before its result wraps.

use crate::{Binary, Scalar};

/// The integers from `low` to `high`, both included. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Option<Self> {
        (low <= high).then_some(Self { low, high })
    }

    pub fn only(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// Every value of a type.
    pub fn all(scalar: Scalar) -> Self {
        let (low, high) = scalar.limits();
        Self { low, high }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn shifted(self, by: i128) -> Self {
        Self { low: self.low + by, high: self.high + by }
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// For a function that is monotonic in each argument.
    fn corners(self, other: Self, function: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let edge = |left| Some(Self::only(function(left, other.low)?).hull(Self::only(function(left, other.high)?)));
        Some(edge(self.low)?.hull(edge(self.high)?))
    }

    /// Bounds an arithmetic operator on values of `scalar`, unless there is nothing to say.
    pub fn apply(self, operator: Binary, scalar: Scalar, right: Self) -> Option<Self> {
        let exact = self.single().zip(right.single());
        let power = || right.single().map(|count| Self::only(1 << (count as u32 & (scalar.bits() - 1))));
        match operator {
            Binary::Add => self.corners(right, i128::checked_add),
            Binary::Sub => self.corners(right, i128::checked_sub),
            Binary::Mul => self.corners(right, i128::checked_mul),
            Binary::Shl => self.corners(power()?, i128::checked_mul),
            Binary::Shr => self.corners(power()?, i128::checked_div_euclid),
            Binary::Div if right.low > 0 || right.high < 0 => self.corners(right, i128::checked_div),
            Binary::Rem if exact.is_some() => self.low.checked_rem(right.low).map(Self::only),
            Binary::Rem if self.low >= 0 && self.high < right.low => Some(self),
            Binary::Rem => {
                let most = right.low.abs().max(right.high.abs()) - 1;
                Self::new(self.low.min(0).max(-most), self.high.max(0).min(most))
            }
            Binary::BitAnd if exact.is_some() => Some(Self::only(self.low & right.low)),
            Binary::BitOr if exact.is_some() => Some(Self::only(self.low | right.low)),
            Binary::BitXor if exact.is_some() => Some(Self::only(self.low ^ right.low)),
            Binary::BitAnd => {
                Self::new(0, [self, right].iter().filter(|side| side.low >= 0).map(|side| side.high).min()?)
            }
            Binary::BitOr | Binary::BitXor if self.low >= 0 && right.low >= 0 => {
                Self::new(0, (self.high.max(right.high) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            _ => None,
        }
    }

    /// What is left of two intervals where a comparison of them holds, if it can.
    pub fn assume(self, comparison: Binary, right: Self) -> Option<(Self, Self)> {
        let gap = i128::from(comparison == Binary::Lt);
        let without = |this: Self, other: Self| {
            let is_other = |end| i128::from(other.single() == Some(end));
            Self::new(this.low + is_other(this.low), this.high - is_other(this.high))
        };
        match comparison {
            Binary::Lt | Binary::Le => Self::new(self.low, self.high.min(right.high - gap))
                .zip(Self::new(right.low.max(self.low + gap), right.high)),
            Binary::Gt => right.assume(Binary::Lt, self).map(|(right, left)| (left, right)),
            Binary::Ge => right.assume(Binary::Le, self).map(|(right, left)| (left, right)),
            Binary::Eq => self.meet(right).map(|both| (both, both)),
            _ => without(self, right).zip(without(right, self)),
        }
    }
}

/// The comparison that holds where this one does not.
pub(super) fn opposite(comparison: Binary) -> Binary {
    match comparison {
        Binary::Eq => Binary::Ne,
        Binary::Ne => Binary::Eq,
        Binary::Lt => Binary::Ge,
        Binary::Le => Binary::Gt,
        Binary::Gt => Binary::Le,
        _ => Binary::Lt,
    }
}
