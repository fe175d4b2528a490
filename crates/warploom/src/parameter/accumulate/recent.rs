//! On the CPU, a piece of a launch that is too short to copy an array keeps sums for the elements that it met last.
//!
//! Neighbouring cells of a mesh add to the same few elements, so most additions need no atomic instruction.

use crate::atomic::Summand;
use crate::device;

/// The most slots, which with their sums fit a core's inner caches.
const MOST_SLOTS: usize = 1 << 12;
/// Slots for each point of a piece, so that a short piece does not spend its time on clearing them.
const SLOTS_PER_POINT: usize = 4;

/// What has yet to be added to an element. All zeros is an empty slot.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Slot<T> {
    element: *mut T,
    sum: T,
}

/// A power of two of slots, each of which serves the elements whose addresses lead to it.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Recent<T> {
    pub slots: *mut Slot<T>,
    pub count: usize,
}

/// How many slots a piece has.
pub(super) fn slot_count(points: usize) -> usize {
    (points.min(MOST_SLOTS / SLOTS_PER_POINT) * SLOTS_PER_POINT).next_power_of_two()
}

impl<T: Summand> Slot<T> {
    /// Adds the sum to its element.
    ///
    /// # Safety
    ///
    /// The slot is empty or its element is still there, and every other access to that is atomic.
    #[inline(never)]
    pub unsafe fn flush(self) {
        if !self.element.is_null() {
            // SAFETY: the caller's promise.
            unsafe { T::add_to(self.element, self.sum) };
        }
    }
}

/// No GPU calls it, so the dialect has no such function.
///
/// # Safety
///
/// The slots are this thread's, and are flushed before the launch ends. The address is an element's.
#[device(intrinsic)]
#[inline(always)]
pub(super) unsafe fn add_later<T: Summand>(recent: Recent<T>, element: *mut T, value: T) {
    let number = element.addr() / size_of::<T>();
    // SAFETY: the caller's promise, and the mask keeps the position among the slots.
    unsafe {
        let slot = &mut *recent.slots.add((number ^ (number / MOST_SLOTS)) & (recent.count - 1));
        if slot.element == element {
            slot.sum = slot.sum.plus(value);
        } else {
            std::mem::replace(slot, Slot { element, sum: value }).flush();
        }
    }
}
