//! Keeps the threads of the crew on different cores.
//!
//! In a virtual machine an idle core can look busy, so Linux often wakes a thread on its waker's core, and takes tens of
//! milliseconds to part them. A helper that finds itself beside another thread steps aside; nothing stays pinned.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::crew::MAX_THREADS;

const NOWHERE: usize = usize::MAX;

/// Where each thread of the crew was last seen; the leader is the first.
static CORES: [AtomicUsize; MAX_THREADS] = [const { AtomicUsize::new(NOWHERE) }; MAX_THREADS];

/// Notes the calling thread's core, and gives it.
pub(super) fn note(thread: usize) -> usize {
    let core = system::core().unwrap_or(NOWHERE);
    if CORES[thread].load(Relaxed) != core {
        CORES[thread].store(core, Relaxed);
    }
    core
}

pub(super) fn forget(thread: usize) {
    CORES[thread].store(NOWHERE, Relaxed);
}

/// If a thread with a lower number is on this one's core, tries to move to a core that has none, and says so.
pub(super) fn step_aside(thread: usize) -> bool {
    let core = note(thread);
    let is_shared = core != NOWHERE && CORES[..thread].iter().any(|other| other.load(Relaxed) == core);
    if is_shared {
        system::leave(CORES.iter().map(|core| core.load(Relaxed)));
        note(thread);
    }
    is_shared
}

#[cfg(target_os = "linux")]
mod system {
    pub fn core() -> Option<usize> {
        // SAFETY: it takes nothing, and changes nothing.
        unsafe { libc::sched_getcpu() }.try_into().ok()
    }

    /// Moves this thread off some cores, if it is allowed on another.
    pub fn leave(cores: impl Iterator<Item = usize>) {
        const BYTES: usize = size_of::<libc::cpu_set_t>();
        // SAFETY: a set is plain bits, each call is given its size, and only cores within it are named.
        unsafe {
            let mut allowed: libc::cpu_set_t = std::mem::zeroed();
            if libc::sched_getaffinity(0, BYTES, &mut allowed) != 0 {
                return;
            }
            let mut free = allowed;
            cores.filter(|&core| core < 8 * BYTES).for_each(|core| libc::CPU_CLR(core, &mut free));
            // An empty set is refused.
            if libc::sched_setaffinity(0, BYTES, &free) == 0 {
                libc::sched_setaffinity(0, BYTES, &allowed);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn core() -> Option<usize> {
        None
    }

    pub fn leave(_: impl Iterator<Item = usize>) {}
}
