//! What the generator does for speed is done, and changes no result.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, is_slow, on_every_device};

use crate::assert_fails;

/// Sorts rows by their first entries, with loops and swaps that all index a local array.
#[kernel]
fn sort_rows(sorted: &mut [[f64; 2]; 4], rows: &[[f64; 2]; 4]) {
    let mut rows = *rows;
    for k in (1..4).rev() {
        let mut largest = k;
        for i in 0..k {
            if rows[i][0] > rows[largest][0] {
                largest = i;
            }
        }
        rows.swap(k, largest);
    }
    *sorted = rows;
}

#[kernel]
fn weigh(total: &mut f64, x: &[f64; 3]) {
    *total = x.iter().zip([1.0, 10.0, 100.0]).map(|(x, weight)| x * weight).sum();
}

/// Its check of `k` can be made once, but a negative term ends the loop before it goes too far.
#[kernel]
fn sum_span(total: &mut i64, span: &[usize; 2], terms: &[i64], weights: View<i64>) {
    for k in span[0]..span[1] {
        if terms[k] < 0 {
            break;
        }
        if terms[k] == 3 {
            continue;
        }
        *total += terms[k] * weights[k];
    }
}

#[kernel]
fn first_and_last(out: &mut [f32; 8], own: &[f32; 8], all: &[[f32; 4]]) {
    *out = std::array::from_fn(|k| own[7 - k] + all[1][k % 4]);
}

/// The body of a kernel's C++, if the device has any.
fn body(report: Result<warploom::Report>) -> Option<String> {
    let source = report.ok()?.source;
    source.split_once("_body(")?.1.split_once("\n}\n").map(|(body, _)| body.into())
}

on_every_device! {
    fn small_arrays_stay_in_registers(stream: &Stream) -> Result<()> {
        let mut random = Random::new(3);
        let mut rows: Vec<[[f64; 2]; 4]> = (0..200).map(|_| [0.0, 1.0, 2.0, 3.0].map(|k| [random.unit(), k])).collect();
        let (given, mut sorted) = (Array::from_slice(&rows, stream)?, Array::zeros(200, stream)?);
        sort_rows(&mut sorted, &given).run(stream)?;
        rows.iter_mut().for_each(|rows| rows.sort_by(|a, b| a[0].total_cmp(&b[0])));
        assert_eq!(sorted.to_vec(stream)?, rows);
        let (x, mut total) = (Array::filled(1, [1.0, 2.0, 3.0], stream)?, Array::zeros(1, stream)?);
        weigh(&mut total, &x).run(stream)?;
        assert_eq!(total.to_vec(stream)?, [321.0]);

        if let Some(body) = body(sort_rows(&mut sorted, &given).report(stream)) {
            let is_constant = |index: &str| index.starts_with(|first: char| first.is_ascii_digit());
            assert!(!body.contains("for (") && body.split(".at[").skip(1).all(is_constant), "{body}");
        }
        if let Some(body) = body(weigh(&mut total, &x).report(stream)) {
            assert!(!body.contains("array.at[") && body.contains(".some = false;"), "{body}");
        }
        if !stream.device().is_cpu() && !is_slow(stream) {
            assert_eq!(sort_rows(&mut sorted, &given).report(stream)?.local_bytes, 0);
            assert_eq!(weigh(&mut total, &x).report(stream)?.local_bytes, 0);
        }
        Ok(())
    }

    fn a_check_that_leaves_its_loop_still_faults_where_it_should(stream: &Stream) -> Result<()> {
        let (terms, weights) = (Array::from_slice(&[1, 2, 3, 4, -1, 6, 7], stream)?, Array::filled(6, 10, stream)?);
        let sum = |span| {
            let mut total = Scalar::new(0, stream)?;
            sum_span(total.view_mut().reshaped(1)?, &Array::filled(1, span, stream)?, &terms, &weights).run(stream)?;
            total.get(stream)
        };
        for (span, expected) in [([0, 4], 70), ([5, 6], 60), ([3, 1], 0), ([1, 99], 60), ([1 << 32, 2], 0), ([3, 1 << 32], 40)] {
            assert_eq!(sum(span)?, expected, "{span:?}");
        }
        assert_fails(sum([5, 7]), &["`weights` out of bounds at index [6]"]);
        assert_fails(sum([1 << 32, (1 << 32) + 1]), &["`terms` out of bounds at index [4294967296]"]);
        let (mut total, spans) = (Array::zeros(1, stream)?, Array::zeros(1, stream)?);
        if let Some(body) = body(sum_span(&mut total, &spans, &terms, &weights).report(stream)) {
            let test = body.lines().find(|line| line.contains(">> 31")).unwrap_or_default();
            assert!(test.contains("terms_") && test.contains("weights_"), "{body}");
        }
        Ok(())
    }

    fn wide_elements_are_taken_as_aligned_only_if_they_are(stream: &Stream) -> Result<()> {
        let numbers = Array::from_fn(9, |[k]| k as f32, stream)?;
        for start in [0, 1] {
            let own = numbers.slice(start..start + 8)?.reshaped([1, 8])?.grouped::<8, 1>()?;
            let all = numbers.slice(start..start + 8)?.reshaped([2, 4])?.grouped::<4, 1>()?;
            let mut out = Array::zeros(1, stream)?;
            first_and_last(&mut out, own, all).run(stream)?;
            assert_eq!(out.to_vec(stream)?[0], [11, 11, 11, 11, 7, 7, 7, 7].map(|sum| (sum + 2 * start) as f32));
            if let Ok(report) = first_and_last(&mut out, own, all).report(stream) {
                assert_eq!(report.source.contains("well_aligned(parameter1)"), start == 0);
            }
        }
        Ok(())
    }
}
