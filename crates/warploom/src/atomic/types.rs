//! The types that atomic operations take.

use super::add;
use crate::device;
use crate::lang::{Complex, Integer, Number, Ordered, c32, c64};

mod sealed {
    pub trait Sealed {}
}

/// A number that many calls can add to at once: an [`Atomic`], `c32` or `c64`.
#[device]
pub trait Summand: Number + sealed::Sealed {
    /// The sum, which for integers wraps.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    /// Adds atomically. The parts of a complex number are added one after the other.
    ///
    /// # Safety
    ///
    /// As for [`atomic::add`](fn@super::add).
    unsafe fn add_to(pointer: *mut Self, value: Self);
}

/// An integer or a float of 32 or 64 bits.
#[device]
pub trait Atomic: Summand + Ordered {
    /// The unsigned integer of the same size.
    type Word: Integer;
    /// Whether it is `f32` or `f64`.
    const IS_FLOAT: bool;
}

/// An integer of 32 or 64 bits.
pub trait AtomicInteger: Atomic + Integer {}

impl<T: Atomic + Integer> AtomicInteger for T {}

macro_rules! atomics {
    ($($ty:ident $word:ident),*; is_float: $is_float:literal; |$left:ident, $right:ident| $sum:expr) => {$(
        impl sealed::Sealed for $ty {}

        #[device]
        impl Summand for $ty {
            #[inline(always)]
            fn plus(self, $right: Self) -> Self {
                let $left = self;
                $sum
            }

            #[inline(always)]
            unsafe fn add_to(pointer: *mut Self, value: Self) {
                // SAFETY: the caller's promise.
                unsafe { add(pointer, value) };
            }
        }

        #[device]
        impl Atomic for $ty {
            type Word = $word;
            const IS_FLOAT: bool = $is_float;
        }
    )*};
}

atomics!(u32 u32, i32 u32, u64 u64, i64 u64, usize u64, isize u64; is_float: false; |left, right| left.wrapping_add(right));
atomics!(f32 u32, f64 u64; is_float: true; |left, right| left + right);

macro_rules! complex_summands {
    ($($ty:ident $part:ident),*) => {$(
        impl sealed::Sealed for Complex<$part> {}

        #[device]
        impl Summand for $ty {
            #[inline(always)]
            unsafe fn add_to(pointer: *mut Self, value: Self) {
                // SAFETY: the caller's promise, and a complex number is its two parts in order.
                unsafe {
                    add(pointer as *mut $part, value.re);
                    add((pointer as *mut $part).add(1), value.im);
                }
            }
        }
    )*};
}

complex_summands!(c32 f32, c64 f64);
