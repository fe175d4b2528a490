//! The phases that fold: a team's reductions and scans.
//!
//! Their order depends only on the device, the team's size and the number of values, so every run gives the same bits.

use std::ops::Range;

use super::Team;
use super::builtin::strided;
use crate::lang::{Element, on_gpu};
use crate::{Reducer, Tile, device};

/// The accumulators of a CPU's reduction, which are enough to hide the latency of an addition.
const CPU_LANES: usize = 8;

/// Folds the values of a range on the CPU. `value` is given a position in the range.
#[device]
#[inline(always)]
fn fold_in_lanes<T: Element, R: Reducer<T>>(count: usize, value: impl Fn(usize) -> T) -> R::Accumulator {
    let (whole, mut total) = (count - count % CPU_LANES, R::identity());
    if whole > 0 {
        let mut lanes = [total; CPU_LANES];
        strided(0, whole, CPU_LANES, |first| {
            for (lane, sum) in lanes.iter_mut().enumerate() {
                *sum = R::join(*sum, R::lift(value(first + lane), first + lane));
            }
        });
        for sum in lanes {
            total = R::join(total, sum);
        }
    }
    for position in whole..count {
        total = R::join(total, R::lift(value(position), position));
    }
    total
}

#[device]
impl<I: Element> Team<I> {
    /// Folds what `value` gives for each number below `count`.
    #[inline(always)]
    pub fn reduce<T: Element, R: Reducer<T>>(
        &mut self,
        count: usize,
        _reducer: R,
        value: impl Fn(usize) -> T,
    ) -> R::Output {
        // SAFETY: the whole team meets, and all of it folds the same slots.
        R::finish(unsafe {
            self.threads(|thread| {
                if !on_gpu() {
                    return fold_in_lanes::<T, R>(count, &value);
                }
                let mut own = R::identity();
                thread.share(count, |number| own = R::join(own, R::lift(value(number), number)));
                thread.reduce_accumulators::<T, R>(own)
            })
        })
    }

    /// For each element `i` of a tile, folds `value(i, k)` over `k` in `range(i)`, and calls `store` with the result.
    ///
    /// On a GPU each range is shared by `lanes` neighbouring threads, rounded up to a power of two and at most a wave.
    /// About the usual length of a range is best, and it should be a constant.
    #[inline(always)]
    pub fn each_reduce<T: Element, V: Element, R: Reducer<V>>(
        &mut self,
        tile: &mut Tile<'_, T>,
        lanes: usize,
        _reducer: R,
        range: impl Fn(usize) -> Range<usize>,
        value: impl Fn(usize, usize) -> V,
        store: impl Fn(usize, R::Output, &mut T),
    ) {
        let (cells, length) = (tile.cells, tile.len());
        // SAFETY: all lanes of a wave make the same turns, and one thread writes each element of the borrowed tile.
        unsafe {
            self.threads(|thread| {
                let lanes = lanes.min(thread.wave_width()).next_power_of_two();
                let (shift, lane) = (lanes.trailing_zeros(), thread.id() & (lanes - 1));
                let (group, groups) = (thread.id() >> shift, thread.count() >> shift);
                strided(0, length, groups, |first| {
                    let (i, mut own) = (first + group, R::identity());
                    thread.attempt(|| {
                        if i < length {
                            let Range { start, end } = range(i);
                            strided(lane, end.saturating_sub(start), lanes, |step| {
                                own = R::join(own, R::lift(value(i, start + step), step));
                            });
                        }
                    });
                    let total = thread.reduce_lanes::<V, R>(own, lanes);
                    thread.attempt(|| {
                        if i < length && lane == 0 {
                            store(i, R::finish(total), &mut *cells.address_unchecked([i]));
                        }
                    });
                });
            });
        }
    }

    /// Replaces each element of a tile by the fold of those before it, and gives the fold of all.
    ///
    /// Elements are joined in their order, so the reducer need not be commutative.
    #[inline(always)]
    pub fn exclusive_scan<T: Element, R: Reducer<T, Output = T>>(&mut self, tile: &mut Tile<'_, T>, _reducer: R) -> T {
        self.scan::<T, R>(tile, false)
    }

    /// As [`exclusive_scan`](Self::exclusive_scan), but each element's fold takes in the element itself.
    #[inline(always)]
    pub fn inclusive_scan<T: Element, R: Reducer<T, Output = T>>(&mut self, tile: &mut Tile<'_, T>, _reducer: R) -> T {
        self.scan::<T, R>(tile, true)
    }

    #[inline(always)]
    fn scan<T: Element, R: Reducer<T, Output = T>>(&mut self, tile: &mut Tile<'_, T>, inclusive: bool) -> T {
        let (cells, length) = (tile.cells, tile.len());
        // SAFETY: each thread has its own run of the borrowed tile, and the whole team meets and gets one total.
        R::finish(unsafe {
            self.threads(|thread| {
                // Runs of an odd length start in different banks.
                let run = length.div_ceil(thread.count()) | 1;
                let (start, end) = (length.min(run * thread.id()), length.min(run * (thread.id() + 1)));
                let (mut running, mut total) = (R::identity(), R::identity());
                if on_gpu() {
                    let mut own = running;
                    thread.attempt(|| {
                        for i in start..end {
                            own = R::join(own, R::lift(*cells.address_unchecked([i]), i));
                        }
                    });
                    (running, total) = thread.scan_accumulators::<T, R>(own);
                }
                thread.attempt(|| {
                    for i in start..end {
                        let element = cells.address_unchecked([i]);
                        let through = R::join(running, R::lift(*element, i));
                        *element = R::finish(if inclusive { through } else { running });
                        running = through;
                    }
                });
                if on_gpu() { total } else { running }
            })
        })
    }
}
