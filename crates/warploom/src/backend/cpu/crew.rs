//! Shares a launch between its caller and threads of rayon's global pool, at the cost of a few cache misses.
//!
//! Handing work to the pool and sleeping until it is done takes tens of microseconds. Here the caller works too, and a
//! pool thread that has helped keeps its *seat* for a moment, watching for the next launch. A seat always gets the
//! same part of a launch, which is then still in its core's cache. The caller never waits for a helper to arrive: it
//! takes the tasks that nobody has started.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, fence};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;

use super::placement;

/// The caller included.
pub(super) const MAX_THREADS: usize = 128;
/// How long a helper watches an empty seat before it goes back to the pool.
const PATIENCE: Duration = Duration::from_micros(200);
/// How long it stays at most. It may have been summoned while it waited in another job, which cannot go on meanwhile.
const TENURE: Duration = Duration::from_millis(50);
/// How often in that time it tries to get a core of its own. There may be none.
const MOVES: usize = 4;
/// Looks at a seat before a thread does something slower.
const SPINS: usize = 1024;

const EMPTY: u8 = 0;
const OFFERED: u8 = 1;
const TAKEN: u8 = 2;

/// Is given the number of its thread; the caller's is 0.
type Work<'a> = &'a (dyn Fn(usize) + Sync);

#[repr(align(128))]
struct Seat {
    state: AtomicU8,
    /// Whether a helper watches it, or is on its way.
    staffed: AtomicBool,
    work: UnsafeCell<Work<'static>>,
}

// SAFETY: only the crew's one leader writes `work`, while the seat is empty; a helper reads it once it has taken it.
unsafe impl Sync for Seat {}

impl Seat {
    /// Says whether there was an offer that nobody had taken.
    fn withdraw(&self) -> bool {
        self.state.load(Relaxed) == OFFERED && self.state.compare_exchange(OFFERED, EMPTY, Relaxed, Relaxed).is_ok()
    }
}

static LED: AtomicBool = AtomicBool::new(false);
/// The seat at index `n` is that of thread `n + 1`.
static SEATS: [Seat; MAX_THREADS - 1] =
    [const { Seat { state: AtomicU8::new(EMPTY), staffed: AtomicBool::new(false), work: UnsafeCell::new(&|_| ()) } };
        MAX_THREADS - 1];

/// Whether helpers are watching, so that even a short launch gains by them.
pub(super) fn is_awake() -> bool {
    SEATS[0].staffed.load(Relaxed)
}

/// The right to lead the crew, which one thread has at a time.
pub(super) struct Crew {
    offered: usize,
}

/// The next task of one thread's share, on a cache line of its own.
#[repr(align(128))]
struct Cursor(AtomicUsize);

impl Crew {
    /// There is none if another thread leads it, or if this is a thread of a pool, whose launches stay in that pool.
    pub fn lead() -> Option<Self> {
        (rayon::current_thread_index().is_none() && !LED.swap(true, Acquire)).then(|| Self { offered: 0 })
    }

    /// Calls `task` once with each number below `count`. It must not unwind.
    ///
    /// Each thread has a share. Its first task goes with the seat, and the others are drawn, also by any thread that
    /// has finished its own.
    pub fn share(self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let threads = rayon::current_num_threads().min(count).min(MAX_THREADS);
        if count == threads {
            return self.run(threads, task);
        }
        let start = move |thread: usize| thread * count / threads;
        let mut cursors = ArrayVec::<_, MAX_THREADS>::new();
        cursors.extend((0..threads).map(|thread| Cursor((start(thread) + 1).into())));
        let cursors = &cursors[..];
        self.run(threads, &move |thread| {
            task(start(thread));
            for share in (thread..threads).chain(0..thread) {
                let (Cursor(next), end) = (&cursors[share], start(share + 1));
                while next.load(Relaxed) < end {
                    let number = next.fetch_add(1, Relaxed);
                    if number < end {
                        task(number);
                    }
                }
            }
        });
    }

