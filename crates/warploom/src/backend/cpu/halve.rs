//! Cuts a range into pieces by halving, and joins their totals in the same order on any number of threads.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use arrayvec::ArrayVec;

use super::PIECES_PER_THREAD;
use super::crew::Crew;
use crate::Result;
use crate::sync::lock;

const MAX_TASKS: usize = 256;

pub(super) type Run<'a, Total> = &'a (dyn Fn(Range<usize>) -> Result<Total> + Sync);
pub(super) type Join<'a, Total> = &'a (dyn Fn(Total, Total) -> Result<Total> + Sync);

/// Of several faults, the earliest is returned. Pieces may run one after another even if `parallel`.
pub(super) fn halve<Total: Send>(
    range: Range<usize>,
    piece: usize,
    parallel: bool,
    run: Run<'_, Total>,
    join: Join<'_, Total>,
) -> Result<Total> {
    let Some([left, right]) = halves(&range, piece) else { return run(range) };
    if parallel && let Some(crew) = Crew::lead() {
        return with_crew(crew, range, piece, run, join);
    }
    let (left, right) = (|| halve(left, piece, parallel, run, join), || halve(right, piece, parallel, run, join));
    if parallel {
        let (left, right) = rayon::join(left, right);
        join(left?, right?)
    } else {
        join(left()?, right()?)
    }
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

/// Each part at some depth is a task, and the caller makes the joins above that depth.
fn with_crew<Total: Send>(
    crew: Crew,
    range: Range<usize>,
    piece: usize,
    run: Run<'_, Total>,
    join: Join<'_, Total>,
) -> Result<Total> {
    let depth = (rayon::current_num_threads() * PIECES_PER_THREAD).next_power_of_two().min(MAX_TASKS).ilog2();
    let mut tasks = ArrayVec::<_, MAX_TASKS>::new();
    let mut list = |part| {
        tasks.push((part, Mutex::new(None)));
        Ok(())
    };
    descend(range.clone(), piece, depth, &mut list, &|(), ()| Ok(()))?;
    let tasks = &tasks[..];
    crew.share(tasks.len(), &|number| {
        let (part, outcome) = &tasks[number];
        let total = catch_unwind(AssertUnwindSafe(|| halve(part.clone(), piece, false, run, join)));
        *lock(outcome) = Some(total);
    });
    let mut outcomes = tasks.iter().map(|(_, outcome)| lock(outcome).take());
    let mut next =
        |_| outcomes.next().flatten().expect("every task has run").unwrap_or_else(|panic| resume_unwind(panic));
    descend(range, piece, depth, &mut next, join)
}
