//! Atomics and accumulators, against serial loops.

use warploom::prelude::*;
use warploom::{Result, atomic};
use warploom_testkit::{Random, is_slow, on_every_device};

use crate::assert_fails;

/// Applies one operation to each of the first three cells.
#[kernel]
fn extremes<T: Atomic>(value: &T, cells: Atomics<T>) {
    cells.add(0, *value);
    cells.min(1, *value);
    cells.max([2], *value);
}

#[kernel]
fn bitwise<T: AtomicInteger>(value: &T, cells: Atomics<T, 2>) {
    cells.and([0, 0], *value);
    cells.or([0, 1], *value);
    cells.xor([1, 0], *value);
}

/// Records what each call found in a counter, in a swapped cell and in a cell that only the first may claim.
#[kernel]
fn old_values(#[index] i: usize, found: &mut [u64], cells: Atomics<u64>, claim: Atomics<f32>) {
    found[0] = cells.add(0, 1);
    found[1] = cells.swap(1, i as u64 + 1);
    found[2] = claim.compare_exchange(0, f32::NAN, i as f32).is_nan() as u64;
}

/// The last call to finish adds up what all have written.
#[kernel]
fn hand_over(#[index] i: usize, values: Scatter<u32>, state: Atomics<u32>) {
    // SAFETY: every access is atomic.
    unsafe {
        atomic::store(values.address([i]), i as u32);
        atomic::fence();
        if state.add(0, 1) as usize + 1 == values.len() {
            atomic::fence();
            let mut sum = 0;
            for other in 0..values.len() {
                sum += atomic::load_acquire(values.address([other]) as *const u32);
            }
            atomic::store_release(state.address(1), sum);
            state.store(2, state.load(0));
        }
    }
}

#[kernel]
fn tally<T: Summand>(bin: &u32, weight: T, bins: Accumulate<T>) {
    bins.add(*bin as usize, weight);
}

#[kernel]
fn tally_twice(bin: &u32, table: Accumulate<f64, 2>, parity: Accumulate<i64>) -> u64 {
    let bin = *bin as usize;
    table.add([bin % 7, bin % 5], 0.5);
    parity.add(bin % 2, -1);
    bin as u64
}

fn check_extremes<T: Atomic>(start: [T; 3], values: &[T], expected: [T; 3], stream: &Stream) -> Result<()> {
    let mut cells = Array::from_slice(&start, stream)?;
    extremes(&Array::from_slice(values, stream)?, &mut cells).run(stream)?;
    assert_eq!(cells.to_vec(stream)?, expected);
    Ok(())
}

fn random_bins(count: usize, bins: usize) -> Vec<u32> {
    let mut random = Random::new(bins as u64);
    (0..count).map(|_| random.below(bins) as u32).collect()
}

fn check_tally<T: Summand>(count: usize, bins: usize, weight: T, stream: &Stream) -> Result<()> {
    let (values, mut expected) = (random_bins(count, bins), vec![T::ONE; bins]);
    values.iter().for_each(|&bin| expected[bin as usize] += weight);
    let mut counts = Array::filled(bins, T::ONE, stream)?;
    tally(&Array::from_slice(&values, stream)?, weight, &mut counts).run(stream)?;
    assert!(counts.to_vec(stream)? == expected, "{count} values in {bins} bins");
    Ok(())
}

