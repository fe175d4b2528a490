//! Reductions, scans and broadcasts of one value a thread, over a wave or a team.
//!
//! Values are joined in the order of the threads, by a fixed tree. The `_accumulators` forms leave the waves' slots in
//! use, so a barrier must come before the next.

use super::Thread;
use super::builtin::{team_slot, wave_slots};
use crate::lang::{Element, on_gpu};
use crate::{Reducer, device};

/// The steps of a tree over the widest wave.
const MOST_STEPS: usize = 6;

#[device]
impl Thread<'_> {
    /// A join that keeps the thread with its wave even if it faults.
    #[inline(always)]
    fn join<T: Element, R: Reducer<T>>(&mut self, left: R::Accumulator, right: R::Accumulator) -> R::Accumulator {
        let mut joined = left;
        self.attempt(|| joined = R::join(left, right));
        joined
    }

    /// # Safety
    ///
    /// It is a meeting of the wave.
    #[inline(always)]
    pub(super) unsafe fn reduce_lanes<T: Element, R: Reducer<T>>(
        &mut self,
        own: R::Accumulator,
        lanes: usize,
    ) -> R::Accumulator {
        let mut total = own;
        #[unroll]
        for step in 0..MOST_STEPS {
            let distance = 1usize << step;
            if distance < lanes.min(self.wave_width()) {
                // SAFETY: the caller's promise.
                let other = unsafe { self.shuffle_xor(total, distance) };
                let (left, right) = if self.lane() & distance == 0 { (total, other) } else { (other, total) };
                total = self.join::<T, R>(left, right);
            }
        }
        total
    }

    /// What the lower lanes hold, and that joined with its own.
    ///
    /// # Safety
    ///
    /// It is a meeting of the wave.
    #[inline(always)]
    unsafe fn scan_lanes<T: Element, R: Reducer<T>>(
        &mut self,
        own: R::Accumulator,
    ) -> (R::Accumulator, R::Accumulator) {
        let mut through = own;
        #[unroll]
        for step in 0..MOST_STEPS {
            let distance = 1usize << step;
            if distance < self.wave_width() {
                // SAFETY: the caller's promise.
                let lower = unsafe { self.shuffle_up(through, distance) };
                if self.lane() >= distance {
                    through = self.join::<T, R>(lower, through);
                }
            }
        }
        // SAFETY: the caller's promise.
        let before = unsafe { self.shuffle_up(through, 1) };
        (if self.lane() == 0 { R::identity() } else { before }, through)
    }

    /// What the lower waves hold, and what all do, given each wave's total in its last lane.
    ///
    /// # Safety
    ///
    /// It is a meeting of the team, and the slots are free.
    #[inline(always)]
    unsafe fn scan_waves<T: Element, R: Reducer<T>>(
        &mut self,
        last: R::Accumulator,
    ) -> (R::Accumulator, R::Accumulator) {
        let mut before = R::identity();
        if !on_gpu() {
            return (before, last);
        }
        let slots = wave_slots::<R::Accumulator>();
        // SAFETY: each wave writes its own slot, and all are read after the barrier.
        unsafe {
            if self.lane() + 1 == self.wave_width() {
                *slots.add(self.wave()) = last;
            }
            self.barrier();
            let mut total = *slots;
            for wave in 1..self.count() >> self.wave_width().trailing_zeros() {
                before = if wave == self.wave() { total } else { before };
                total = R::join(total, *slots.add(wave));
            }
            (before, total)
        }
    }

    /// # Safety
    ///
    /// It is a meeting of the team, and the slots are free.
    #[inline(always)]
    pub(super) unsafe fn reduce_accumulators<T: Element, R: Reducer<T>>(
        &mut self,
        own: R::Accumulator,
    ) -> R::Accumulator {
        // SAFETY: the caller's promise.
        unsafe {
            let wave_total = self.reduce_lanes::<T, R>(own, self.wave_width());
            self.scan_waves::<T, R>(wave_total).1
        }
    }

    /// What the lower threads hold, and what all do.
    ///
    /// # Safety
    ///
    /// It is a meeting of the team, and the slots are free.
    #[inline(always)]
    pub(super) unsafe fn scan_accumulators<T: Element, R: Reducer<T>>(
        &mut self,
        own: R::Accumulator,
    ) -> (R::Accumulator, R::Accumulator) {
        // SAFETY: the caller's promise.
        unsafe {
            let (in_wave, through) = self.scan_lanes::<T, R>(own);
            let (lower_waves, total) = self.scan_waves::<T, R>(through);
            (self.join::<T, R>(lower_waves, in_wave), total)
        }
    }

    /// Gives every thread the value that one of them has. A barrier must come before the slots are used again.
    ///
    /// # Safety
    ///
    /// It is a meeting of the team, the slots are free, and unless it has failed exactly one thread has a value.
    #[inline(always)]
    pub(super) unsafe fn publish<T: Element>(&mut self, value: Option<T>) -> T {
        if !on_gpu() {
            return value.unwrap();
        }
        let slot = team_slot::<T>();
        // SAFETY: one thread writes the slot, and all read it after the barrier.
        unsafe {
            if let Some(value) = value {
                *slot = value;
            }
            self.barrier();
            *slot
        }
    }

    /// Folds the values of each aligned group of `lanes` lanes, and gives the result to all of them. `lanes` is a power
    /// of two; a greater one than the wave's width stands for that.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the wave, whose lanes agree on `lanes`.
    #[inline(always)]
    pub unsafe fn wave_reduce<T: Element, R: Reducer<T>>(&mut self, _reducer: R, value: T, lanes: usize) -> R::Output {
        let own = R::lift(value, self.lane() & (lanes - 1));
        // SAFETY: the caller's promise.
        R::finish(unsafe { self.reduce_lanes::<T, R>(own, lanes) })
    }

    /// Folds the values of the lower lanes, and those of the whole wave.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the wave.
    #[inline(always)]
    pub unsafe fn wave_scan<T: Element, R: Reducer<T>>(&mut self, _reducer: R, value: T) -> (R::Output, R::Output) {
        let own = R::lift(value, self.lane());
        // SAFETY: the caller's promise.
        unsafe {
            let (before, through) = self.scan_lanes::<T, R>(own);
            let total = self.shuffle(through, self.wave_width() - 1);
            (R::finish(before), R::finish(total))
        }
    }

    /// Folds the values of the whole team, and gives the result to all of it. It is also a barrier.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the team.
    #[inline(always)]
    pub unsafe fn reduce<T: Element, R: Reducer<T>>(&mut self, _reducer: R, value: T) -> R::Output {
        let own = R::lift(value, self.id());
        // SAFETY: the caller's promise, and the barrier frees the slots.
        unsafe {
            let total = self.reduce_accumulators::<T, R>(own);
            self.barrier();
            R::finish(total)
        }
    }

    /// Folds the values of the lower threads, and those of the whole team. It is also a barrier.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the team.
    #[inline(always)]
    pub unsafe fn scan<T: Element, R: Reducer<T>>(&mut self, _reducer: R, value: T) -> (R::Output, R::Output) {
        let own = R::lift(value, self.id());
        // SAFETY: the caller's promise, and the barrier frees the slots.
        unsafe {
            let (before, total) = self.scan_accumulators::<T, R>(own);
            self.barrier();
            (R::finish(before), R::finish(total))
        }
    }

    /// Gives the whole team the value of thread `from`. It is also a barrier.
    ///
    /// # Safety
    ///
    /// It is a [meeting](Self#meetings) of the team, whose threads agree on `from`, which is one of them.
    #[inline(always)]
    pub unsafe fn broadcast<T: Element>(&mut self, value: T, from: usize) -> T {
        // SAFETY: the caller's promise, and the barrier frees the slot.
        unsafe {
            let value = self.publish(if self.id() == from { Some(value) } else { None });
            self.barrier();
            value
        }
    }
}
