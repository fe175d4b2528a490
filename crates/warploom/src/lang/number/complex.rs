//! Complex numbers. The CPU runs `num-complex`'s operators, and these give a GPU the same roundings.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{Field, Number, Real};
use crate::device;
use crate::lang::Complex;

#[device]
impl<T: Real> Number for Complex<T> {
    const ZERO: Self = Complex::new(T::ZERO, T::ZERO);
    const ONE: Self = Complex::new(T::ONE, T::ZERO);
}

#[device]
impl<T: Real> Field for Complex<T> {
    type Real = T;
    type Wide = Complex<<T::Wide as Field>::Real>;
    const IS_COMPLEX: bool = true;

    #[inline(always)]
    fn from_parts(re: T, im: T) -> Self {
        Complex { re, im }
    }

    #[inline(always)]
    fn re(self) -> T {
        self.re
    }

    #[inline(always)]
    fn im(self) -> T {
        self.im
    }
}

#[device(extend = ComplexMethods)]
impl<T: Real> Complex<T> {
    #[inline(always)]
    fn new(re: T, im: T) -> Self {
        Complex { re, im }
    }

    fn from_polar(radius: T, angle: T) -> Self {
        Complex::new(radius * angle.cos(), radius * angle.sin())
    }

    fn cis(angle: T) -> Self {
        Complex::new(angle.cos(), angle.sin())
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn inv(self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    fn exp(self) -> Self {
        Complex::from_polar(self.re.exp(), self.im)
    }

    fn ln(self) -> Self {
        Complex::new(self.norm().ln(), self.arg())
    }

    fn sqrt(self) -> Self {
        let two = T::ONE + T::ONE;
        let larger = (self.norm() / two + self.re.abs() / two).sqrt();
        let smaller = if larger == T::ZERO { T::ZERO } else { self.im.abs() / (two * larger) };
        let (re, im) = if self.re < T::ZERO { (smaller, larger) } else { (larger, smaller) };
        Complex::new(re, im.copysign(self.im))
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }
}

#[device(foreign)]
impl<T: Real> PartialEq for Complex<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.re == other.re) & (self.im == other.im)
    }
}

#[device(foreign)]
impl<T: Real> Neg for Complex<T> {
    fn neg(self) -> Self {
        Complex::new(-self.re, -self.im)
    }
}

/// An operator and its assigning form, with a complex number on the left.
macro_rules! operators {
    ($($name:ident $method:ident $assign:ident $update:ident: |$a:ident $symbol:tt $b:ident: $right:ty| $body:expr;)*) => {$(
        #[device(foreign)]
        impl<T: Real> $name<$right> for Complex<T> {
            fn $method(self, $b: $right) -> Self {
                let $a = self;
                $body
            }
        }

        #[device(foreign)]
        impl<T: Real> $assign<$right> for Complex<T> {
            fn $update(&mut self, other: $right) {
                *self = *self $symbol other;
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign: |a + b: Complex<T>| Complex::new(a.re + b.re, a.im + b.im);
    Sub sub SubAssign sub_assign: |a - b: Complex<T>| Complex::new(a.re - b.re, a.im - b.im);
    Mul mul MulAssign mul_assign: |a * b: Complex<T>| Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    Div div DivAssign div_assign: |a / b: Complex<T>| {
        Complex::new(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im).unscale(b.norm_sqr())
    };
    Add add AddAssign add_assign: |a + b: T| Complex::new(a.re + b, a.im);
    Sub sub SubAssign sub_assign: |a - b: T| Complex::new(a.re - b, a.im);
    Mul mul MulAssign mul_assign: |a * b: T| a.scale(b);
    Div div DivAssign div_assign: |a / b: T| a.unscale(b);
}

/// The operators with a real number on the left.
macro_rules! real_on_the_left {
    ($($name:ident $method:ident: |$a:ident, $b:ident| $body:expr;)*) => {
        real_on_the_left!(f32: $($name $method $a $b $body;)*);
        real_on_the_left!(f64: $($name $method $a $b $body;)*);
    };
    ($ty:ident: $($name:ident $method:ident $a:ident $b:ident $body:expr;)*) => {$(
        #[device(foreign)]
        impl $name<Complex<$ty>> for $ty {
            fn $method(self, $b: Complex<$ty>) -> Complex<$ty> {
                let $a = self;
                $body
            }
        }
    )*};
}

real_on_the_left! {
    Add add: |a, b| b + a;
    Sub sub: |a, b| Complex::new(a - b.re, 0.0 - b.im);
    Mul mul: |a, b| b * a;
    Div div: |a, b| Complex::new(a * b.re / b.norm_sqr(), 0.0 - a * b.im / b.norm_sqr());
}
