//! Decides whether a launch is long enough to be worth waking other threads.
//!
//! A call can take a nanosecond or a second, so each kernel's measured pace decides. It affects only where the pieces
//! of a launch run, never what they compute.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::time::Instant;

use super::crew;

/// The most tasks for each thread, so that one that is held up does not hold up the launch.
const TASKS_PER_THREAD: usize = 8;
/// What a hand-off to a helper that is awake can cost: little if two cores share a cache, and ten times more if not.
const HAND_OFF_NANOSECONDS: [f32; 2] = [500.0, 5_000.0];
/// About twice what it costs to hand work to a sleeping pool and to get it back.
const WORTH_THREADS_NANOSECONDS: f32 = 40_000.0;
/// A thread that works for longer than this on calls of known work has gone through more than its cache holds.
const CACHED_NANOSECONDS: f32 = 250_000.0;
/// Below this many operations in all, even reading the clock would show.
const QUICK_OPERATIONS: usize = 1 << 16;
/// No kernel is fast enough to finish this many points in the time that threads take to wake.
const SURELY_LONG_POINTS: usize = 1 << 21;
/// A kernel of known work is timed in one of this many short launches.
const SAMPLING: u8 = 16;
/// An estimate stays as it is while timings are within this factor of it.
const TOLERANCE: f32 = 1.5;

/// A launch is shared if it takes twice this. It rises when sharing did not pay, and sinks slowly.
static HAND_OFF: Nanoseconds = Nanoseconds(AtomicU32::new(1_500_f32.to_bits()));

/// Updates by two threads at once may lose one, which does no harm.
#[derive(Default)]
struct Nanoseconds(AtomicU32);

impl Nanoseconds {
    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    fn set(&self, time: f32) {
        self.0.store(time.to_bits(), Relaxed);
    }
}

fn set_hand_off(time: f32) {
    HAND_OFF.set(time.clamp(HAND_OFF_NANOSECONDS[0], HAND_OFF_NANOSECONDS[1]));
}

fn timed<R>(work: impl FnOnce() -> R) -> (R, f32) {
    let start = Instant::now();
    (work(), start.elapsed().as_nanos() as f32)
}

#[inline]
pub(super) fn is_surely_quick(points: usize, work: Option<usize>) -> bool {
    points <= 1 || work.is_some_and(|work| points.saturating_mul(work.max(4)) <= QUICK_OPERATIONS)
}

/// Short launches wake the crew once they have, together, taken as long as one that is worth it.
fn is_worth_the_crew(nanoseconds: f32) -> bool {
    static UNHELPED: AtomicU32 = AtomicU32::new(0);
    let has_earned_it = || {
        let earned = UNHELPED.fetch_add(nanoseconds as u32, Relaxed) >= WORTH_THREADS_NANOSECONDS as u32;
        earned && UNHELPED.swap(0, Relaxed) > 0
    };
    rayon::current_thread_index().is_none() && (crew::is_awake() || has_earned_it())
}

/// Into how many tasks to cut a launch that one thread would do in `time`.
///
/// The answer moves in large steps, since a part stays in its core's cache only as long as it stays the same.
fn tasks(time: f32, is_even: bool) -> usize {
    let hand_off = HAND_OFF.get();
    if time < 2.0 * hand_off || (time < WORTH_THREADS_NANOSECONDS && !is_worth_the_crew(time)) {
        return 1;
    }
    let threads = rayon::current_num_threads();
    // Further helpers are handed their tasks side by side with the first, so they cost less.
    let affordable = ((time / 1_000.0) as usize).max(2);
    match affordable / threads {
        _ if threads == 1 => 1,
        0 => 1 << affordable.ilog2(),
        // More tasks even out the threads' times, but one that changes threads takes its data out of a cache.
        _ => {
            let shortest = if is_even { CACHED_NANOSECONDS } else { WORTH_THREADS_NANOSECONDS };
            threads << ((time / threads as f32 / shortest) as usize).clamp(1, TASKS_PER_THREAD).ilog2()
        }
    }
}

/// What is known of a kernel's time for a point; zero until it is measured.
#[derive(Default)]
pub(crate) struct Pace {
    estimate: Nanoseconds,
    latest: Nanoseconds,
    launches: AtomicU8,
}

impl Pace {
    /// Plans a launch, given the operations of one call if they are known.
    pub(super) fn turn(&self, points: usize, work: Option<usize>) -> Turn<'_> {
        let mut turn = Turn { tasks: 1, points, clock: None };
        if is_surely_quick(points, work) {
            return turn;
        }
        let (pace, launches) = (self.estimate.get(), self.launches.load(Relaxed));
        self.launches.store(launches.wrapping_add(1), Relaxed);
        let time = if pace == 0.0 || points >= SURELY_LONG_POINTS { f32::INFINITY } else { pace * points as f32 };
        turn.tasks = tasks(time, work.is_some());
        // With a loop of unknown length, the next launch may be any amount slower.
        let is_due = work.is_none() || launches.is_multiple_of(SAMPLING) || time >= WORTH_THREADS_NANOSECONDS;
        turn.clock = is_due.then_some(self);
        turn
    }

    fn note(&self, points: usize, time: f32) {
        let (pace, before, known) = (time / points as f32, self.latest.get(), self.estimate.get());
        self.latest.set(pace);
        // A new number of tasks moves data between caches, which slows the next timing too. So a short timing must be
        // well off, and twice running.
        let is_off = pace.min(before) > known * TOLERANCE || pace.max(before) < known / TOLERANCE;
        if is_off || known == 0.0 || time >= WORTH_THREADS_NANOSECONDS {
            self.estimate.set(pace);
        }
    }
}

/// How to run one launch.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    /// One if it is not worth threads.
    pub tasks: usize,
    points: usize,
    /// Where its timing goes, if it is timed.
    clock: Option<&'a Pace>,
}

impl Turn<'_> {
    /// Runs a piece of so many points. The first one is what is timed.
    #[inline(always)]
    pub fn piece<R>(self, is_first: bool, points: usize, work: impl FnOnce() -> R) -> R {
        let Some(pace) = self.clock.filter(|_| is_first) else { return work() };
        let (result, time) = timed(work);
        pace.note(points, time);
        result
    }

    /// Runs all pieces, and learns whether sharing so short a launch pays.
    pub fn all<R>(self, work: impl FnOnce() -> R) -> R {
        let alone = |pace: &Pace| pace.latest.get() * self.points as f32;
        let [least, most] = HAND_OFF_NANOSECONDS;
        let Some(pace) = self.clock.filter(|pace| (least..most).contains(&(alone(pace) / 2.0))) else { return work() };
        let was_awake = crew::is_awake();
        let (result, time) = timed(work);
        match self.tasks {
            1 => set_hand_off(HAND_OFF.get() * 0.99),
            _ if was_awake && time > alone(pace) => set_hand_off(HAND_OFF.get() * 1.1),
            _ => {}
        }
        result
    }
}
