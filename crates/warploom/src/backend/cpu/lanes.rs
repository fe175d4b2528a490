//! A reduction's accumulators on the CPU, of which there are many so that they fill vector registers.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::Consumer;
use crate::Reducer;
use crate::lang::Element;

/// `LANES` values, stored word by word: all first words, then all second words. So each field of a struct lies beside
/// the same field of the others, as in a vector register.
#[repr(C, align(64))]
struct Columns<A, const LANES: usize>(MaybeUninit<[A; LANES]>);

impl<A: Copy, const LANES: usize> Columns<A, LANES> {
    const WORD: usize = if align_of::<A>() < 8 { align_of::<A>() } else { 8 };

    /// # Safety
    ///
    /// The lane exists, and has been set.
    #[inline(always)]
    unsafe fn get(&self, lane: usize) -> A {
        let mut value = MaybeUninit::<A>::uninit();
        let (from, to) = (self.0.as_ptr().cast::<u8>(), value.as_mut_ptr().cast::<u8>());
        // SAFETY: each word lies within both, and together they are the value that was set.
        unsafe {
            for word in 0..size_of::<A>() / Self::WORD {
                to.add(word * Self::WORD)
                    .copy_from_nonoverlapping(from.add((word * LANES + lane) * Self::WORD), Self::WORD);
            }
            value.assume_init()
        }
    }

    /// # Safety
    ///
    /// The lane exists.
    #[inline(always)]
    unsafe fn set(&mut self, lane: usize, value: A) {
        let (from, to) = ((&raw const value).cast::<u8>(), self.0.as_mut_ptr().cast::<u8>());
        for word in 0..size_of::<A>() / Self::WORD {
            // SAFETY: the word lies within both.
            unsafe {
                to.add((word * LANES + lane) * Self::WORD)
                    .copy_from_nonoverlapping(from.add(word * Self::WORD), Self::WORD)
            };
        }
    }
}

/// The lanes that take the end of a row.
const ROW_LANES: usize = 8;

/// Deals each run out to `LANES` accumulators, and what is left of it to one more.
pub(crate) struct Lanes<T: Element, R: Reducer<T>, const LANES: usize> {
    /// All are set, if they are used.
    lanes: Columns<R::Accumulator, LANES>,
    lanes_used: bool,
    /// Whether there has been a run. More than one are the rows of a box, whose many ends add up.
    started: bool,
    rest: R::Accumulator,
    reducer: PhantomData<(T, R)>,
}

impl<T: Element, R: Reducer<T>, const LANES: usize> Lanes<T, R, LANES> {
    /// Deals steps to the first `COUNT` lanes for as long as each gets one, and gives the next step.
    ///
    /// # Safety
    ///
    /// Those lanes exist, and have been set.
    #[inline(always)]
    unsafe fn deal<const COUNT: usize>(
        &mut self,
        position: usize,
        steps: Range<usize>,
        call: &impl Fn(usize) -> T,
    ) -> usize {
        let mut step = steps.start;
        while steps.end - step >= COUNT {
            let mut lane = 0;
            while lane < COUNT {
                let term = R::lift(call(step + lane), position + step + lane);
                // SAFETY: the caller's promise.
                unsafe { self.lanes.set(lane, R::join(self.lanes.get(lane), term)) };
                lane += 1;
            }
            step += COUNT;
        }
        step
    }
}

impl<T: Element, R: Reducer<T>, const LANES: usize> Consumer<T> for Lanes<T, R, LANES> {
    type Total = R::Accumulator;

    #[inline(always)]
    fn new() -> Self {
        Self {
            lanes: Columns(MaybeUninit::uninit()),
            lanes_used: false,
            started: false,
            rest: R::identity(),
            reducer: PhantomData,
        }
    }

    #[inline(always)]
    fn run(&mut self, position: usize, length: usize, call: impl Fn(usize) -> T) {
        let (mut step, is_row) = (0, std::mem::replace(&mut self.started, true) && LANES > ROW_LANES);
        if LANES > 1 && length >= if is_row { ROW_LANES } else { LANES } {
            if !std::mem::replace(&mut self.lanes_used, true) {
                // SAFETY: these are the lanes.
                (0..LANES).for_each(|lane| unsafe { self.lanes.set(lane, R::identity()) });
            }
            // SAFETY: all lanes have been set.
            unsafe {
                step = self.deal::<LANES>(position, step..length, &call);
                if is_row {
                    step = self.deal::<ROW_LANES>(position, step..length, &call);
                }
            }
        }
        while step < length {
            self.rest = R::join(self.rest, R::lift(call(step), position + step));
            step += 1;
        }
    }

    #[inline(always)]
    fn total(self) -> R::Accumulator {
        if self.lanes_used {
            // SAFETY: lanes that are used have been set.
            R::join(unsafe { join_lanes::<T, R, LANES>(&mut { self.lanes }) }, self.rest)
        } else {
            self.rest
        }
    }
}

/// Joins lanes pairwise. If it were inlined, its last step would make LLVM vectorise the main loop two lanes wide.
///
/// # Safety
///
/// All lanes have been set.
#[inline(never)]
unsafe fn join_lanes<T: Element, R: Reducer<T>, const LANES: usize>(
    lanes: &mut Columns<R::Accumulator, LANES>,
) -> R::Accumulator {
    // SAFETY: the caller's promise.
    unsafe {
        for half in (0..LANES.ilog2()).rev().map(|level| 1 << level) {
            for lane in 0..half {
                lanes.set(lane, R::join(lanes.get(lane), lanes.get(lane + half)));
            }
        }
        lanes.get(0)
    }
}
