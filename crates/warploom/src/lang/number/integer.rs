//! Integers: their methods, written once for all widths.

use std::hash::Hash;
use std::ops::{BitAnd, BitOr, BitXor, Not, Rem, Shl, Shr};

use super::{Number, Ordered};
use crate::device;

/// The bit-counting instructions, which devices have for 32 and 64 bits.
#[device]
trait Word: Sized {
    fn ones(self) -> u32;
    fn zeros_in_front(self) -> u32;
    fn reversed(self) -> Self;
}

macro_rules! words {
    ($($ty:ident)*) => {$(
        #[device]
        impl Word for $ty {
            #[device(intrinsic = "count_ones")]
            fn ones(self) -> u32 {
                self.count_ones()
            }

            #[device(intrinsic = "leading_zeros")]
            fn zeros_in_front(self) -> u32 {
                self.leading_zeros()
            }

            #[device(intrinsic = "reverse_bits")]
            fn reversed(self) -> Self {
                self.reverse_bits()
            }
        }
    )*};
}

words!(u32 u64);

/// An integer of at most 64 bits. Its methods do what the standard ones of the same names do in a release build.
#[device]
#[allow(missing_docs)]
pub trait Integer:
    Ordered
    + Ord
    + Hash
    + Rem<Output = Self>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The unsigned type of the same width.
    type Unsigned: Integer;
    const BITS: u32;
    const SIGNED: bool;

    /// `self as u64`.
    fn to_u64(self) -> u64;

    /// `value as Self`.
    fn from_u64(value: u64) -> Self;

    /// `self as usize`.
    #[inline(always)]
    fn to_usize(self) -> usize {
        self.to_u64() as usize
    }

    /// `value as Self`.
    #[inline(always)]
    fn from_usize(value: usize) -> Self {
        Self::from_u64(value as u64)
    }

    #[inline(always)]
    fn cast_unsigned(self) -> Self::Unsigned {
        Self::Unsigned::from_u64(self.to_u64())
    }

    #[device(builtin = Operator(crate::lang::hidden::Binary::Add))]
    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        Self::from_u64(self.to_u64().wrapping_add(other.to_u64()))
    }

    #[device(builtin = Operator(crate::lang::hidden::Binary::Sub))]
    #[inline(always)]
    fn wrapping_sub(self, other: Self) -> Self {
        Self::from_u64(self.to_u64().wrapping_sub(other.to_u64()))
    }

    #[device(builtin = Operator(crate::lang::hidden::Binary::Mul))]
    #[inline(always)]
    fn wrapping_mul(self, other: Self) -> Self {
        Self::from_u64(self.to_u64().wrapping_mul(other.to_u64()))
    }

    #[inline(always)]
    fn wrapping_add_signed(self, other: isize) -> Self {
        self.wrapping_add(Self::from_u64(other as u64))
    }

    #[inline(always)]
    fn wrapping_neg(self) -> Self {
        Self::ZERO.wrapping_sub(self)
    }

    fn wrapping_shl(self, count: u32) -> Self {
        self << (count & (Self::BITS - 1))
    }

    fn wrapping_shr(self, count: u32) -> Self {
        self >> (count & (Self::BITS - 1))
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let sum = self.wrapping_add(other);
        (sum, (sum < self) != other.is_negative())
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let difference = self.wrapping_sub(other);
        (difference, (difference > self) != other.is_negative())
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self.wrapping_mul(other);
        let overflows = if Self::BITS <= 32 {
            product.to_u64() != self.to_u64().wrapping_mul(other.to_u64())
        } else if Self::SIGNED && self == !Self::ZERO {
            other == Self::LOWEST
        } else {
            self != Self::ZERO && product / self != other
        };
        (product, overflows)
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        let (sum, overflows) = self.overflowing_add(other);
        (!overflows).then_some(sum)
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        let (difference, overflows) = self.overflowing_sub(other);
        (!overflows).then_some(difference)
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        let (product, overflows) = self.overflowing_mul(other);
        (!overflows).then_some(product)
    }

    fn checked_div(self, divisor: Self) -> Option<Self> {
        let fails = divisor == Self::ZERO || (Self::SIGNED && self == Self::LOWEST && divisor == !Self::ZERO);
        if fails { None } else { Some(self / divisor) }
    }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if other.is_negative() { Self::LOWEST } else { Self::HIGHEST })
    }

    fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(if other.is_negative() { Self::HIGHEST } else { Self::LOWEST })
    }

    fn saturating_mul(self, other: Self) -> Self {
        let limit = if self.is_negative() != other.is_negative() { Self::LOWEST } else { Self::HIGHEST };
        self.checked_mul(other).unwrap_or(limit)
    }

    #[inline(always)]
    fn is_negative(self) -> bool {
        Self::SIGNED && self < Self::ZERO
    }

    fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    #[inline(always)]
    fn abs(self) -> Self {
        if self.is_negative() { self.wrapping_neg() } else { self }
    }

    #[inline(always)]
    fn unsigned_abs(self) -> Self::Unsigned {
        self.abs().cast_unsigned()
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        self.greater(other).wrapping_sub(self.lesser(other)).cast_unsigned()
    }

    fn signum(self) -> Self {
        if self.is_negative() { !Self::ZERO } else { self.lesser(Self::ONE) }
    }

    fn pow(self, exponent: u32) -> Self {
        let (mut base, mut power) = (self, Self::ONE);
        for bit in 0..32 - exponent.leading_zeros() {
            if exponent >> bit & 1 == 1 {
                power = power.wrapping_mul(base);
            }
            base = base.wrapping_mul(base);
        }
        power
    }

    #[inline(always)]
    #[track_caller]
    fn rem_euclid(self, divisor: Self) -> Self {
        // Most indices that might wrap round a periodic edge do not, and a division is slow.
        if !self.is_negative() & (self < divisor) {
            return self;
        }
        let remainder = self % divisor;
        if remainder.is_negative() { remainder.wrapping_add(divisor.abs()) } else { remainder }
    }

    #[track_caller]
    fn div_euclid(self, divisor: Self) -> Self {
        if (self % divisor).is_negative() { self / divisor - divisor.signum() } else { self / divisor }
    }

    #[inline(always)]
    #[track_caller]
    fn div_ceil(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        let rounds_up = remainder != Self::ZERO && remainder.is_negative() == divisor.is_negative();
        self / divisor + Self::from_u64(rounds_up as u64)
    }

    #[track_caller]
    fn next_multiple_of(self, step: Self) -> Self {
        self.div_ceil(step).wrapping_mul(step)
    }

    fn is_multiple_of(self, divisor: Self) -> bool {
        if divisor == Self::ZERO {
            self == Self::ZERO
        } else {
            self.unsigned_abs() % divisor.unsigned_abs() == Self::Unsigned::ZERO
        }
    }

    #[inline(always)]
    fn count_ones(self) -> u32 {
        let bits = self.cast_unsigned().to_u64();
        if Self::BITS <= 32 { (bits as u32).ones() } else { bits.ones() }
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    #[inline(always)]
    fn leading_zeros(self) -> u32 {
        let bits = self.cast_unsigned().to_u64();
        if Self::BITS <= 32 { (bits as u32).zeros_in_front() + Self::BITS - 32 } else { bits.zeros_in_front() }
    }

    fn trailing_zeros(self) -> u32 {
        (!self & self.wrapping_sub(Self::ONE)).count_ones()
    }

    fn reverse_bits(self) -> Self {
        let bits = self.to_u64();
        let reversed = if Self::BITS <= 32 { ((bits as u32).reversed() as u64) << 32 } else { bits.reversed() };
        Self::from_u64(reversed >> (64 - Self::BITS))
    }

    #[inline(always)]
    fn rotate_left(self, count: u32) -> Self {
        let bits = self.cast_unsigned();
        Self::from_u64((bits.wrapping_shl(count) | bits.wrapping_shr(count.wrapping_neg())).to_u64())
    }

    #[inline(always)]
    fn rotate_right(self, count: u32) -> Self {
        self.rotate_left(count.wrapping_neg())
    }

    fn is_power_of_two(self) -> bool {
        self.is_positive() && self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        if self <= Self::ONE { Self::ONE } else { (Self::ONE << (self - Self::ONE).ilog2()) << 1 }
    }

    #[track_caller]
    fn ilog2(self) -> u32 {
        assert!(self.is_positive(), "the logarithm of {} is not an integer", self);
        Self::BITS - 1 - self.leading_zeros()
    }

    #[track_caller]
    fn isqrt(self) -> Self {
        assert!(!self.is_negative(), "the square root of {} is not an integer", self);
        let value = self.to_u64();
        // Rounding to `f64` can only lift the root past a perfect square.
        let root = ((value as f64).sqrt() as u64).min(u32::MAX as u64);
        Self::from_u64(root - (root * root > value) as u64)
    }
}

macro_rules! integers {
    ($($ty:ident $unsigned:ident,)*) => {$(
        #[device]
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
        }

        #[device]
        impl Ordered for $ty {
            const LOWEST: Self = $ty::MIN;
            const HIGHEST: Self = $ty::MAX;
        }

        #[device]
        impl Integer for $ty {
            type Unsigned = $unsigned;
            const BITS: u32 = $ty::BITS;
            const SIGNED: bool = $ty::MIN != 0;

            #[device(builtin = Cast)]
            #[inline(always)]
            fn to_u64(self) -> u64 {
                self as u64
            }

            #[device(builtin = Cast)]
            #[inline(always)]
            fn from_u64(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

integers!(u8 u8, u16 u16, u32 u32, u64 u64, usize usize, i8 u8, i16 u16, i32 u32, i64 u64, isize usize,);
