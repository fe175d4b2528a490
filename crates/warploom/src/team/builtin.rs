//! What teams ask of the translator and of a GPU. The bodies are what the CPU does, where a team is one thread.

use crate::device;
use crate::lang::Element;

/// Calls `work`, and says whether it ended without a fault. On the CPU a fault unwinds past it.
#[device(builtin = Attempt)]
#[inline(always)]
pub fn attempt(work: impl FnOnce()) -> bool {
    work();
    true
}

/// Ends the kernel's call, after a fault in the team has been reported.
#[device(builtin = Abandon)]
pub fn abandon() -> ! {
    unreachable!("on the CPU no attempt comes back from a fault")
}

/// Calls `work`, in which the threads of a team may differ.
#[device(builtin = Phase)]
#[inline(always)]
pub fn in_phase<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Makes it an error, at the caller's line, to be here between a team's phases.
#[device(builtin = RequirePhase)]
#[inline(always)]
pub fn require_phase() {}

/// Makes it an error to launch a smaller team than this constant.
#[device(builtin = RequireThreads)]
#[inline(always)]
pub fn require_threads(_threads: usize) {}

/// Goes with every read of a tile.
#[device(builtin = NoteTileRead)]
#[inline(always)]
pub fn note_tile_read() {}

/// Whether the kernel reads a tile between phases, so that a phase must wait for the readers before it writes.
#[device(builtin = ReadsBetweenPhases)]
#[inline(always)]
pub fn reads_between_phases() -> bool {
    false
}

/// Defines a number that a GPU knows, and its value on the CPU.
macro_rules! numbers {
    ($($(#[$documentation:meta])* $name:ident = $raw:ident[$($option:tt)*] or $cpu:literal;)*) => {$(
        #[device(intrinsic $($option)*)]
        #[inline(always)]
        fn $raw() -> u32 {
            $cpu
        }

        $(#[$documentation])*
        #[device]
        #[inline(always)]
        pub fn $name() -> usize {
            $raw() as usize
        }
    )*};
}

numbers! {
    /// This thread's number in its block.
    thread_number = thread[] or 0;
    /// The threads of the block, in any kernel.
    block_size = threads[] or 1;
    /// The same as a constant, in a team's kernel.
    team_threads = team_size[, context] or 1;
    /// The threads of a wave.
    wave_lanes = wave_width[] or 1;
}

#[device(intrinsic)]
#[inline(always)]
fn scratch() -> *mut u8 {
    std::ptr::null_mut()
}

/// The byte at an offset in a block's scratch, which only a GPU has.
#[device]
#[inline(always)]
pub fn block_scratch(offset: u32) -> *mut u8 {
    scratch().wrapping_offset(offset as isize)
}

#[device(intrinsic)]
#[inline(always)]
fn slots_like<T: Element>(like: *mut T) -> *mut T {
    like
}

/// A GPU's room for a value from each wave. Every use with one type gives the same memory.
#[device]
#[inline(always)]
pub fn wave_slots<T: Element>() -> *mut T {
    slots_like(scratch() as *mut T)
}

#[device(intrinsic)]
#[inline(always)]
fn slot_like<T: Element>(like: *mut T) -> *mut T {
    like
}

/// A GPU's room for one value. Every use with one type gives the same memory.
#[device]
#[inline(always)]
pub fn team_slot<T: Element>() -> *mut T {
    slot_like(scratch() as *mut T)
}

#[device(intrinsic)]
#[inline(always)]
pub fn barrier() {}

#[device(intrinsic)]
#[inline(always)]
pub fn barrier_any(vote: bool) -> bool {
    vote
}

#[device(intrinsic)]
#[inline(always)]
pub fn ballot(vote: bool) -> u64 {
    vote.into()
}

macro_rules! shuffles {
    ($($name:ident)*) => {$(
        #[device(intrinsic)]
        #[inline(always)]
        pub fn $name<T: Element>(value: T, _argument: u32) -> T {
            value
        }
    )*};
}

shuffles!(shuffle_value shuffle_up_value shuffle_down_value shuffle_xor_value);

/// Visits `start`, `start + step` and so on, below `end`. The step is not zero.
#[device]
#[inline(always)]
pub fn strided(start: usize, end: usize, step: usize, mut visit: impl FnMut(usize)) {
    let mut at = start;
    #[finite]
    loop {
        if at >= end {
            break;
        }
        visit(at);
        at += step;
    }
}
