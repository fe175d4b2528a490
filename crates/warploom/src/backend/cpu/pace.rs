//! Decides whether a launch is long enough to be worth waking other threads.
//!
//! A call can take a nanosecond or a second, so each kernel's last measured pace decides. It affects only where the
//! pieces of a launch run, never what they compute.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

/// About twice what it costs to hand work to a sleeping pool and to get it back.
const WORTH_THREADS_NANOSECONDS: f32 = 40_000.0;
/// Below this many operations in all, even reading the clock would show.
const QUICK_OPERATIONS: usize = 1 << 16;
/// No kernel is fast enough to finish this many points in the time that threads take to wake.
const SURELY_LONG_POINTS: usize = 1 << 21;

/// A kernel's nanoseconds a point, as the bits of an `f32`; zero until it is measured.
#[derive(Default)]
pub(crate) struct Pace(AtomicU32);

#[inline]
pub(super) fn is_surely_quick(points: usize, work: Option<usize>) -> bool {
    points <= 1 || work.is_some_and(|work| points.saturating_mul(work.max(4)) <= QUICK_OPERATIONS)
}

impl Pace {
    pub(super) fn is_worth_threads(&self, points: usize) -> bool {
        let pace = f32::from_bits(self.0.load(Ordering::Relaxed));
        let long = pace == 0.0 || points >= SURELY_LONG_POINTS || pace * points as f32 >= WORTH_THREADS_NANOSECONDS;
        long && rayon::current_num_threads() > 1
    }

    pub(super) fn measure<R>(&self, points: usize, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.0.store((start.elapsed().as_nanos() as f32 / points as f32).to_bits(), Ordering::Relaxed);
        result
    }
}
