//! Scans: their kinds, order, repeatability, faults and shared state.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;
use crate::reductions::{coordinate, value};

#[kernel]
fn count_call(calls: &mut u32) -> u32 {
    *calls += 1;
    *calls
}

#[kernel]
fn gather(#[index] i: usize, x: &[u32]) -> u32 {
    x[i]
}

#[kernel]
fn affine(#[index] i: u32) -> [u32; 2] {
    [2 * i + 1, i]
}

/// Composes maps `x -> a x + b`, which do not commute, and gives the image of 1. `WORDS` pads the accumulator.
#[device]
struct Compose<const WORDS: usize>;

#[device]
impl<const WORDS: usize> Reducer<[u32; 2]> for Compose<WORDS> {
    type Accumulator = [u32; WORDS];
    type Output = u32;

    fn identity() -> [u32; WORDS] {
        Self::lift([1, 0], 0)
    }

    fn lift(map: [u32; 2], _position: usize) -> [u32; WORDS] {
        let mut padded = [0; WORDS];
        padded[0] = map[0];
        padded[WORDS - 1] = map[1];
        padded
    }

    fn join(first: [u32; WORDS], then: [u32; WORDS]) -> [u32; WORDS] {
        let shift = then[0].wrapping_mul(first[WORDS - 1]).wrapping_add(then[WORDS - 1]);
        Self::lift([then[0].wrapping_mul(first[0]), shift], 0)
    }

    fn finish(map: [u32; WORDS]) -> u32 {
        map[0].wrapping_add(map[WORDS - 1])
    }
}

/// The sums that a kind of scan gives, and the total.
fn sums<T: Number>(values: &[T], kind: Scan) -> (Vec<T>, T) {
    let mut all = vec![T::ZERO];
    for (before, &value) in values.iter().enumerate() {
        all.push(all[before] + value);
    }
    let kept = usize::from(kind == Scan::Inclusive)..all.len() - usize::from(kind == Scan::Exclusive);
    (all[kept].to_vec(), all[values.len()])
}

fn check_composition<const WORDS: usize>(count: u32, stream: &Stream) -> Result<()> {
    let mut images = Array::zeros(count as usize, stream)?;
    affine().over(count).scan(Compose::<WORDS>, Scan::Inclusive, &mut images).run(stream)?;
    let mut image = 1u32;
    for (i, found) in (0..).zip(images.to_vec(stream)?) {
        image = image.wrapping_mul(2 * i + 1).wrapping_add(i);
        assert_eq!(found, image, "at {i}");
    }
    Ok(())
}

