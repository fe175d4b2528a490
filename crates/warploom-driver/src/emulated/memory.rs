//! The emulated device's memory: poisoned when fresh or freed, and fenced by guard zones.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::slice;

use crate::{Address, Error, Result};

/// The size of a guard zone, and the alignment of an allocation.
const GUARD_BYTES: usize = 256;

/// With more allocations than this, a launch does not check them all; each is still checked when it is freed.
const CHECKED_AT_LAUNCH: usize = 512;

/// A NaN in every float type, and no likely sentinel in any integer type. It is one byte longer than a guard
/// zone, which may start at an odd address.
const PATTERN: [u8; GUARD_BYTES + 1] = {
    let (mut pattern, mut at) = ([0xFF; _], 0);
    while at < pattern.len() {
        pattern[at] = 0xF5;
        at += 2;
    }
    pattern
};

pub(super) fn poison(bytes: &mut [u8]) {
    bytes.chunks_mut(GUARD_BYTES).for_each(|chunk| chunk.copy_from_slice(&PATTERN[..chunk.len()]));
}

/// Host memory with a guard zone on each side.
pub(super) struct Guarded {
    base: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its memory, like a box.
unsafe impl Send for Guarded {}

impl Guarded {
    pub(super) fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.checked_add(2 * GUARD_BYTES)?, GUARD_BYTES).ok()?;
        // SAFETY: the layout is not empty. Zeroing makes the bytes valid to refer to.
        let mut memory = Self { base: NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?, layout };
        memory.poison();
        Some(memory)
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.base.as_ptr().wrapping_add(GUARD_BYTES)
    }

    fn bytes(&self) -> usize {
        self.layout.size() - 2 * GUARD_BYTES
    }

    /// Overwrites everything. No kernel may be using the memory.
    pub(super) fn poison(&mut self) {
        // SAFETY: this is the whole allocation.
        poison(unsafe { slice::from_raw_parts_mut(self.base.as_ptr(), self.layout.size()) });
    }

    /// Says on which side a guard zone was written, and mends it, so that it is reported once.
    pub(super) fn check(&mut self) -> Result<(), &'static str> {
        for (offset, side) in [(0, "before the start of"), (GUARD_BYTES + self.bytes(), "past the end of")] {
            // SAFETY: the zone is inside the allocation, and no correct kernel touches it.
            let zone = unsafe { slice::from_raw_parts_mut(self.base.as_ptr().add(offset), GUARD_BYTES) };
            let expected = &PATTERN[offset % 2..][..GUARD_BYTES];
            if zone != expected {
                zone.copy_from_slice(expected);
                return Err(side);
            }
        }
        Ok(())
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.layout) };
    }
}

/// A device's live allocations, by address.
#[derive(Default)]
pub(super) struct Heap {
    allocations: BTreeMap<Address, Guarded>,
    pub(super) used_bytes: u64,
}

fn check_allocation(memory: &mut Guarded) -> Result<(), String> {
    memory.check().map_err(|side| format!("a write {side} an allocation of {} bytes", memory.bytes()))
}

impl Heap {
    pub(super) fn insert(&mut self, memory: Guarded) -> Address {
        let address = memory.start() as Address;
        self.used_bytes += memory.bytes() as u64;
        self.allocations.insert(address, memory);
        address
    }

    pub(super) fn free(&mut self, address: Address) -> Result<()> {
        let Some(mut memory) = self.allocations.remove(&address) else {
            return Err(Error::Invalid(format!("{address:#x} was freed, but is not a live allocation")));
        };
        self.used_bytes -= memory.bytes() as u64;
        let checked = check_allocation(&mut memory);
        memory.poison();
        // Otherwise the poison is optimised away, as a store to memory that is about to be freed.
        std::hint::black_box(&memory);
        checked.map_err(Error::Invalid)
    }

    pub(super) fn check_guards(&mut self) -> Result<(), String> {
        if self.allocations.len() > CHECKED_AT_LAUNCH {
            return Ok(());
        }
        self.allocations.values_mut().try_for_each(check_allocation)
    }

    /// Refuses a range that starts in an allocation and leaves it. Other memory is the caller's own affair.
    pub(super) fn check_range(&self, address: Address, bytes: usize) -> Result<()> {
        if address == 0 {
            return Err(Error::Invalid(format!("a copy or fill of {bytes} bytes is at address 0")));
        }
        let Some((start, memory)) = self.allocations.range(..=address).next_back() else { return Ok(()) };
        let (offset, size) = ((address - start) as usize, memory.bytes());
        if offset < size + GUARD_BYTES && offset.saturating_add(bytes) > size {
            let problem = format!("{bytes} bytes from offset {offset} overrun an allocation of {size} bytes");
            return Err(Error::Invalid(problem));
        }
        Ok(())
    }
}
