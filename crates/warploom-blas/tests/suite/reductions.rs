//! Dot products, norms and extremes of single vectors.

use warploom::Result;
use warploom::prelude::*;
use warploom_blas::*;
use warploom_testkit::assert_refused;

use crate::data::{assert_close, exact, operand, rounded};

fn sums_in<T: Float>(stream: &Stream) -> Result<()> {
    for length in [0, 1, 67, 5003] {
        let ((host_x, x), (host_y, y)) = (operand::<T>(length, 1, stream), operand::<T>(length, 2, stream));
        let pairs = || host_x.iter().zip(&host_y).map(|(&x, &y)| (exact(x), exact(y)));
        assert_eq!(dot(&x, &y, stream)?, rounded(pairs().map(|(x, y)| x * y).sum()));
        if T::IS_COMPLEX {
            assert_eq!(dotc(&x, &y, stream)?, rounded(pairs().map(|(x, y)| x.conj() * y).sum()));
        }
        assert_eq!(asum(&x, stream)?, Real::from_f64(pairs().map(|(x, _)| x.l1_norm()).sum()));
        assert_eq!(nrm2(&x, stream)?, Real::from_f64(pairs().map(|(x, _)| x.norm_sqr()).sum::<f64>().sqrt()));
    }
    Ok(())
}

warploom_testkit::on_every_device! {
    fn sums_match_a_serial_loop(stream: &Stream) -> Result<()> {
        sums_in::<f16>(stream)?;
        sums_in::<f32>(stream)?;
        sums_in::<f64>(stream)?;
        sums_in::<c64>(stream)
    }

    fn a_sum_has_the_same_bits_at_any_alignment(stream: &Stream) -> Result<()> {
        let values: Vec<_> = (0..3001).map(|i| bf16::from_f32((i as f32).sin() * 1.2_f32.powi(i % 90))).collect();
        let sum_at = |offset: usize| {
            let padded = Array::from_slice(&[&vec![bf16::NAN; offset], &values[..]].concat(), stream)?;
            Ok((dot(padded.slice(offset..)?, &Array::filled(3001, bf16::ONE, stream)?, stream)?, iamin(padded.slice(offset + 1..)?, stream)?))
        };
        let [aligned, odd, even]: [Result<_>; 3] = [0, 1, 2].map(sum_at);
        assert_eq!([odd?, even?], [aligned?; 2]);
        Ok(())
    }

    fn a_wide_dot_keeps_what_f32_would_lose(stream: &Stream) -> Result<()> {
        let x = Array::from_slice(&[4097.0_f32, 1.0], stream)?;
        assert_eq!(dot_wide(&x, &x, stream)?, 16_785_410.0);
        Ok(())
    }

    fn results_can_stay_on_the_device(stream: &Stream) -> Result<()> {
        let mut x = Array::from_slice(&[3.0, 0.0, -4.0], stream)?;
        let mut results = Array::<f64>::zeros(2, stream)?;
        let recording = stream.record(|stream| {
            nrm2_into(&x, results.at_mut(0)?, stream)?;
            scal(results.at(0)?, &mut x, stream)?;
            dot_into(&x, x.view().reversed(0)?, results.at_mut(1)?, stream)
        })?;
        recording.replay()?;
        assert_eq!(results.to_vec(stream)?, [5.0, -600.0]);
        Ok(())
    }

    fn searches_find_the_first_extreme(stream: &Stream) -> Result<()> {
        let (host, x) = operand::<c32>(3001, 3, stream);
        let key = |i: &usize| host[*i].l1_norm().to_bits();
        assert_eq!(iamax(&x, stream)?, (0..3001).min_by_key(|i| !key(i)));
        assert_eq!(iamin(&x, stream)?, (0..3001).min_by_key(key));

        let x = Array::from_slice(&[1.0, f64::NEG_INFINITY, f64::NAN, 0.0, f64::NAN], stream)?;
        assert_eq!((iamax(&x, stream)?, iamin(&x, stream)?), (Some(2), Some(2)));
        assert_eq!(iamax(x.slice(0..0)?, stream)?, None);
        let mut found = Array::filled(2, OneBased(-1_i32), stream)?;
        iamax_into(x.slice(0..2)?, found.at_mut(0)?, stream)?;
        iamax_into(x.slice(0..0)?, found.at_mut(1)?, stream)?;
        assert_eq!(found.to_vec(stream)?, [OneBased(2), OneBased(0)]);

        let long = x.at(0)?.broadcast::<1>(0, 1 << 31)?;
        assert_refused(iamax_into(long, found.at_mut(0)?, stream), "use 64-bit indices");
        Ok(())
    }

    fn ties_go_to_the_first_under_each_policy(stream: &Stream) -> Result<()> {
        let ones = Array::filled(100_000, 1.0, stream)?;
        let streams = [
            stream.clone(),
            ThreadDirect::new(256).on(stream)?,
            GridStride::new(128, 7).on(stream)?,
            BlockReduce::new(256, 0).on(stream)?,
            BlockReduceAtomic::new(256, 5).on(stream)?,
        ];
        for stream in &streams {
            assert_eq!(iamax(&ones, stream)?, Some(0));
        }
        Ok(())
    }

    fn nrm2_has_the_whole_range(stream: &Stream) -> Result<()> {
        let norm = |values: &[f64]| nrm2(&Array::from_slice(values, stream)?, stream);
        for exponent in (-320..=305).step_by(5).chain([-155, -154, -153, 146, 147]) {
            let unit: f64 = format!("1e{exponent}").parse().unwrap();
            assert_close(norm(&[3.0 * unit, 0.0, 4.0 * unit])?, 5.0 * unit, 4e-16);
            assert_close(norm(&[unit, 1e-3 * unit, 1e-300])?, unit.hypot(1e-3 * unit).hypot(1e-300), 5e-16);
        }
        assert_eq!(norm(&[1.0, f64::NEG_INFINITY, f64::INFINITY])?, f64::INFINITY);
        for other in [1e-200, 1.0, 1e200, f64::INFINITY] {
            assert!(norm(&[other, f64::NAN])?.is_nan());
        }
        for unit in [2.0_f32.powi(120), f32::from_bits(1)] {
            assert_eq!(nrm2(&Array::from_slice(&[3.0 * unit, 4.0 * unit], stream)?, stream)?, 5.0 * unit);
        }
        Ok(())
    }
}
