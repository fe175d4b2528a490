//! Decides whether a launch is long enough to be worth waking other threads.
//!
//! A call can take a nanosecond or a second, so each kernel's last measured pace decides. It affects only where the
//! pieces of a launch run, never what they compute.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use super::crew;

/// The most tasks for each thread, so that one that is held up does not hold up the launch.
const TASKS_PER_THREAD: usize = 8;
/// About what it costs to hand a task to a helper that is awake, and to hear back.
const TASK_NANOSECONDS: f32 = 2_000.0;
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

/// Short launches wake the crew once they have, together, taken as long as one that is worth it.
fn is_worth_the_crew(nanoseconds: f32) -> bool {
    static UNHELPED: AtomicU32 = AtomicU32::new(0);
    let has_earned_it = || {
        let earned = UNHELPED.fetch_add(nanoseconds as u32, Ordering::Relaxed) >= WORTH_THREADS_NANOSECONDS as u32;
        earned && UNHELPED.swap(0, Ordering::Relaxed) > 0
    };
    rayon::current_thread_index().is_none() && (crew::is_awake() || has_earned_it())
}

impl Pace {
    /// Infinite if it is not known.
    fn nanoseconds(&self, points: usize) -> f32 {
        let pace = f32::from_bits(self.0.load(Ordering::Relaxed));
        if pace == 0.0 || points >= SURELY_LONG_POINTS { f32::INFINITY } else { pace * points as f32 }
    }

    /// Into how many tasks to cut a launch; one if it is not worth threads.
    ///
    /// The answer moves in large steps, since a part stays in its core's cache only as long as it stays the same.
    pub(super) fn tasks(&self, points: usize) -> usize {
        let time = self.nanoseconds(points);
        if time < 2.0 * TASK_NANOSECONDS || (time < WORTH_THREADS_NANOSECONDS && !is_worth_the_crew(time)) {
            return 1;
        }
        let (threads, affordable) = (rayon::current_num_threads(), (time / TASK_NANOSECONDS) as usize);
        match affordable / threads {
            _ if threads == 1 => 1,
            0 => 1 << affordable.ilog2(),
            // More tasks only even out the threads' times, so they must be cheap beside them.
            each => threads * (1 << (each / 16).max(1).ilog2()).min(TASKS_PER_THREAD),
        }
    }

    pub(super) fn measure<R>(&self, points: usize, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.0.store((start.elapsed().as_nanos() as f32 / points as f32).to_bits(), Ordering::Relaxed);
        result
    }
}
