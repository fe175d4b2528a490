//! Decides whether a launch is long enough to be worth waking other threads.
//!
//! A call can take a nanosecond or a second, so each kernel's measured pace decides. It affects only where the
//! pieces of a launch run, never what they compute.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};
use std::time::Instant;

use super::crew;

/// The most tasks for each thread, so that one that is held up does not hold up the launch.
const TASKS_PER_THREAD: usize = 8;
/// About what it costs to hand a task to a helper that is awake, and to hear back.
const TASK_NANOSECONDS: f32 = 1_000.0;
/// About twice what it costs to hand work to a sleeping pool and to get it back.
const WORTH_THREADS_NANOSECONDS: f32 = 40_000.0;
/// Below this many operations in all, even reading the clock would show.
const QUICK_OPERATIONS: usize = 1 << 16;
/// No kernel is fast enough to finish this many points in the time that threads take to wake.
const SURELY_LONG_POINTS: usize = 1 << 21;

/// A kernel of known work is timed in one of this many short launches.
const SAMPLING: u8 = 16;
/// An estimate stays as it is while timings are within this factor of it.
const TOLERANCE: f32 = 1.5;

/// What is known of a kernel's speed. Times are nanoseconds a point, as the bits of an `f32`; zero until measured.
#[derive(Default)]
pub(crate) struct Pace {
    estimate: AtomicU32,
    latest: AtomicU32,
    launches: AtomicU8,
}

/// How to run one launch.
pub(super) struct Turn<'a> {
    /// One if it is not worth threads.
    pub tasks: usize,
    /// Where its first piece is to be timed.
    pub clock: Option<&'a Pace>,
}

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
        let pace = f32::from_bits(self.estimate.load(Ordering::Relaxed));
        if pace == 0.0 || points >= SURELY_LONG_POINTS { f32::INFINITY } else { pace * points as f32 }
    }

    pub(super) fn turn(&self, points: usize, work: Option<usize>) -> Turn<'_> {
        if is_surely_quick(points, work) {
            return Turn { tasks: 1, clock: None };
        }
        let launches = self.launches.load(Ordering::Relaxed);
        self.launches.store(launches.wrapping_add(1), Ordering::Relaxed);
        // With a loop of unknown length, the next launch may be any amount slower.
        let is_due = work.is_none()
            || launches.is_multiple_of(SAMPLING)
            || self.nanoseconds(points) >= WORTH_THREADS_NANOSECONDS;
        Turn { tasks: self.tasks(points), clock: is_due.then_some(self) }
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
            each => threads * (1 << (each / 32).max(1).ilog2()).min(TASKS_PER_THREAD),
        }
    }

    pub(super) fn measure<R>(&self, points: usize, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        let (taken, [estimate, latest]) = (start.elapsed().as_nanos() as f32, [&self.estimate, &self.latest]);
        let pace = taken / points as f32;
        let before = f32::from_bits(latest.load(Ordering::Relaxed));
        latest.store(pace.to_bits(), Ordering::Relaxed);
        // A new number of tasks moves data between caches, which slows the next timing too. So a short timing must
        // be well off, and twice running.
        let known = f32::from_bits(estimate.load(Ordering::Relaxed));
        let is_off = pace.min(before) > known * TOLERANCE || pace.max(before) < known / TOLERANCE;
        if is_off || known == 0.0 || taken >= WORTH_THREADS_NANOSECONDS {
            estimate.store(pace.to_bits(), Ordering::Relaxed);
        }
        result
    }
}
