//! The traits that generic kernels use for arithmetic.

mod complex;
mod half;
mod integer;
mod real;

use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::Pod;

use super::Element;
use crate::device;
pub use complex::ComplexMethods;
pub use integer::Integer;
pub use real::{Bits, Real};

/// An integer, a float or a complex number.
#[device]
pub trait Number:
    Element
    + Pod
    + Debug
    + Display
    + Default
    + PartialEq
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
}

/// An integer or a real float.
///
/// In device code `min`, `max` and `clamp` are [`Ordered::lesser`], [`Ordered::greater`] and both. They have other names
/// here so that importing this trait does not make the standard ones ambiguous.
#[device]
pub trait Ordered: Number + PartialOrd {
    /// The least value: -∞ for a float.
    const LOWEST: Self;
    /// The greatest value: ∞ for a float.
    const HIGHEST: Self;

    /// Whether it is NaN, which no integer is.
    #[inline(always)]
    #[allow(clippy::eq_op)]
    fn is_nan(self) -> bool {
        self != self
    }

    /// The smaller of two. As with `f64::min`, a NaN loses; of equals, `self` wins.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if (other < self) | self.is_nan() { other } else { self }
    }

    /// The larger of two. As with `f64::max`, a NaN loses; of equals, `self` wins.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if (other > self) | self.is_nan() { other } else { self }
    }
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for half::f16 {}
    impl Sealed for half::bf16 {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
    impl<T: Sealed> Sealed for crate::lang::Complex<T> {}
}

/// A real or complex float.
///
/// No other type can be one, because the libraries' unsafe code counts on its arithmetic never faulting.
#[device]
pub trait Field: Number + Neg<Output = Self> + sealed::Sealed {
    /// The type of its parts.
    type Real: Real;
    /// What sums and products of it are best kept in: the same with parts of at least 32 bits.
    type Wide: Field;
    /// Whether it has an imaginary part.
    const IS_COMPLEX: bool;

    /// The number with these parts. A real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;

    /// The real part.
    fn re(self) -> Self::Real;

    /// The imaginary part: 0 for a real number.
    fn im(self) -> Self::Real;

    /// A real number as this type.
    #[inline(always)]
    fn from_real(re: Self::Real) -> Self {
        Self::from_parts(re, Self::Real::ZERO)
    }

    /// The nearest number of another type, part by part. A real type drops the imaginary part.
    #[inline(always)]
    fn convert<To: Field>(self) -> To {
        if const { size_of::<Self::Real>() == 8 || size_of::<To::Real>() == 8 } {
            To::from_parts(To::Real::from_f64(self.re().to_f64()), To::Real::from_f64(self.im().to_f64()))
        } else {
            To::from_parts(To::Real::from_f32(self.re().to_f32()), To::Real::from_f32(self.im().to_f32()))
        }
    }

    /// The complex conjugate.
    #[inline(always)]
    fn conj(self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

    /// Each part times a real number.
    #[inline(always)]
    fn scale(self, factor: Self::Real) -> Self {
        Self::from_parts(self.re() * factor, self.im() * factor)
    }

    /// Each part divided by a real number.
    #[inline(always)]
    fn unscale(self, divisor: Self::Real) -> Self {
        Self::from_parts(self.re() / divisor, self.im() / divisor)
    }

    /// The square of the magnitude.
    #[inline(always)]
    fn norm_sqr(self) -> Self::Real {
        if Self::IS_COMPLEX { self.re() * self.re() + self.im() * self.im() } else { self.re() * self.re() }
    }

    /// The magnitude, with no needless overflow.
    #[inline(always)]
    fn norm(self) -> Self::Real {
        if Self::IS_COMPLEX { self.re().hypot(self.im()) } else { self.re().abs() }
    }

    /// `abs(re) + abs(im)`.
    #[inline(always)]
    fn l1_norm(self) -> Self::Real {
        if Self::IS_COMPLEX { self.re().abs() + self.im().abs() } else { self.re().abs() }
    }

    /// Whether no part is infinite or NaN.
    #[inline(always)]
    fn is_finite(self) -> bool {
        (self.re().abs() < Self::Real::INFINITY) & (self.im().abs() < Self::Real::INFINITY)
    }
}
