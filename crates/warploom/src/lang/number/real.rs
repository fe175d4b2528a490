//! Real floats and their functions.

use std::ops::Rem;

use super::{Field, Number, Ordered};
use crate::device;
use crate::lang::{Integer, bf16, f16};

/// Declares [`Real`] and implements it for `f32` and `f64`, from one list of the functions of C's math library.
macro_rules! real {
    ($(#[doc = $doc:literal] $name:ident($($argument:ident),*) = $c:literal;)*) => {
        /// `f16`, `bf16`, `f32` or `f64`.
        ///
        /// Arithmetic, `sqrt`, `mul_add` and rounding give the same bits on every device. The other functions come from
        /// each device's math library. `f16` and `bf16` compute in `f32` and round the result.
        #[device]
        pub trait Real: Field<Real = Self> + Ordered + Rem<Output = Self> + num_traits::NumAssign {
            /// The gap between 1 and the next number.
            const EPSILON: Self;
            /// The least positive normal number.
            const MIN_POSITIVE: Self;
            /// The greatest finite number.
            const MAX: Self;
            /// ∞.
            const INFINITY: Self = Self::HIGHEST;
            /// Not a number.
            const NAN: Self;

            /// The nearest number to `value`.
            fn from_f32(value: f32) -> Self;

            /// The nearest `f32`.
            fn to_f32(self) -> f32;

            /// The nearest number to `value`; `f16` and `bf16` round through `f32`.
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                Self::from_f32(value as f32)
            }

            /// The same number as an `f64`.
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.to_f32() as f64
            }

            $(
                #[doc = $doc]
                #[inline(always)]
                fn $name(self $(, $argument: Self)*) -> Self {
                    Self::from_f32(self.to_f32().$name($($argument.to_f32()),*))
                }
            )*

            /// `1 / self`.
            #[inline(always)]
            fn recip(self) -> Self {
                Self::ONE / self
            }

            /// The part after the point.
            #[inline(always)]
            fn fract(self) -> Self {
                self - self.trunc()
            }

            /// 1 with the sign of `self`, or NaN.
            #[inline(always)]
            fn signum(self) -> Self {
                if self.is_nan() { self } else { Self::ONE.copysign(self) }
            }

            /// Whether the sign bit is set.
            #[inline(always)]
            fn is_sign_negative(self) -> bool {
                Self::ONE.copysign(self) < Self::ZERO
            }

            /// Whether the sign bit is clear.
            #[inline(always)]
            fn is_sign_positive(self) -> bool {
                !self.is_sign_negative()
            }

            /// Whether it is ∞ or -∞.
            #[inline(always)]
            fn is_infinite(self) -> bool {
                self.abs() == Self::INFINITY
            }

            /// An integer power, by repeated squaring.
            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                let (mut base, mut power, mut left) = (self, Self::ONE, exponent.unsigned_abs());
                for _ in 0..32 - left.leading_zeros() {
                    if left & 1 == 1 {
                        power *= base;
                    }
                    base *= base;
                    left >>= 1;
                }
                if exponent < 0 { power.recip() } else { power }
            }

            /// The logarithm to `base`.
            fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            /// The sine and the cosine.
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }

            /// The least remainder that is not negative.
            fn rem_euclid(self, divisor: Self) -> Self {
                let remainder = self % divisor;
                if remainder < Self::ZERO { remainder + divisor.abs() } else { remainder }
            }

            /// From degrees to radians.
            fn to_radians(self) -> Self {
                self * Self::from_f64(std::f64::consts::PI / 180.0)
            }

            /// From radians to degrees.
            fn to_degrees(self) -> Self {
                self * Self::from_f64(180.0 / std::f64::consts::PI)
            }
        }

        real!(@native f32; $($name($($argument),*) = $c;)*);
        real!(@native f64; $($name($($argument),*) = $c;)*);
    };
    (@native $ty:ident; $($name:ident($($argument:ident),*) = $c:literal;)*) => {
        #[device]
        impl Real for $ty {
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const MAX: Self = $ty::MAX;
            const NAN: Self = $ty::NAN;

            #[device(builtin = Cast)]
            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                value as Self
            }

            #[device(builtin = Cast)]
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[device(builtin = Cast)]
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[device(builtin = Cast)]
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            $(
                #[device(math = $c)]
                #[inline(always)]
                fn $name(self $(, $argument: Self)*) -> Self {
                    $ty::$name(self $(, $argument)*)
                }
            )*
        }
    };
}

