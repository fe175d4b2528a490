//! On a GPU, each block adds to its scratch: to copies of a small array, or to a cache of a large one's busy elements.

use std::marker::PhantomData;

use super::{Accumulate, Target};
use crate::atomic::{self, Summand};
use crate::device;
use crate::parameter::{Cells, Locate, Point, hint};
use crate::team::{barrier, block_scratch, block_size, strided, thread_number};

/// The slots of a [`Cache`], each an address and a sum.
pub(crate) const CACHE_SLOTS: usize = SPREAD_SLOTS + COMMON_SLOTS;
/// Slots where each lane looks in another bank, so that the very busiest elements make no lane wait.
const SPREAD_SLOTS: usize = 256;
const BANKS: usize = 32;
/// Slots where all lanes look in the same places, so that many elements have room.
const COMMON_SLOTS: usize = 1 << COMMON_BITS;
const COMMON_BITS: u32 = 10;
/// How many slots an addition tries: one that is spread, and then common ones.
const PROBES: usize = 4;

/// Where a block keeps its copies or its cache.
#[device]
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    /// In bytes, from the start of the block's scratch.
    pub offset: u32,
    /// A power of two. The copies of one element lie side by side, and each lane uses one of them.
    pub copies: u32,
}

/// Each slot is kept for the first element that is added to through it, which is most likely a busy one.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Cache<T> {
    /// The address of each slot's element, or zero.
    owners: *mut usize,
    sums: *mut T,
}

#[device]
impl<T: Summand> Cache<T> {
    #[inline(always)]
    fn at(placement: Placement) -> Self {
        let owners = block_scratch(placement.offset) as *mut usize;
        Cache { owners, sums: owners.wrapping_offset(CACHE_SLOTS as isize) as *mut T }
    }

    /// # Safety
    ///
    /// The cache is open, and the address is that of an element of its array.
    #[inline(always)]
    pub(super) unsafe fn add(self, address: *mut T, value: T) {
        let hash = (((address as usize >> 2) as u32).wrapping_mul(0x9E37_79B9) >> (32 - COMMON_BITS)) as usize;
        // SAFETY: the caller's promise, and every access to a slot or an element is atomic.
        unsafe {
            let mut found = CACHE_SLOTS;
            #[unroll]
            for probe in 0..PROBES {
                let slot = match probe {
                    0 => (hash + thread_number() % BANKS) % SPREAD_SLOTS,
                    _ => SPREAD_SLOTS + (hash + probe) % COMMON_SLOTS,
                };
                let mut owner = atomic::load(self.owners.add(slot) as *const usize);
                if owner == 0 {
                    owner = atomic::compare_exchange(self.owners.add(slot), 0, address as usize);
                }
                if owner == 0 || owner == address as usize {
                    found = slot;
                    break;
                }
            }
            if found < CACHE_SLOTS {
                T::add_to(self.sums.add(found), value);
            } else {
                T::add_to(address, value);
            }
        }
    }
}

#[device]
impl<T: Summand, const N: usize> Target<T, N> {
    /// The block's copies of the element with a row-major number.
    #[inline(always)]
    fn copies_of(&self, number: usize) -> *mut T {
        let first = block_scratch(self.placement.offset) as *mut T;
        first.wrapping_offset((number * self.placement.copies as usize) as isize)
    }

    /// # Safety
    ///
    /// All threads of the block call it, and the hint is the plan's.
    pub(super) unsafe fn open(self, hint: u8) {
        if hint & hint::COPIED != 0 {
            let count = self.cells.len() * self.placement.copies as usize;
            // SAFETY: the plan made room for the copies, and each thread writes other elements.
            strided(thread_number(), count, block_size(), |at| unsafe { *self.copies_of(0).add(at) = T::ZERO });
            barrier();
        } else if hint & hint::CACHED != 0 {
            let cache = Cache::<T>::at(self.placement);
            // SAFETY: the plan made room for the cache, and each thread writes other slots.
            strided(thread_number(), CACHE_SLOTS, block_size(), |slot| unsafe {
                *cache.owners.add(slot) = 0;
                *cache.sums.add(slot) = T::ZERO;
            });
            barrier();
        }
    }

    /// # Safety
    ///
    /// As for [`Target::open`], which has been called.
    pub(super) unsafe fn close(self, hint: u8) {
        if hint & hint::COPIED != 0 {
            barrier();
            let copies = self.placement.copies as usize;
            // SAFETY: the number is an element's, and nothing writes the copies any more.
            strided(thread_number(), self.cells.len(), block_size(), |number| unsafe {
                let mut sum = T::ZERO;
                for turn in 0..copies {
                    // Neighbouring lanes start at different copies, and so in different banks.
                    sum = sum.plus(*self.copies_of(number).add((number + turn) & (copies - 1)));
                }
                self.merge(number, sum);
            });
        } else if hint & hint::CACHED != 0 {
            barrier();
            let cache = Cache::<T>::at(self.placement);
            // SAFETY: a slot with a sum has an element for its owner, and nothing writes the cache any more.
            strided(thread_number(), CACHE_SLOTS, block_size(), |slot| unsafe {
                if *cache.sums.add(slot) != T::ZERO {
                    T::add_to(*cache.owners.add(slot) as *mut T, *cache.sums.add(slot));
                }
            });
        }
    }
}

// SAFETY: a GPU adds atomically, wherever it does.
#[device]
unsafe impl<T: Summand, const N: usize> Locate for Target<T, N> {
    type Value = Accumulate<'static, T, N>;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, hint: u8) -> Accumulate<'static, T, N> {
        let mut cells = self.cells.specialised(hint);
        if hint & hint::COPIED != 0 {
            let copies = self.placement.copies as usize;
            let own = self.copies_of(0).wrapping_offset((thread_number() & (copies - 1)) as isize);
            cells = Cells { narrow: true, checked: cells.checked, ..self.copy_at(own, copies) };
        }
        let cache = if hint & hint::CACHED != 0 { Some(Cache::at(self.placement)) } else { None };
        Accumulate { cells, recent: None, cache, borrow: PhantomData }
    }
}