on_every_device! {
    fn extremes_are_right_for_negatives(stream: &Stream) -> Result<()> {
        check_extremes([0.0, -1.0, -50.0], &[-7.5, -2.25, -30.0], [-39.75, -30.0, -2.25], stream)?;
        check_extremes([0.0f32, f32::NAN, -50.0], &[-7.5, -2.25, -30.0], [-39.75, -30.0, -2.25], stream)?;
        check_extremes([i32::MIN, 0, -50], &[-8, -3, 5, -30], [i32::MAX - 35, -30, 5], stream)?;
        check_extremes([0, 9, 0], &[u64::MAX, 3, 1 << 40], [(1 << 40) + 2, 3, u64::MAX], stream)
    }

    fn no_update_is_lost_under_contention(stream: &Stream) -> Result<()> {
        let count = if is_slow(stream) { 700 } else { 200_000 };
        let values: Vec<_> = (0..count).map(|i| f64::from(i * 7919 % count) - 500.0).collect();
        check_extremes([0.0; 3], &values, [values.iter().sum(), -500.0, f64::from(count) - 501.0], stream)
    }

    fn bits_are_cleared_set_and_flipped(stream: &Stream) -> Result<()> {
        let values: Vec<i64> = (0..333).map(|i| 1 << (i % 61) | i64::MIN).collect();
        let mut cells = Array::from_fn([2, 2], |index| if index == [0, 0] { -1 } else { 0 }, stream)?;
        bitwise(&Array::from_slice(&values, stream)?, &mut cells).run(stream)?;
        let flipped = values.iter().fold(0, |all, value| all ^ value);
        assert_eq!(cells.to_vec(stream)?, [i64::MIN, ((1 << 61) - 1) | i64::MIN, flipped, 0]);
        Ok(())
    }

    fn each_call_sees_another_old_value(stream: &Stream) -> Result<()> {
        let (mut found, mut cells) = (Array::zeros([500, 3], stream)?, Array::zeros(2, stream)?);
        let mut claim = Array::filled(1, f32::NAN, stream)?;
        old_values(&mut found, &mut cells, &mut claim).run(stream)?;
        let column = |column| found.view().indexed::<1>(1, column)?.to_vec(stream);
        let (mut tickets, mut swapped, claimed) = (column(0)?, column(1)?, column(2)?);
        swapped.push(cells.to_vec(stream)?[1]);
        tickets.sort_unstable();
        swapped.sort_unstable();
        assert!(tickets.into_iter().eq(0..500) && swapped.into_iter().eq(0..=500));
        assert_eq!((claimed.iter().sum::<u64>(), claimed[claim.to_vec(stream)?[0] as usize]), (1, 1));
        Ok(())
    }

    fn fences_order_writes_before_a_count(stream: &Stream) -> Result<()> {
        let (mut values, mut state) = (Array::zeros(1000, stream)?, Array::zeros(3, stream)?);
        hand_over(&mut values, &mut state).over(1000).run(stream)?;
        assert_eq!(state.to_vec(stream)?, [1000, 499_500, 1000]);
        Ok(())
    }

    fn accumulators_add_to_what_is_there(stream: &Stream) -> Result<()> {
        let many = if is_slow(stream) { 30_000 } else { 3_000_001 };
        for (count, bins) in [(many, 200), (many, 1), (many, 3001), (1000, 100_000), (9000, 19_000), (3, 200), (0, 5)] {
            check_tally(count, bins, 3u32, stream)?;
        }
        check_tally(many, 3, c64::new(0.5, -2.0), stream)
    }

    fn a_busy_element_of_a_large_array_loses_nothing(stream: &Stream) -> Result<()> {
        let (mut values, mut expected) = (random_bins(60_000, 50_000), vec![0.0; 50_000]);
        values.iter_mut().step_by(3).for_each(|bin| *bin = 777);
        values.iter().for_each(|&bin| expected[bin as usize] += 0.25);
        let mut sums = Array::zeros(50_000, stream)?;
        // Few blocks, so that each has enough points to pay for a cache.
        tally(&Array::from_slice(&values, stream)?, 0.25, &mut sums).policy(GridStride::new(128, 3)).run(stream)?;
        assert!(sums.to_vec(stream)? == expected);
        Ok(())
    }

    fn accumulators_of_any_layout_go_with_a_reduction(stream: &Stream) -> Result<()> {
        let (values, mut expected, mut odd) = (random_bins(40_000, 1000), [0.0; 35], 0);
        for &bin in &values {
            expected[(bin % 7 * 5 + bin % 5) as usize] += 0.5;
            odd += i64::from(bin % 2);
        }
        let bins = Array::from_slice(&values, stream)?;
        for stream in [stream, &GridStride::new(64, 3).on(stream)?] {
            let (mut table, mut parity) = (Array::zeros_in([7, 5], Order::ColumnMajor, stream)?, Array::zeros(2, stream)?);
            let total = tally_twice(&bins, &mut table, parity.view_mut().reversed(0)?).reduce(Sum, stream)?.get()?;
            assert_eq!(total, values.iter().map(|&bin| u64::from(bin)).sum());
            assert_eq!((table.to_vec(stream)?, parity.to_vec(stream)?), (expected.to_vec(), vec![-odd, odd - 40_000]));
        }
        Ok(())
    }

    fn a_bin_out_of_bounds_is_a_fault(stream: &Stream) -> Result<()> {
        let mut values = random_bins(30_000, 200);
        values[12_345] = 200;
        let (values, mut counts) = (Array::from_slice(&values, stream)?, Array::<u32>::zeros(200, stream)?);
        let outcome = tally(&values, 1, &mut counts).run(stream).and_then(|()| stream.synchronize());
        assert_fails(outcome, &["`tally` used `bins` out of bounds", "index [200]", "shape is [200]", "atomics.rs"]);
        let outcome = extremes(&values, counts.slice_mut(..2)?).run(stream).and_then(|()| stream.synchronize());
        assert_fails(outcome, &["`extremes`", "index [2]", "atomics.rs"]);
        Ok(())
    }
}