real! {
    /// The absolute value.
    abs() = "fabs";
    /// The magnitude of `self` with the sign of `sign`.
    copysign(sign) = "copysign";
    /// `self * factor + addend`, fused. Nothing else is ever fused.
    mul_add(factor, addend) = "fma";
    /// The square root.
    sqrt() = "sqrt";
    /// The cube root.
    cbrt() = "cbrt";
    /// `sqrt(self² + other²)`, with no needless overflow.
    hypot(other) = "hypot";
    /// Rounds down.
    floor() = "floor";
    /// Rounds up.
    ceil() = "ceil";
    /// Rounds towards zero.
    trunc() = "trunc";
    /// Rounds to the nearest integer, halves away from zero.
    round() = "round";
    /// Rounds to the nearest integer, halves to the even one.
    round_ties_even() = "rint";
    /// `e` to this power.
    exp() = "exp";
    /// 2 to this power.
    exp2() = "exp2";
    /// `exp(self) - 1`, accurate near zero.
    exp_m1() = "expm1";
    /// The natural logarithm.
    ln() = "log";
    /// `ln(1 + self)`, accurate near zero.
    ln_1p() = "log1p";
    /// The logarithm to base 2.
    log2() = "log2";
    /// The logarithm to base 10.
    log10() = "log10";
    /// A real power.
    powf(exponent) = "pow";
    /// The sine.
    sin() = "sin";
    /// The cosine.
    cos() = "cos";
    /// The tangent.
    tan() = "tan";
    /// The inverse sine.
    asin() = "asin";
    /// The inverse cosine.
    acos() = "acos";
    /// The inverse tangent.
    atan() = "atan";
    /// The angle of the point `(x, self)`.
    atan2(x) = "atan2";
    /// The hyperbolic sine.
    sinh() = "sinh";
    /// The hyperbolic cosine.
    cosh() = "cosh";
    /// The hyperbolic tangent.
    tanh() = "tanh";
    /// The inverse hyperbolic sine.
    asinh() = "asinh";
    /// The inverse hyperbolic cosine.
    acosh() = "acosh";
    /// The inverse hyperbolic tangent.
    atanh() = "atanh";
}

/// `to_bits` and `from_bits` in device code.
#[device]
#[doc(hidden)]
pub trait Bits: Sized {
    type Bits: Integer;

    fn to_bits(self) -> Self::Bits;

    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! floats {
    ($($ty:ident: $bits:ident, $wide:ident, $zero:expr, $one:expr;)*) => {$(
        #[device]
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
        }

        #[device]
        impl Ordered for $ty {
            const LOWEST: Self = $ty::NEG_INFINITY;
            const HIGHEST: Self = $ty::INFINITY;
        }

        #[device]
        impl Field for $ty {
            type Real = Self;
            type Wide = $wide;
            const IS_COMPLEX: bool = false;

            #[inline(always)]
            fn from_parts(re: Self, _im: Self) -> Self {
                re
            }

            #[inline(always)]
            fn re(self) -> Self {
                self
            }

            #[inline(always)]
            fn im(self) -> Self {
                Self::ZERO
            }
        }

        #[device]
        impl Bits for $ty {
            type Bits = $bits;

            #[device(builtin = Transmute)]
            #[inline(always)]
            fn to_bits(self) -> $bits {
                $ty::to_bits(self)
            }

            #[device(builtin = Transmute)]
            #[inline(always)]
            fn from_bits(bits: $bits) -> Self {
                $ty::from_bits(bits)
            }
        }
    )*};
}

floats! {
    f16: u16, f32, f16::ZERO, f16::ONE;
    bf16: u16, f32, bf16::ZERO, bf16::ONE;
    f32: u32, f32, 0.0, 1.0;
    f64: u64, f64, 0.0, 1.0;
}
