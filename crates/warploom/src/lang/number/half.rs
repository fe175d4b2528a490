//! `f16` and `bf16`: conversions that a CPU can vectorise, and operators that compute in `f32` as `half`'s do.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use super::Real;
use crate::device;
use crate::lang::{bf16, f16};

/// What turns the exponent of an `f16` into that of an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
const INFINITY: u32 = f32::INFINITY.to_bits();

#[device(intrinsic)]
#[inline(always)]
fn f16_to_f32(bits: u16) -> f32 {
    let magnitude = u32::from(bits & 0x7fff);
    let normal = (magnitude << 13) + REBIAS;
    let subnormal = (magnitude as i32 as f32 * f16::MIN_POSITIVE_SUBNORMAL.to_f32_const()).to_bits();
    let finite = if magnitude < 0x400 { subnormal } else { normal };
    f32::from_bits(if magnitude >= 0x7c00 { normal + REBIAS } else { finite } | u32::from(bits & 0x8000) << 16)
}

/// Drops the low `count` bits, rounding to the nearest and ties to even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

#[device(intrinsic)]
#[inline(always)]
fn f32_to_f16(value: f32) -> u16 {
    let magnitude = value.abs().to_bits();
    // Beside 0.5, an `f32` has the spacing of a subnormal `f16`, so the addition does the rounding.
    let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let normal = Ord::min(round_off(magnitude.wrapping_sub(REBIAS), 13), 0x7c00);
    let number = if magnitude < REBIAS + (1 << 23) { subnormal } else { normal };
    (if magnitude > INFINITY { 0x7e00 } else { number } | value.to_bits() >> 16 & 0x8000) as u16
}

#[device]
#[inline(always)]
fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits((bits as u32) << 16)
}

#[device(intrinsic)]
#[inline(always)]
fn f32_to_bf16(value: f32) -> u16 {
    (if value.is_nan() { value.to_bits() >> 16 | 0x40 } else { round_off(value.to_bits(), 16) }) as u16
}

macro_rules! half {
    ($ty:ident, $widen:ident, $narrow:ident) => {
        #[device]
        impl Real for $ty {
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const MAX: Self = $ty::MAX;
            const NAN: Self = $ty::NAN;

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                Self::from_bits($narrow(value))
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                $widen(self.to_bits())
            }
        }

        #[device(foreign)]
        impl Neg for $ty {
            fn neg(self) -> Self {
                Self::from_bits(self.to_bits() ^ 0x8000)
            }
        }

        #[device(foreign)]
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        #[device(foreign)]
        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        half!($ty: Add add + AddAssign add_assign);
        half!($ty: Sub sub - SubAssign sub_assign);
        half!($ty: Mul mul * MulAssign mul_assign);
        half!($ty: Div div / DivAssign div_assign);

        #[device(foreign)]
        impl Rem for $ty {
            fn rem(self, other: Self) -> Self {
                Self::from_f32(self.to_f32() % other.to_f32())
            }
        }
    };
    // The host's copy of these bodies is not rewritten, so they name the trait's conversions and not `half`'s.
    ($ty:ident: $name:ident $method:ident $symbol:tt $assign:ident $update:ident) => {
        #[device(foreign, replaces)]
        impl $name for $ty {
            fn $method(self, other: Self) -> Self {
                <Self as Real>::from_f32(Real::to_f32(self) $symbol Real::to_f32(other))
            }
        }

        #[device(foreign, replaces)]
        impl $assign for $ty {
            fn $update(&mut self, other: Self) {
                *self = <Self as Real>::from_f32(Real::to_f32(*self) $symbol Real::to_f32(other));
            }
        }
    };
}

half!(f16, f16_to_f32, f32_to_f16);
half!(bf16, bf16_to_f32, f32_to_bf16);

#[cfg(test)]
mod tests {
    use super::*;

    fn same(ours: f32, theirs: f32) -> bool {
        ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan())
    }

    /// A release build runs these in place of `half`'s.
    #[test]
    fn the_cpus_operators_agree_with_half() {
        use crate::lang::ops;
        fn check<T: Real>(a: T, b: T) {
            let mut updated = [a; 2];
            ops::MulAssign::mul_assign_on_cpu(&mut updated[0], b);
            ops::SubAssign::sub_assign_on_cpu(&mut updated[1], b);
            let ours = [ops::Add::add_on_cpu(a, b), ops::Div::div_on_cpu(a, b), updated[0], updated[1]];
            for (ours, theirs) in ours.into_iter().zip([a + b, a / b, a * b, a - b]) {
                assert!(same(ours.to_f32(), theirs.to_f32()), "{a} and {b}");
            }
        }
        for (a, b) in (0..=u16::MAX).map(|bits| (bits, bits.wrapping_mul(40_503))) {
            check(f16::from_bits(a), f16::from_bits(b));
            check(bf16::from_bits(a), bf16::from_bits(b));
        }
    }

    #[test]
    fn conversions_agree_with_half_at_every_value_and_tie() {
        for bits in 0..=u16::MAX {
            let (short, brain) = (f16::from_bits(bits).to_f32(), bf16::from_bits(bits).to_f32());
            assert!(same(f16_to_f32(bits), short) && same(bf16_to_f32(bits), brain), "{bits:#x}");
            let midway = (short + f16::from_bits(bits.wrapping_add(1)).to_f32()) / 2.0;
            let near = |value: f32| [value.next_down(), value, value.next_up()];
            for value in
                [short, midway, 65520.0, brain, f32::from_bits(brain.to_bits() | 0x8000)].into_iter().flat_map(near)
            {
                assert!(same(f16_to_f32(f32_to_f16(value)), f16::from_f32(value).to_f32()), "{value:e}");
                assert!(same(bf16_to_f32(f32_to_bf16(value)), bf16::from_f32(value).to_f32()), "{value:e}");
            }
        }
    }
}
