//! Free functions of the standard library, and the methods that every number or element has.

use std::cmp::Ordering;

use crate::device;
use crate::lang::ops::Primitive;
use crate::lang::{Element, Ordered};

#[device]
pub fn swap<T: Copy>(first: &mut T, second: &mut T) {
    (*first, *second) = (*second, *first);
}

#[device]
pub fn replace<T: Copy>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[device]
pub fn min<T: Ordered>(first: T, second: T) -> T {
    first.lesser(second)
}

#[device]
pub fn max<T: Ordered>(first: T, second: T) -> T {
    first.greater(second)
}

#[device(builtin = ArrayFrom)]
#[inline(always)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> [T; N] {
    std::array::from_fn(element)
}

/// # Safety
/// As for [`std::slice::from_raw_parts`].
#[device(builtin = Slice)]
#[inline(always)]
pub unsafe fn from_raw_parts<'a, T>(data: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    unsafe { std::slice::from_raw_parts(data, len) }
}

/// # Safety
/// As for [`std::slice::from_raw_parts_mut`].
#[device(builtin = Slice)]
#[inline(always)]
pub unsafe fn from_raw_parts_mut<'a, T>(data: *mut T, len: usize) -> &'a mut [T] {
    // SAFETY: the caller vouches for it.
    unsafe { std::slice::from_raw_parts_mut(data, len) }
}

#[device(extend = OrderMethods)]
impl<T: Ordered> T {
    #[inline(always)]
    fn min(self, other: T) -> T {
        self.lesser(other)
    }

    #[inline(always)]
    fn max(self, other: T) -> T {
        self.greater(other)
    }

    #[inline(always)]
    #[track_caller]
    fn clamp(self, least: T, greatest: T) -> T {
        assert!(least <= greatest, "cannot clamp between {least} and {greatest}");
        let raised = if self < least { least } else { self };
        if raised > greatest { greatest } else { raised }
    }
}

macro_rules! total_orders {
    ($($name:ident $float:ident $signed:ident $unsigned:ident;)*) => {$(
        #[device(extend = $name)]
        impl $float {
            fn total_cmp(&self, other: &Self) -> Ordering {
                // With all but the sign flipped in negative numbers, the bits are in the order of the values.
                let key = |bits: $signed| bits ^ ((bits >> ($signed::BITS - 1)) as $unsigned >> 1u32) as $signed;
                key(self.to_bits() as $signed).partial_cmp(&key(other.to_bits() as $signed)).unwrap_or(Ordering::Equal)
            }
        }
    )*};
}

total_orders!(SingleOrder f32 i32 u32; DoubleOrder f64 i64 u64;);

#[device(extend = ElementMethods)]
impl<T: Element> T {
    /// The value behind any references, for a message.
    #[inline(always)]
    fn printed(&self) -> T {
        *self
    }
}

/// `f64::from(x)` and its like, between primitives.
#[device]
pub trait Convert<T>: Sized {
    fn from(value: T) -> Self;
}

#[device]
impl<S: Primitive, T: Primitive + From<S>> Convert<S> for T {
    #[device(builtin = Cast)]
    #[inline(always)]
    fn from(value: S) -> T {
        From::from(value)
    }
}

/// Lets devices compare a standard type as its derived `PartialEq` does.
macro_rules! tuples {
    ($(($($field:tt $part:ident)*))*) => {$(
        #[device(foreign)]
        impl<$($part: PartialEq),*> PartialEq for ($($part,)*) {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&*
            }
        }
    )*};
}

tuples!((0 A 1 B) (0 A 1 B 2 C) (0 A 1 B 2 C 3 D));

#[device(foreign)]
impl PartialEq for Ordering {
    fn eq(&self, other: &Self) -> bool {
        *self as i8 == *other as i8
    }
}