on_every_device! {
    fn a_range_need_not_start_at_zero_or_hold_anything(stream: &Stream) -> Result<()> {
        let (mut out, mut total) = (Array::filled(4, -1, stream)?, Scalar::new(-1, stream)?);
        coordinate().over(4..8).scan(Sum, Scan::Exclusive, &mut out).total_into(&mut total, stream)?;
        assert_eq!((out.to_vec(stream)?, total.get(stream)?), (vec![0, 4, 9, 15], 22));
        coordinate().over(6..6).scan(Sum, Scan::Exclusive, out.slice_mut(0..0)?).total_into(&mut total, stream)?;
        assert_eq!(total.get(stream)?, 0);
        assert_eq!(coordinate().over(6..6).scan(Sum, Scan::Offsets, out.slice_mut(3..4)?).total(stream)?.get()?, 0);
        assert_eq!(out.to_vec(stream)?, [0, 4, 9, 0]);
        Ok(())
    }

    fn every_kind_and_length_agrees_with_a_loop(stream: &Stream) -> Result<()> {
        let mut random = Random::new(1);
        for count in [0, 1, 3, 255, 257, 7936, 7937, 16_385, 40_003] {
            let values: Vec<_> = (0..count).map(|_| random.below(1000) as u32).collect();
            let x = Array::from_slice(&values, stream)?;
            for kind in [Scan::Inclusive, Scan::Exclusive, Scan::Offsets] {
                let expected = sums(&values, kind);
                let mut out = Array::filled(expected.0.len(), 77, stream)?;
                let total = value(&x).scan(Sum, kind, &mut out).total(stream)?.get()?;
                assert!((out.to_vec(stream)?, total) == expected, "{kind:?} of {count}");
                out.slice_mut(0..count)?.copy_from(&x, stream)?;
                let total = out.scan_in_place(Sum, kind).total(stream)?.get()?;
                assert!((out.to_vec(stream)?, total) == expected, "{kind:?} of {count}, in place");
            }
        }
        Ok(())
    }

    fn values_keep_their_order(stream: &Stream) -> Result<()> {
        check_composition::<2>(50_001, stream)?;
        check_composition::<3>(9_001, &GridStride::new(192, 3).on(stream)?)
    }

    /// Over 32 * 32 tiles.
    fn a_long_scan_climbs_three_levels_of_totals(stream: &Stream) -> Result<()> {
        check_composition::<4>(2_100_001, &ThreadDirect::new(64).on(stream)?)
    }

    fn a_box_is_scanned_by_rows_and_each_call_is_made_once(stream: &Stream) -> Result<()> {
        let mut calls = Array::zeros_in([130, 70], Order::ColumnMajor, stream)?;
        calls.copy_from(&Array::from_fn([130, 70], |[i, _]| i as u32, stream)?, stream)?;
        let mut out = Array::zeros(2 * 130 * 70, stream)?;
        count_call(&mut calls).scan(Sum, Scan::Inclusive, out.view_mut().stepped(0, -2)?).run(stream)?;
        let returned: Vec<_> = (0..130 * 70).map(|position| position / 70 + 1).collect();
        assert_eq!(calls.to_vec(stream)?, returned);
        assert_eq!(out.view().stepped(0, -2)?.to_vec(stream)?, sums(&returned, Scan::Inclusive).0);
        Ok(())
    }

    fn tiles_do_not_change_a_scans_order(stream: &Stream) -> Result<()> {
        let (x, mut out) = (Array::from_fn([70, 130], |[i, j]| (i ^ j) as u32, stream)?, Array::zeros(70 * 130, stream)?);
        value(&x).policy(Tiling::new([8, 8]).outer(Order::ColumnMajor)).scan(Sum, Scan::Inclusive, &mut out).run(stream)?;
        assert_eq!(out.to_vec(stream)?, sums(&x.to_vec(stream)?, Scan::Inclusive).0);
        Ok(())
    }

    fn floats_give_the_same_bits_every_time_and_at_any_address(stream: &Stream) -> Result<()> {
        let mut random = Random::new(2);
        let count = if stream.device().limits().multiprocessors > 16 { 5_000_001 } else { 70_001 };
        let values: Vec<f64> = (0..count).map(|_| random.unit() - 0.4).collect();
        let mut room = Array::zeros(count + 3, stream)?;
        let mut scan_at = |start: usize| {
            let mut x = room.slice_mut(start..start + count)?;
            x.copy_from_slice(&values, stream)?;
            let total = x.scan_in_place(Sum, Scan::Inclusive).total(stream)?.get()?;
            Ok::<_, warploom::Error>((x.to_vec(stream)?, total))
        };
        let first = scan_at(0)?;
        assert_eq!(first.0[count - 1], first.1);
        let serial = sums(&values, Scan::Inclusive).0;
        assert!(first.0.iter().zip(serial).all(|(ours, serial)| (ours - serial).abs() < 1e-12 * count as f64));
        for start in [0, 1, 3] {
            assert!(scan_at(start)? == first);
        }
        if stream.device().is_cpu() {
            let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
            assert!(alone.install(|| scan_at(0))? == first);
        }
        Ok(())
    }

    fn a_recorded_scan_outlives_one_of_the_largest_accumulators(stream: &Stream) -> Result<()> {
        let (mut x, mut total) = (Array::filled(9_000, 1u32, stream)?, Scalar::new(0, stream)?);
        let recording = stream.record(|stream| x.scan_in_place(Sum, Scan::Inclusive).total_into(&mut total, stream))?;
        recording.replay()?;
        assert_eq!(total.get(stream)?, 9_000);
        check_composition::<256>(520, &ThreadDirect::new(64).on(stream)?)?;
        recording.replay()?;
        assert_eq!(total.get(stream)?, 9_000 * 9_001 / 2);
        Ok(())
    }

    fn host_threads_share_a_stream(stream: &Stream) {
        let rounds = if warploom_testkit::is_slow(stream) { 5 } else { 200 };
        std::thread::scope(|scope| {
            for thread in 1..=8u64 {
                scope.spawn(move || {
                    let own = stream.device().stream().unwrap();
                    let (x, mut out) = (Array::filled(5_000, thread, stream).unwrap(), Array::zeros(5_000, stream).unwrap());
                    for stream in [stream, stream, &own].into_iter().cycle().take(rounds) {
                        let total = value(&x).scan(Sum, Scan::Inclusive, &mut out).total(stream).unwrap();
                        assert_eq!(total.get().unwrap(), 5_000 * thread);
                        assert!(out.to_vec(stream).unwrap().into_iter().eq((1..=5_000).map(|i| i * thread)));
                    }
                });
            }
        });
    }

    fn a_fault_is_an_error_and_the_next_scan_is_right(stream: &Stream) -> Result<()> {
        let (x, mut out) = (Array::filled(40_000, 1, stream)?, Array::zeros(40_000, stream)?);
        for length in [0, 17_000, 39_999] {
            let total = gather(x.slice(0..length)?).over(40_000).scan(Sum, Scan::Inclusive, &mut out).total(stream);
            assert_fails(total.and_then(|total| total.get()), &["kernel `gather`", "out of bounds", "scans.rs"]);
        }
        assert_eq!(gather(&x).over(40_000).scan(Sum, Scan::Inclusive, &mut out).total(stream)?.get()?, 40_000);
        assert!(out.to_vec(stream)?.into_iter().eq(1..=40_000));
        Ok(())
    }

    fn an_output_of_the_wrong_length_is_left_alone(stream: &Stream) -> Result<()> {
        let mut out = Array::filled(4, -1, stream)?;
        let scan = coordinate().over(4).scan(Sum, Scan::Offsets, &mut out).run(stream);
        assert_fails(scan, &["`coordinate`", "4 points gives 5 results", "holds 4"]);
        assert_fails(out.slice_mut(0..0)?.scan_in_place(Sum, Scan::Offsets).run(stream), &["holds 0"]);
        assert_eq!(out.to_vec(stream)?, [-1; 4]);
        Ok(())
    }
}
