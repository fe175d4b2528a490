//! The unsafe layer under a team's phases: one thread, its barriers, and its exchanges with the rest of its wave.

use std::marker::PhantomData;

use super::builtin::{self, abandon, attempt, team_threads, thread_number, wave_lanes};
use crate::device;
use crate::lang::Element;

/// One thread of a team, inside [`Team::threads`](super::Team::threads).
///
/// A team is whole waves, and a wave is [`wave_width`](Self::wave_width) threads with consecutive numbers. On the CPU
/// both are one thread, so code that works for any sizes works there.
///
/// # Meetings
///
/// Each unsafe method is a meeting of the *team* or of the *wave*. All of its threads must come to the same call, the
/// same number of times, and not inside [`attempt`](Self::attempt).
///
/// # Faults
///
/// After a fault inside `attempt`, the thread goes on after the closure, and the whole team leaves the kernel at its
/// next meeting. A fault anywhere else ends that thread alone. Nothing waits for it, but what it would have written or
/// sent is then arbitrary, and the others must stay sound all the same.
#[device]
pub struct Thread<'team> {
    /// Whether an attempt has faulted.
    failed: bool,
    team: PhantomData<&'team mut *mut ()>,
}

#[device]
impl Thread<'_> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Thread { failed: false, team: PhantomData }
    }

    /// Its number in the team.
    #[inline(always)]
    pub fn id(&self) -> usize {
        thread_number()
    }

    /// The number of threads in the team, which a GPU compiles in.
    #[inline(always)]
    pub fn count(&self) -> usize {
        team_threads()
    }

    /// The number of threads in a wave: 32 or 64 on a GPU, which compiles it in.
    #[inline(always)]
    pub fn wave_width(&self) -> usize {
        wave_lanes()
    }

    /// Its number in its wave.
    #[inline(always)]
    pub fn lane(&self) -> usize {
        thread_number() & (wave_lanes() - 1)
    }

    /// Its wave's number in the team.
    #[inline(always)]
    pub fn wave(&self) -> usize {
        thread_number() >> wave_lanes().trailing_zeros()
    }

    /// Calls `work`. If that faults, the team leaves together at its next meeting.
    #[inline(always)]
    pub fn attempt(&mut self, work: impl FnOnce()) {
        if !attempt(work) {
            self.failed = true;
        }
    }

    /// Attempts this thread's share of the numbers below `count`.
    #[inline(always)]
    pub(super) fn share(&mut self, count: usize, visit: impl FnMut(usize)) {
        self.attempt(|| builtin::strided(thread_number(), count, team_threads(), visit));
    }

    /// Waits for the team. Each thread then sees all that the others wrote before.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the team.
    #[inline(always)]
    pub unsafe fn barrier(&mut self) {
        if builtin::barrier_any(self.failed) {
            abandon();
        }
    }

    /// A barrier that says whether any thread's vote is true.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the team.
    #[inline(always)]
    pub unsafe fn barrier_any(&mut self, vote: bool) -> bool {
        let any = builtin::barrier_any(vote | self.failed);
        if any {
            // SAFETY: the whole team has the same answer, and must now tell a vote from a fault.
            unsafe { self.barrier() };
        }
        any
    }

    /// The votes of the wave, with lane 0 as the lowest bit.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the wave.
    #[inline(always)]
    pub unsafe fn ballot(&self, vote: bool) -> u64 {
        builtin::ballot(vote)
    }
}

macro_rules! shuffles {
    ($($(#[$documentation:meta])* $name:ident($argument:ident) = $intrinsic:ident;)*) => {
        #[device]
        impl Thread<'_> {$(
            $(#[$documentation])*
            ///
            /// # Safety
            ///
            /// It is a [meeting](Self#meetings) of the wave, and the second argument is less than the wave's width.
            #[inline(always)]
            pub unsafe fn $name<T: Element>(&self, value: T, $argument: usize) -> T {
                builtin::$intrinsic(value, $argument as u32)
            }
        )*}
    };
}

shuffles! {
    /// The value of a lane of the wave.
    shuffle(lane) = shuffle_value;
    /// The value of the lane `distance` below, or its own if there is none.
    shuffle_up(distance) = shuffle_up_value;
    /// The value of the lane `distance` above, or its own if there is none.
    shuffle_down(distance) = shuffle_down_value;
    /// The value of the lane whose number differs from its own in the bits of `mask`.
    shuffle_xor(mask) = shuffle_xor_value;
}
