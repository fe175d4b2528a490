//! A warm launch allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use warploom::prelude::*;
use warploom::{Platform, Result};
use warploom_testkit::on_every_device;

use crate::launches::increment;
use crate::reductions::value;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the terms are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the terms are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the terms are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[kernel]
fn stage(#[index] mut team: Team, mut scratch: Tile<f64>, sums: Accumulate<f64>) {
    team.each(&mut scratch, |i, x| *x += i as f64);
    team.range(scratch.len(), |i| sums.add(i, scratch[i]));
}

on_every_device! {
    fn a_warm_launch_allocates_nothing(stream: &Stream) -> Result<()> {
        if stream.device().properties().is_some_and(|gpu| gpu.platform == Platform::Emulated) {
            warploom_testkit::skip("the emulator allocates its threads");
            return Ok(());
        }
        let (mut x, mut total) = (Array::<f64>::zeros(5000, stream)?, Scalar::new(0.0, stream)?);
        let mut count_round = || -> Result<usize> {
            let before = ALLOCATIONS.get();
            increment(&mut x).run(stream)?;
            value(&x).reduce_into(Sum, &mut total, stream)?;
            value(&x).reduce(Sum, stream)?.get()?;
            stage(Scratch::zeroed(100), x.slice_mut(..100)?).over(1).run(stream)?;
            Ok(ALLOCATIONS.get() - before)
        };
        // Memory that a thread keeps may first be lent to a smaller request.
        count_round()?;
        count_round()?;
        assert_eq!(count_round()?, 0);
        Ok(())
    }
}
