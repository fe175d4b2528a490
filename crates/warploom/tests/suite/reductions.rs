//! Reductions: their values, identities, repeatability and destinations.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, on_every_device};

#[kernel]
pub fn value<T: Element>(x: &T) -> T {
    *x
}

#[kernel]
fn product<T: Number>(x: &T, y: &T) -> T {
    *x * *y
}

#[kernel]
fn weigh(#[index] [i, j]: [i32; 2]) -> i32 {
    10 * i + j
}

#[kernel]
pub fn coordinate(#[index] i: i64) -> i64 {
    i
}

#[kernel]
fn one() -> u64 {
    1
}

#[kernel]
fn double_and_give(x: &mut i64) -> i64 {
    *x *= 2;
    *x
}

/// The position of the first of the greatest values.
#[device]
pub struct FirstGreatest;

#[device]
impl Reducer<f32> for FirstGreatest {
    type Accumulator = (f32, usize);
    type Output = usize;
    const READS_POSITION: bool = true;

    fn identity() -> (f32, usize) {
        (f32::NEG_INFINITY, usize::MAX)
    }

    fn lift(value: f32, position: usize) -> (f32, usize) {
        (value, position)
    }

    fn join(left: (f32, usize), right: (f32, usize)) -> (f32, usize) {
        if left.0 > right.0 || (left.0 == right.0 && left.1 < right.1) { left } else { right }
    }

    fn finish(total: (f32, usize)) -> usize {
        total.1
    }
}

fn noise(length: usize) -> Vec<f32> {
    let mut random = Random::new(7);
    (0..length).map(|_| (random.unit() - 0.5) as f32).collect()
}

on_every_device! {
    fn sums_are_exact_at_any_length(stream: &Stream) -> Result<()> {
        let x = Array::from_fn(70_003, |[i]| i as f64, stream)?;
        for length in [0, 1, 31, 1024, 2049, 70_003] {
            let part = x.slice(..length)?;
            let expected: f64 = (0..length).map(|i| (i * i) as f64).sum();
            assert_eq!(product(part, part).reduce(Sum, stream)?.get()?, expected, "length {length}");
        }
        Ok(())
    }

    fn small_and_compound_types_reduce(stream: &Stream) -> Result<()> {
        let bytes = Array::from_fn(20_000, |[i]| (i % 201) as u8 + 3, stream)?;
        assert_eq!(value(&bytes).reduce(Max, stream)?.get()?, 203);
        let complex = Array::filled(5000, c64::new(1.0, -2.0), stream)?;
        assert_eq!(value(&complex).reduce(Sum, stream)?.get()?, c64::new(5000.0, -10_000.0));
        Ok(())
    }

    fn extremes_have_the_right_identity_and_let_nan_win(stream: &Stream) -> Result<()> {
        let extremes = |values: &[f64]| -> Result<_> {
            let x = Array::from_slice(values, stream)?;
            Ok((value(&x).reduce(Min, stream)?.get()?, value(&x).reduce(Max, stream)?.get()?))
        };
        assert_eq!(extremes(&[-8.0, -3.0])?, (-8.0, -3.0));
        assert_eq!(extremes(&[])?, (f64::INFINITY, f64::NEG_INFINITY));
        assert_eq!(extremes(&[f64::INFINITY])?.0, f64::INFINITY);
        for position in [0, 2500, 4999] {
            let mut values = vec![1.0; 5000];
            values[position] = f64::NAN;
            let (least, greatest) = extremes(&values)?;
            assert!(least.is_nan() && greatest.is_nan());
        }
        Ok(())
    }

    fn bounds_may_be_negative_or_large(stream: &Stream) -> Result<()> {
        assert_eq!(weigh().over([-3..2, -2..1]).reduce(Sum, stream)?.get()?, -165);
        let start = 1i64 << 40;
        assert_eq!(coordinate().over(start..start + 1000).reduce(Sum, stream)?.get()?, 1000 * start + 499_500);
        Ok(())
    }

    fn counts_are_not_cut_to_32_bits(stream: &Stream) -> Result<()> {
        if warploom_testkit::is_slow(stream) || (stream.device().is_cpu() && cfg!(debug_assertions)) {
            warploom_testkit::skip("four billion calls need a GPU or a release build");
            return Ok(());
        }
        assert_eq!(one().over((1u64 << 32) + 7).reduce(Sum, stream)?.get()?, 4_294_967_303);
        Ok(())
    }

    fn the_bits_depend_on_neither_address_nor_stride(stream: &Stream) -> Result<()> {
        let values = noise(50_001);
        let mut memory = Array::zeros(110_000, stream)?;
        let mut sums = Vec::new();
        for (offset, stride) in [(0, 1), (1, 1), (3, 2), (50_000, -1)] {
            let mut x = memory.view_mut().strided(offset, [values.len()], [stride])?;
            x.copy_from_slice(&values, stream)?;
            sums.push(value(&x).reduce(Sum, stream)?.get()?);
        }
        assert!(sums.iter().all(|sum| sum.to_bits() == sums[0].to_bits()), "{sums:?}");
        assert!((f64::from(sums[0]) - values.iter().map(|&x| f64::from(x)).sum::<f64>()).abs() < 1e-3);
        Ok(())
    }

    fn a_kernel_writes_and_reduces_into_the_device(stream: &Stream) -> Result<()> {
        let (mut x, mut totals) = (Array::from_fn(9001, |[i]| i as i64, stream)?, Array::filled(3, -1, stream)?);
        double_and_give(&mut x).reduce_into(Sum, totals.at_mut(1)?, stream)?;
        double_and_give(&mut x).over(0..0).reduce_into(Sum, totals.at_mut(2)?, stream)?;
        assert_eq!(totals.to_vec(stream)?, [-1, 9000 * 9001, 0]);
        assert_eq!(x.at(9000)?.get(stream)?, 18_000);
        Ok(())
    }

    fn a_reducer_sees_row_major_positions(stream: &Stream) -> Result<()> {
        let mut x = Array::<f32, 2>::zeros_in([50, 70], Order::ColumnMajor, stream)?;
        x.at_mut([20, 60])?.fill(5.0, stream)?;
        x.at_mut([21, 3])?.fill(5.0, stream)?;
        assert_eq!(value(&x).reduce(FirstGreatest, stream)?.get()?, 20 * 70 + 60);
        Ok(())
    }

    fn many_results_can_be_pending_and_read_in_any_order(stream: &Stream) -> Result<()> {
        let pending: Vec<_> = (0..150).map(|n| coordinate().over(0..=n).reduce(Sum, stream)).collect::<Result<_>>()?;
        for (n, result) in pending.into_iter().enumerate().rev().step_by(2) {
            assert_eq!(result.get()?, (n * (n + 1) / 2) as i64);
        }
        assert_eq!(coordinate().over(0..4).reduce(Sum, stream)?.get()?, 6);
        Ok(())
    }
}

#[test]
fn the_bits_do_not_depend_on_the_number_of_threads() {
    let (values, stream) = (noise(200_003), Device::cpu().stream().unwrap());
    let sum_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| product(&values, &values).reduce(Sum, &stream).unwrap().get().unwrap().to_bits())
    };
    assert_eq!([sum_on(2), sum_on(5)], [sum_on(1); 2]);
}
