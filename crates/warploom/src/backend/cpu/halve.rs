//! Cuts a range into pieces by halving, and joins their totals in the same order on any number of threads.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use arrayvec::ArrayVec;

use super::crew::Crew;
use crate::Result;

const MAX_TASKS: usize = 256;

pub(super) type Run<'a, Total> = &'a (dyn Fn(Range<usize>) -> Result<Total> + Sync);
pub(super) type Join<'a, Total> = &'a (dyn Fn(Total, Total) -> Result<Total> + Sync);

/// Threads share it as about so many `tasks`, which may all the same run one after another. Of several faults, the
/// earliest is returned.
pub(super) fn halve<Total: Send>(
    range: Range<usize>,
    piece: usize,
    tasks: usize,
    run: Run<'_, Total>,
    join: Join<'_, Total>,
) -> Result<Total> {
    let Some([left, right]) = halves(&range, piece) else { return run(range) };
    if tasks <= 1 {
        return join(halve(left, piece, 1, run, join)?, halve(right, piece, 1, run, join)?);
    }
    if let Some(crew) = Crew::lead() {
        return with_crew(crew, range, piece, tasks, run, join);
    }
    let half = |range| halve(range, piece, tasks.div_ceil(2), run, join);
    let (left, right) = rayon::join(|| half(left), || half(right));
    join(left?, right?)
}

fn halves(range: &Range<usize>, piece: usize) -> Option<[Range<usize>; 2]> {
    let middle = || range.start + range.len().div_ceil(piece) / 2 * piece;
    (range.len() > piece).then(middle).map(|middle| [range.start..middle, middle..range.end])
}

/// Goes through the first `depth` levels of halving, from left to right.
fn descend<R>(
    range: Range<usize>,
    piece: usize,
    depth: u32,
    part: &mut impl FnMut(Range<usize>) -> Result<R>,
    join: Join<'_, R>,
) -> Result<R> {
    let Some([left, right]) = halves(&range, piece).filter(|_| depth > 0) else { return part(range) };
    join(descend(left, piece, depth - 1, part, join)?, descend(right, piece, depth - 1, part, join)?)
}

/// A part of the range, and what came of it, on cache lines of their own.
#[repr(align(64))]
struct Task<Total> {
    part: Range<usize>,
    outcome: UnsafeCell<Option<thread::Result<Result<Total>>>>,
}

// SAFETY: one thread writes the outcome, and the leader reads it once that thread has left its seat.
unsafe impl<Total: Send> Sync for Task<Total> {}

/// Each part at some depth is a task, and the caller makes the joins above that depth.
fn with_crew<Total: Send>(
    crew: Crew,
    range: Range<usize>,
    piece: usize,
    wanted: usize,
    run: Run<'_, Total>,
    join: Join<'_, Total>,
) -> Result<Total> {
    // Halving gives a power of two, which another number of threads shares evenly only if it is large.
    let even = wanted.is_power_of_two() || range.len().div_ceil(piece) <= wanted;
    let depth = (if even { wanted } else { 4 * wanted }).min(MAX_TASKS).next_power_of_two().ilog2();
    let mut tasks = ArrayVec::<_, MAX_TASKS>::new();
    let mut list = |part| {
        tasks.push(Task { part, outcome: UnsafeCell::new(None) });
        Ok(())
    };
    descend(range.clone(), piece, depth, &mut list, &|(), ()| Ok(()))?;
    let shared = &tasks[..];
    crew.share(shared.len(), &move |number| {
        let Task { part, outcome } = &shared[number];
        let total = catch_unwind(AssertUnwindSafe(|| halve(part.clone(), piece, 1, run, join)));
        // SAFETY: each number goes to one thread.
        unsafe { outcome.get().write(Some(total)) };
    });
    // In a loop of their own, the reads from other cores' caches overlap.
    assert!(tasks.iter_mut().all(|task| task.outcome.get_mut().is_some()), "every task has run");
    let mut outcomes = tasks.iter_mut().filter_map(|task| task.outcome.get_mut().take());
    let mut next = |_| outcomes.next().expect("the parts are the same").unwrap_or_else(|panic| resume_unwind(panic));
    descend(range, piece, depth, &mut next, join)
}