    /// Calls `work` once for each of `threads`, and itself for those that do not come.
    fn run(mut self, threads: usize, work: Work<'_>) {
        self.offered = threads - 1;
        placement::note(0);
        for seat in &SEATS[..self.offered] {
            // SAFETY: the seat is empty, and dropping `self` empties it again before `work` ends its life.
            unsafe { *seat.work.get() = std::mem::transmute::<Work<'_>, Work<'static>>(work) };
            seat.state.store(OFFERED, Release);
        }
        // A helper that is leaving either sees its offer, or is seen to have left.
        fence(SeqCst);
        let vacant = (0..self.offered).filter(|&seat| !SEATS[seat].staffed.load(Relaxed));
        summon(vacant.filter(|&seat| !SEATS[seat].staffed.swap(true, SeqCst)).fold(0, |set, seat| set | 1 << seat));
        work(0);
        for (number, seat) in SEATS[..self.offered].iter().enumerate() {
            if seat.withdraw() {
                work(number + 1);
            }
        }
    }
}

impl Drop for Crew {
    /// Waits for the helpers.
    fn drop(&mut self) {
        for seat in &SEATS[..self.offered] {
            let is_empty = || seat.state.load(Acquire) == EMPTY || seat.withdraw();
            let mut since = None;
            while !spin_until(is_empty) {
                match since.get_or_insert_with(Instant::now).elapsed() {
                    waited if waited < 5 * PATIENCE => std::thread::yield_now(),
                    waited => std::thread::sleep((waited / 16).min(5 * PATIENCE)),
                }
            }
        }
        LED.store(false, Release);
    }
}

fn spin_until(ready: impl Fn() -> bool) -> bool {
    (0..SPINS).any(|_| {
        ready() || {
            std::hint::spin_loop();
            false
        }
    })
}

/// Staffs a set of seats. Waking a thread is slow, so each one that wakes passes on half of what is left.
fn summon(seats: u128) {
    if seats == 0 {
        return;
    }
    rayon::spawn(move || {
        let (own, last) = (seats.trailing_zeros(), seats.ilog2());
        let (others, middle) = (seats & (seats - 1), (own + last) / 2 + 1);
        summon(others >> middle << middle);
        summon(others & ((1 << middle) - 1));
        serve(own as usize);
    });
}

fn serve(number: usize) {
    let (seat, arrival, mut idle_since) = (&SEATS[number], Instant::now(), None);
    let is_offered = || seat.state.load(Relaxed) == OFFERED;
    let mut moves = 0;
    loop {
        if moves < MOVES && placement::step_aside(number + 1) {
            moves += 1;
        }
        if spin_until(is_offered) {
            if seat.state.compare_exchange(OFFERED, TAKEN, Acquire, Relaxed).is_ok() {
                // SAFETY: the leader keeps the work alive, and leaves it alone, until the seat is empty.
                unsafe { (*seat.work.get())(number + 1) };
                seat.state.store(EMPTY, Release);
            }
            idle_since = None;
            if arrival.elapsed() > TENURE {
                // The seat stays staffed: its successor is on the way.
                return summon(1 << number);
            }
        } else if idle_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            std::thread::yield_now();
        } else {
            placement::forget(number + 1);
            seat.staffed.store(false, SeqCst);
            fence(SeqCst);
            if !is_offered() || seat.staffed.swap(true, SeqCst) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Leaders compete, and pause for about as long as helpers wait, so that offers meet helpers that are leaving.
    #[test]
    fn every_task_runs_once_before_the_leader_returns() {
        let lead = |rounds: std::ops::Range<usize>| {
            for round in rounds {
                let runs: Vec<_> = (0..1 + round % 37).map(|_| AtomicU8::new(0)).collect();
                let crew = std::iter::repeat_with(Crew::lead).inspect(|_| std::thread::yield_now()).flatten().next();
                crew.unwrap().share(runs.len(), &|number| {
                    std::thread::yield_now();
                    runs[number].fetch_add(1, Relaxed);
                });
                assert!(runs.iter().all(|count| count.load(Relaxed) == 1), "round {round}");
                std::thread::sleep(PATIENCE * (round % 5) as u32 / 2);
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| lead(0..150));
            lead(150..300);
        });
    }
}
