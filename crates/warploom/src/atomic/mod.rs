//! Atomic operations on raw pointers, in an array or in a team's scratch.
//!
//! They reach across the whole device, and are relaxed unless their names say otherwise. Each that changes a value
//! gives the old one. [`Atomics`](crate::Atomics) and [`Accumulate`](crate::Accumulate) are the safe ways to them.

mod types;
mod word;

pub use types::{Atomic, AtomicInteger, Summand};
use word::{from_word, to_word};

use crate::device;
use crate::lang::on_gpu;

/// Defines unsafe device functions that share one contract.
macro_rules! accesses {
    ($($(#[$documentation:meta])* fn $name:ident<$ty:ident: $bound:ident>($($parameter:ident: $kind:ty),*) $(-> $result:ty)? { $($body:tt)* })*) => {$(
        $(#[$documentation])*
        ///
        /// # Safety
        ///
        /// The pointer leads to a value that the kernel may use so, and every access that can race with this is atomic.
        #[device]
        #[inline(always)]
        pub unsafe fn $name<$ty: $bound>($($parameter: $kind),*) $(-> $result)? {
            // SAFETY: the caller's promise.
            unsafe { $($body)* }
        }
    )*};
}

accesses! {
    /// Adds. Integers wrap. A float sum is rounded to nearest, but NVIDIA's GPUs flush a subnormal `f32` to zero.
    fn add<T: Atomic>(pointer: *mut T, value: T) -> T {
        if on_gpu() || !T::IS_FLOAT { word::add(pointer, value) } else { update(pointer, |old| old + value) }
    }

    /// Keeps the smaller. As with `f64::min`, a NaN loses.
    fn min<T: Atomic>(pointer: *mut T, value: T) -> T {
        if on_gpu() && !T::IS_FLOAT { word::min(pointer, value) } else { update(pointer, |old| old.lesser(value)) }
    }

    /// Keeps the larger. As with `f64::max`, a NaN loses.
    fn max<T: Atomic>(pointer: *mut T, value: T) -> T {
        if on_gpu() && !T::IS_FLOAT { word::max(pointer, value) } else { update(pointer, |old| old.greater(value)) }
    }

    /// Clears the bits that `value` lacks.
    fn and<T: AtomicInteger>(pointer: *mut T, value: T) -> T {
        word::and(pointer, value)
    }

    /// Sets the bits that `value` has.
    fn or<T: AtomicInteger>(pointer: *mut T, value: T) -> T {
        word::or(pointer, value)
    }

    /// Flips the bits that `value` has.
    fn xor<T: AtomicInteger>(pointer: *mut T, value: T) -> T {
        word::xor(pointer, value)
    }

    /// Replaces the value.
    fn swap<T: Atomic>(pointer: *mut T, value: T) -> T {
        from_word::<T>(word::swap(pointer as *mut T::Word, to_word(value)))
    }

    /// Replaces the value if it has the bits of `expected`.
    fn compare_exchange<T: Atomic>(pointer: *mut T, expected: T, value: T) -> T {
        from_word::<T>(word::compare_exchange(pointer as *mut T::Word, to_word(expected), to_word(value)))
    }

    /// Reads.
    fn load<T: Atomic>(pointer: *const T) -> T {
        from_word::<T>(word::load(pointer as *mut T::Word))
    }

    /// Reads, and sees all that was written before the [`store_release`](fn@store_release) that it read from.
    fn load_acquire<T: Atomic>(pointer: *const T) -> T {
        from_word::<T>(word::load_acquire(pointer as *mut T::Word))
    }

    /// Writes.
    fn store<T: Atomic>(pointer: *mut T, value: T) {
        word::store(pointer as *mut T::Word, to_word(value))
    }

    /// Writes, after all of this thread's earlier accesses.
    fn store_release<T: Atomic>(pointer: *mut T, value: T) {
        word::store_release(pointer as *mut T::Word, to_word(value))
    }
}

/// Applies `change` by compare-and-swap. A change that changes nothing is only a read, and so does not contend.
///
/// # Safety
///
/// As for [`add`].
#[device]
#[inline(always)]
unsafe fn update<T: Atomic>(pointer: *mut T, change: impl Fn(T) -> T) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        let mut old = load(pointer as *const T);
        loop {
            let new = change(old);
            let found = if to_word(new) == to_word(old) { old } else { compare_exchange(pointer, old, new) };
            if to_word(found) == to_word(old) {
                return old;
            }
            old = found;
        }
    }
}

/// Makes the relaxed reads before it acquire, and the relaxed writes after it release.
#[device(intrinsic)]
#[inline(always)]
pub fn fence() {
    std::sync::atomic::fence(std::sync::atomic::Ordering::AcqRel);
}

/// Lets other threads run. It belongs in every loop that polls.
#[device(intrinsic)]
#[inline(always)]
pub fn pause() {
    std::hint::spin_loop();
}
