//! A team sums runs of numbers, of any mix of lengths, in an order that only the lengths decide.

use warploom::prelude::*;

/// The numbers that a thread adds alone before a whole wave does better.
const MOST_STEPS: u32 = 32;

/// The sum of every `step`-th number from `first`.
#[device]
#[inline(always)]
fn sum_every<T: Field>(run: &[T], first: u32, step: u32) -> T {
    let (mut sum, mut at, length) = (T::ZERO, first, run.len() as u32);
    // SAFETY: each position is below the length.
    unsafe {
        while at + 3 * step < length {
            let pair = |at: u32| *run.get_unchecked(at as usize) + *run.get_unchecked((at + step) as usize);
            sum += pair(at) + pair(at + 2 * step);
            at += 4 * step;
        }
        #[unroll]
        for extra in 0..3u32 {
            if at + extra * step < length {
                sum += *run.get_unchecked((at + extra * step) as usize);
            }
        }
    }
    sum
}

/// The sum over a group of `lanes`. Unlike `wave_reduce` it spends nothing on keeping the operands in order.
///
/// # Safety
///
/// It is a meeting of the wave, and `lanes` is a power of two that is at most its width.
#[device]
#[inline(always)]
unsafe fn sum_lanes<T: Field>(thread: &Thread<'_>, mut sum: T, lanes: u32) -> T {
    #[unroll]
    for step in 0..6usize {
        if (1usize << step < thread.wave_width()) & (1u32 << step < lanes) {
            // SAFETY: the caller's promise.
            sum += unsafe { thread.shuffle_xor(sum, 1usize << step) };
        }
    }
    sum
}

/// Calls `take` once, in some thread, with each number below `count` and the sum of its run.
///
/// The threads are shared equally among the runs, and a run that is long for its share gets its whole wave.
///
/// # Safety
///
/// It is a meeting of the team. The closures do not fault, and no run is longer than 2^31.
#[device]
#[inline(always)]
pub(super) unsafe fn sum_runs<'a, T: Field>(
    thread: &mut Thread<'_>,
    count: u32,
    run: impl Fn(u32) -> &'a [T],
    mut take: impl FnMut(u32, T),
) {
    let (id, threads, width) = (thread.id() as u32, thread.count() as u32, thread.wave_width() as u32);
    let (lane, count_bits) = (thread.lane() as u32, 32 - (count - 1).leading_zeros());
    let shift = threads.trailing_zeros().saturating_sub(count_bits).min(width.trailing_zeros());
    let lanes = 1u32 << shift;
    let (leads, mut first) = (id & (lanes - 1) == 0, (id - lane) >> shift);
    while first < count {
        let (number, mut sum, mut is_long) = (first + (lane >> shift), T::ZERO, false);
        if number < count {
            let own = run(number);
            is_long = own.len() as u32 > MOST_STEPS << shift;
            if !is_long {
                sum = sum_every(own, id & (lanes - 1), lanes);
            }
        }
        // SAFETY: `first` and the ballot are the same throughout a wave.
        unsafe {
            sum = sum_lanes(thread, sum, lanes);
            let mut waiting = thread.ballot(is_long & leads);
            while waiting != 0 {
                let leader = waiting.trailing_zeros();
                let part = sum_every(run(first + (leader >> shift)), lane, width);
                let total = sum_lanes(thread, part, width);
                sum = if lane == leader { total } else { sum };
                waiting &= waiting - 1;
            }
        }
        if leads & (number < count) {
            take(number, sum);
        }
        first += threads >> shift;
    }
}
