//! Hints to a device's caches. They change no result.

use super::{Element, Number, on_gpu};
use crate::device;

/// Reads `N` neighbouring numbers with one load. If that is the only time, a GPU's caches keep other things in preference.
///
/// # Safety
///
/// They are elements of an array that the launch does not write; scratch and variables will not do. If they take 4, 8 or
/// 16 bytes, `address` is a multiple of that.
#[device]
#[inline(always)]
pub unsafe fn read_pack<T: Number, const N: usize>(address: *const T, only_once: bool) -> [T; N] {
    // SAFETY: the caller's promise.
    unsafe { load_pack(address as *const [T; N], [T::ZERO; N], only_once) }
}

/// An intrinsic can return only the type of an argument, so it takes one that it ignores.
#[device(intrinsic)]
#[inline(always)]
unsafe fn load_pack<T: Element>(address: *const T, _any: T, _only_once: bool) -> T {
    // SAFETY: the promise of `read_pack`'s caller.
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
