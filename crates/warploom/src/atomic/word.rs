//! The atomic instructions on 4 and 8 bytes, as a GPU names them and as the CPU runs them.

use std::mem::transmute_copy;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::Atomic;
use crate::device;
use crate::lang::Element;

#[device(builtin = Transmute)]
#[inline(always)]
pub fn to_word<T: Atomic>(value: T) -> T::Word {
    bytemuck::cast(value)
}

#[device(builtin = Transmute)]
#[inline(always)]
pub fn from_word<T: Atomic>(word: T::Word) -> T {
    bytemuck::cast(word)
}

/// Defines each intrinsic by what the CPU does to an unsigned `cell` of the same size.
macro_rules! instructions {
    ($($name:ident = $intrinsic:literal ($($value:ident),*) -> $result:ty: |$cell:ident| $operation:expr;)*) => {$(
        /// # Safety
        ///
        /// `T` has 4 or 8 bytes and no invalid values, and the pointer may be used atomically.
        #[device(intrinsic = $intrinsic)]
        #[inline(always)]
        pub unsafe fn $name<T: Element>(pointer: *mut T, $($value: T),*) -> $result {
            // SAFETY: the caller's promise, and each branch moves values between types of one size.
            unsafe {
                if size_of::<T>() == 4 {
                    let ($cell, $($value,)*) = (AtomicU32::from_ptr(pointer.cast()), $(transmute_copy::<T, u32>(&$value),)*);
                    transmute_copy(&$operation)
                } else {
                    let ($cell, $($value,)*) = (AtomicU64::from_ptr(pointer.cast()), $(transmute_copy::<T, u64>(&$value),)*);
                    transmute_copy(&$operation)
                }
            }
        }
    )*};
}

// The CPU comes to `add` only with integers, and never to `min` and `max`, which here ignore signs.
instructions! {
    add = "atomic_add" (value) -> T: |cell| cell.fetch_add(value, Relaxed);
    min = "atomic_min" (value) -> T: |cell| cell.fetch_min(value, Relaxed);
    max = "atomic_max" (value) -> T: |cell| cell.fetch_max(value, Relaxed);
    and = "atomic_and" (value) -> T: |cell| cell.fetch_and(value, Relaxed);
    or = "atomic_or" (value) -> T: |cell| cell.fetch_or(value, Relaxed);
    xor = "atomic_xor" (value) -> T: |cell| cell.fetch_xor(value, Relaxed);
    swap = "atomic_exchange" (value) -> T: |cell| cell.swap(value, Relaxed);
    compare_exchange = "atomic_compare_exchange" (expected, value) -> T:
        |cell| cell.compare_exchange(expected, value, Relaxed, Relaxed).unwrap_or_else(|found| found);
    load = "load_relaxed" () -> T: |cell| cell.load(Relaxed);
    load_acquire = "load_acquire" () -> T: |cell| cell.load(Acquire);
    store = "store_relaxed" (value) -> (): |cell| cell.store(value, Relaxed);
    store_release = "store_release" (value) -> (): |cell| cell.store(value, Release);
}
