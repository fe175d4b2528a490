//! Every legal policy covers every index once, and an illegal one is refused with the limit.

use std::sync::atomic::{AtomicBool, Ordering};

use warploom::prelude::*;
use warploom::{EmulatedOptions, Grid, Result};
use warploom_testkit::on_every_device;

use crate::assert_fails;
use crate::launches::increment;
use crate::reductions::{FirstGreatest, value};

/// Asks for far more blocks than any device has.
#[derive(Clone)]
struct Greedy(u32);

impl Policy for Greedy {
    fn grid(&self, _items: u64) -> Grid {
        Grid { blocks: u64::MAX, threads: self.0 }
    }

    fn check(&self, _device: &Device) -> Result<()> {
        Ok(())
    }
}

fn whole_waves() -> [Box<dyn Policy>; 7] {
    [
        Box::new(ThreadDirect::new(256)),
        Box::new(GridStride::new(64, 3)),
        Box::new(BlockReduce::new(1024, 0)),
        Box::new(BlockReduce::new(64, 5)),
        Box::new(BlockReduceAtomic::new(192, 0)),
        Box::new(BlockReduceAtomic::new(256, 1)),
        Box::new(Greedy(128)),
    ]
}

on_every_device! {
    fn every_policy_visits_every_index_once(stream: &Stream) -> Result<()> {
        let mut x = Array::<u32>::zeros(10_007, stream)?;
        for policy in whole_waves() {
            increment(&mut x).policy(&policy).run(stream)?;
            increment(&mut x).over(5..5).policy(&policy).run(stream)?;
        }
        increment(&mut x).policy(ThreadDirect::new(1)).run(stream)?;
        increment(&mut x).policy(GridStride::new(33, 1)).run(stream)?;
        assert_eq!(x.to_vec(stream)?, [9; 10_007]);
        Ok(())
    }

    fn every_policy_reduces(stream: &Stream) -> Result<()> {
        let (x, ones) = (Array::from_fn(10_007, |[i]| -3.0 - i as f64, stream)?, Array::filled(100_000, 1.0, stream)?);
        for policy in whole_waves() {
            assert_eq!(value(&x).policy(&policy).reduce(Sum, stream)?.get()?, -3.0 * 10_007.0 - 10_006.0 * 10_007.0 / 2.0);
            assert_eq!(value(&x).policy(&policy).reduce(Max, stream)?.get()?, -3.0);
            assert_eq!(value(&x).over(0).policy(&policy).reduce(Min, stream)?.get()?, f64::INFINITY);
            assert_eq!(value(&ones).policy(&policy).reduce(FirstGreatest, stream)?.get()?, 0);
        }
        Ok(())
    }

    fn illegal_policies_are_refused_with_the_limit(stream: &Stream) -> Result<()> {
        let mut x = Array::<u32>::zeros(100, stream)?;
        assert_fails(increment(&mut x).policy(ThreadDirect::new(0)).run(stream), &["`increment`", "0 threads", "1024"]);
        assert_fails(increment(&mut x).policy(ThreadDirect::new(1025)).run(stream), &["1025 threads", "1024"]);
        assert_fails(increment(&mut x).policy(GridStride::new(64, 0)).run(stream), &["at least 1 block"]);
        assert_fails(BlockReduce::new(0, 0).on(stream), &["0 threads"]);
        if !stream.device().is_cpu() {
            let multiple = format!("multiple of {}", stream.device().limits().wave_width);
            assert_fails(BlockReduceAtomic::new(48, 0).check(stream.device()), &["48 threads", &multiple]);
            assert_fails(value(&x).policy(ThreadDirect::new(48)).reduce(Sum, stream), &[&multiple]);
            assert_fails(increment(&mut x).policy(Greedy(4096)).run(stream), &["4096 threads"]);
        }
        assert_eq!(value(&x).reduce(Sum, stream)?.get()?, 0);
        Ok(())
    }

    fn a_policy_on_a_stream_is_its_default(stream: &Stream) -> Result<()> {
        let (odd, mut x) = (ThreadDirect::new(33).on(stream)?, Array::<u32>::zeros(100, stream)?);
        increment(&mut x).run(&odd)?;
        assert_eq!(value(&x).reduce(Sum, &odd).is_ok(), stream.device().is_cpu(), "33 threads are no whole waves");
        assert_eq!(value(&x).policy(BlockReduce::new(64, 0)).reduce(Sum, &odd)?.get()?, 100);
        assert_eq!(value(&x).reduce(Sum, &odd.without_policy())?.get()?, 100);
        Ok(())
    }
}

#[test]
fn the_standard_policies_give_the_grids_of_sundials() {
    let grid = |blocks, threads| Grid { blocks, threads };
    assert_eq!(ThreadDirect::new(256).grid(1025), grid(5, 256));
    assert_eq!(GridStride::new(128, 7).grid(1 << 40), grid(7, 128));
    assert_eq!(BlockReduce::new(256, 0).grid(1025), grid(3, 256));
    assert_eq!(BlockReduceAtomic::new(64, 9).grid(1025), grid(9, 64));
}

#[test]
fn a_capped_grid_skips_no_work() -> Result<()> {
    if warploom_testkit::device("emulated32").is_none() {
        return Ok(());
    }
    let mut options = EmulatedOptions::new(32, 2);
    (options.limits.max_grid, options.limits.max_block) = (3, 64);
    let stream = Device::emulated(options)?.stream()?;
    let mut x = Array::<u32, 2>::zeros([3, 20_001], &stream)?;
    increment(&mut x).run(&stream)?;
    increment(x.slice_mut((.., 1..))?).policy(ThreadDirect::new(1)).run(&stream)?;
    assert_eq!(value(&x).reduce(Sum, &stream)?.get()?, 3 * 40_001);
    assert_eq!(value(&x).reduce(Max, &stream)?.get()?, 2);
    Ok(())
}

#[test]
fn the_tiles_of_a_users_policy_are_checked() -> Result<()> {
    struct Unchecked(Tiling);

    impl Policy for Unchecked {
        fn grid(&self, _items: u64) -> Grid {
            Grid { blocks: 1, threads: 64 }
        }

        fn tiling(&self) -> Option<&Tiling> {
            Some(&self.0)
        }
    }

    let stream = Device::cpu().stream()?;
    let mut x = Array::<u32>::zeros(4, &stream)?;
    assert_fails(increment(&mut x).policy(Unchecked(Tiling::new([0]))).run(&stream), &["tile [0] has no points"]);
    Ok(())
}

#[test]
fn a_policy_cannot_swap_its_tiles_after_they_are_checked() -> Result<()> {
    struct Fickle(AtomicBool, [Tiling; 2]);

    impl Policy for Fickle {
        fn grid(&self, _items: u64) -> Grid {
            Grid { blocks: 1, threads: 64 }
        }

        fn tiling(&self) -> Option<&Tiling> {
            Some(&self.1[usize::from(self.0.swap(true, Ordering::Relaxed))])
        }
    }

    let stream = Device::cpu().stream()?;
    let mut x = Array::<u32>::zeros(4, &stream)?;
    increment(&mut x).policy(Fickle(false.into(), [Tiling::new([2]), Tiling::new([0])])).run(&stream)?;
    assert_eq!(x.to_vec(&stream)?, [1; 4]);
    Ok(())
}
