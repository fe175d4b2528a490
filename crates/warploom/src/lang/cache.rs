//! Hints to a device's caches. They change no result.

use super::{Number, on_gpu};
use crate::device;

/// Reads a number that will not be needed again, so that a GPU's caches keep other things in preference.
///
/// # Safety
///
/// `address` is that of an element of an array that the launch does not write. Scratch and variables will not do.
#[device]
#[inline(always)]
pub unsafe fn read_once<T: Number>(address: *const T) -> T {
    // SAFETY: the caller's promise.
    unsafe { load_once(address, T::ZERO) }
}

/// An intrinsic can return only the type of an argument, so it takes one that it ignores.
#[device(intrinsic)]
#[inline(always)]
unsafe fn load_once<T: Number>(address: *const T, _any: T) -> T {
    // SAFETY: the promise of `read_once`'s caller.
    unsafe { *address }
}

/// Asks a CPU to start fetching an address that will soon be read. Any address will do, and a GPU ignores it.
#[device]
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    if !on_gpu() {
        prefetch_line(address as *const u8);
    }
}

/// No GPU calls it, so the dialect has no such function.
#[device(intrinsic)]
#[inline(always)]
fn prefetch_line(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
