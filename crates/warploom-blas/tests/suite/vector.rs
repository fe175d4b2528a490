//! SUNDIALS' vector operations.

use warploom::Result;
use warploom::prelude::*;
use warploom_blas::vector::{self, Input, arrays};
use warploom_testkit::assert_refused;

use crate::data::operand;

const LENGTH: usize = 531;

fn operands<T: Field>(count: u64, first_seed: u64, stream: &Stream) -> (Vec<Vec<T>>, Vec<Array<T>>) {
    (0..count).map(|number| operand(LENGTH, first_seed + number, stream)).unzip()
}

fn inputs<T: Element>(arrays: &[Array<T>]) -> Vec<Input<'_, T>> {
    arrays.iter().map(Input::from).collect()
}

fn outputs<T: Element>(arrays: &mut [Array<T>]) -> Vec<ArrayViewMut<'_, T>> {
    arrays.iter_mut().map(Array::view_mut).collect()
}

/// Compares as text, so that NaN equals NaN.
#[track_caller]
fn assert_holds<T: Real>(array: &Array<T>, stream: &Stream, expected: impl Fn(usize) -> T) {
    let expected: Vec<_> = (0..array.len()).map(expected).collect();
    assert_eq!(format!("{:?}", array.to_vec(stream).unwrap()), format!("{expected:?}"));
}

warploom_testkit::on_every_device! {
    fn any_input_may_be_the_output(stream: &Stream) -> Result<()> {
        let (host, device) = operands::<f64>(3, 0, stream);
        let input = |which: usize| if which == 2 { Input::Output } else { Input::from(&device[which]) };
        for (x, y) in [(0, 1), (2, 1), (0, 2), (2, 2)] {
            let mut z = device[2].to_array(stream)?;
            vector::linear_sum(2.0, input(x), -3.0, input(y), &mut z, stream)?;
            assert_holds(&z, stream, |i| 2.0 * host[x][i] - 3.0 * host[y][i]);
        }
        Ok(())
    }

    fn each_formula_is_sundials(stream: &Stream) -> Result<()> {
        let ((x, on_x), (y, on_y)) = (operand::<f64>(LENGTH, 1, stream), operand::<f64>(LENGTH, 2, stream));
        let mut z = Array::zeros(LENGTH, stream)?;
        vector::product(&on_x, &on_y, &mut z, stream)?;
        assert_holds(&z, stream, |i| x[i] * y[i]);
        vector::quotient(&on_x, &on_y, &mut z, stream)?;
        assert_holds(&z, stream, |i| x[i] / y[i]);
        vector::scale(3.0, &on_x, &mut z, stream)?;
        vector::add_constant(Input::Output, 0.5, &mut z, stream)?;
        vector::abs(Input::Output, &mut z, stream)?;
        vector::inverse(Input::Output, &mut z, stream)?;
        assert_holds(&z, stream, |i| 1.0 / (3.0 * x[i] + 0.5).abs());
        vector::compare(1.0, &on_x, &mut z, stream)?;
        assert_holds(&z, stream, |i| f64::from(x[i].abs() >= 1.0));
        vector::fill(7.0, &mut z, stream)?;
        assert!(!vector::inverse_test(&on_x, &mut z, stream)?);
        assert_holds(&z, stream, |i| if x[i] == 0.0 { 7.0 } else { 1.0 / x[i] });
        assert!(vector::inverse_test(Input::Output, &mut z, stream)?);
        Ok(())
    }

    fn every_broken_constraint_is_reported(stream: &Stream) -> Result<()> {
        let c = Array::from_fn(15, |[i]| (i / 3) as f64 - 2.0, stream)?;
        let (x, mut mask) = (Array::from_fn(15, |[i]| (i % 3) as f64 - 1.0, stream)?, Array::zeros(15, stream)?);
        assert!(!vector::constraint_mask(&c, &x, &mut mask, stream)?);
        assert_eq!(mask.to_vec(stream)?, [0, 1, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, 0].map(f64::from));

        let (c, mut mask) = (Array::filled(100_000, 2.0, stream)?, Array::zeros(100_000, stream)?);
        let mut x = c.to_array(stream)?;
        assert!(vector::constraint_mask(&c, &x, &mut mask, stream)?);
        x.at_mut(0)?.fill(0.0, stream)?;
        assert!(!vector::constraint_mask(&c, &x, &mut mask, stream)?);
        Ok(())
    }

    fn norms_match_a_serial_loop(stream: &Stream) -> Result<()> {
        let (host, device) = operands::<f64>(3, 0, stream);
        let ([x, w, id], all) = ([0, 1, 2].map(|which| device[which].view()), 0..LENGTH);
        let square = |i: usize| (host[0][i] * host[1][i]).powi(2);
        let sum: f64 = all.clone().map(square).sum();
        let masked: f64 = all.clone().filter(|&i| host[2][i] > 0.0).map(square).sum();
        let [rms, masked_rms] = [sum, masked].map(|sum| (sum / LENGTH as f64).sqrt());
        assert_eq!(vector::wl2_norm(x, w, stream)?, sum.sqrt());
        assert_eq!([vector::wrms_norm(x, w, stream)?, vector::wrms_norm_masked(x, w, id, stream)?], [rms, masked_rms]);
        assert_eq!(arrays::wrms_norm(&[x, w], &[w, x], stream)?, [rms; 2]);
        assert_eq!(arrays::wrms_norm_masked(&[x], &[w], id, stream)?, [masked_rms]);
        assert_eq!([vector::max_norm(x, stream)?, vector::min(x, stream)?], [2.0, -2.0]);
        let quotients = all.filter(|&i| host[1][i] != 0.0).map(|i| host[0][i] / host[1][i]);
        assert_eq!(vector::min_quotient(x, w, stream)?, quotients.fold(f64::MAX, f64::min));

        let zeros = Array::from_slice(&[0.0_f64, -0.0, 0.0], stream)?;
        assert_eq!(vector::max_norm(&zeros, stream)?.to_bits(), 0);
        assert_eq!(vector::min_quotient(x.slice(0..3)?, &zeros, stream)?, f64::MAX);
        let none = x.slice(0..0)?;
        assert_eq!([vector::max_norm(none, stream)?, vector::wrms_norm(none, none, stream)?], [0.0; 2]);
        Ok(())
    }

    fn fused_operations_take_any_number_of_vectors(stream: &Stream) -> Result<()> {
        let ((host, device), (x, on_x)) = (operands::<f32>(11, 0, stream), operand::<f32>(LENGTH, 20, stream));
        let c: Vec<f32> = (0..11).map(|j| j as f32 - 2.5).collect();
        for count in [0, 3, 11] {
            let combined = |i: usize| (0..count).map(|j| c[j] * host[j][i]).sum::<f32>();
            let mut z = Array::filled(LENGTH, f32::NAN, stream)?;
            vector::linear_combination(&c[..count], &inputs(&device[..count]), &mut z, stream)?;
            assert_eq!(z.to_vec(stream)?, (0..LENGTH).map(combined).collect::<Vec<_>>());
            let (terms, weights) = ([&[Input::Output], &inputs(&device)[..count]].concat(), [&[2.0], &c[..count]].concat());
            vector::linear_combination(&weights, &terms, &mut z, stream)?;
            assert_eq!(z.to_vec(stream)?, (0..LENGTH).map(|i| 3.0 * combined(i)).collect::<Vec<_>>());

            let views: Vec<_> = device[..count].iter().map(Array::view).collect();
            let dots: Vec<f32> = host[..count].iter().map(|y| y.iter().zip(&x).map(|(y, x)| x * y).sum()).collect();
            assert_eq!(vector::dot_multi(&on_x, &views, stream)?, dots);
        }

        let ((before, mut zs), mut ys) = (operands::<f32>(11, 30, stream), inputs(&device));
        (ys[1], ys[4]) = (Input::Output, Input::Output);
        vector::scale_add_multi(&c, &on_x, &ys, &mut outputs(&mut zs), stream)?;
        for (j, z) in zs.iter().enumerate() {
            assert_holds(z, stream, |i| c[j] * x[i] + if j == 1 || j == 4 { before[j][i] } else { host[j][i] });
        }
        Ok(())
    }

    fn arrays_of_vectors_go_entry_by_entry(stream: &Stream) -> Result<()> {
        let ((x, xs), (y, ys), (_, mut zs)) = (operands::<f32>(2, 0, stream), operands::<f32>(2, 2, stream), operands(2, 4, stream));
        let (own, views) = ([Input::Output; 2], [xs[0].view(), xs[1].view()]);
        arrays::fill(1.0, &mut outputs(&mut zs), stream)?;
        arrays::linear_sum(2.0, &inputs(&xs), 3.0, &own, &mut outputs(&mut zs), stream)?;
        arrays::scale(&[2.0, 4.0], &own, &mut outputs(&mut zs), stream)?;
        arrays::linear_combination(&[0.5, 5.0], &[&own, &inputs(&ys)], &mut outputs(&mut zs), stream)?;
        arrays::scale_add_multi(&[7.0], &views, &[&own], &mut [&mut outputs(&mut zs)], stream)?;
        for (j, z) in zs.iter().enumerate() {
            assert_holds(z, stream, |i| (j + 1) as f32 * (2.0 * x[j][i] + 3.0) + 5.0 * y[j][i] + 7.0 * x[j][i]);
        }
        Ok(())
    }

    fn a_late_mismatch_leaves_the_output_untouched(stream: &Stream) -> Result<()> {
        let ((_, device), (before, mut z)) = (operands::<f32>(10, 0, stream), operand::<f32>(LENGTH, 20, stream));
        let mut terms = inputs(&device);
        terms[9] = device[9].slice(0..5)?.into();
        let refused = vector::linear_combination(&[1.0; 10], &terms, &mut z, stream);
        assert_refused(refused, "`xs[9]` has 5 elements, but 531 are needed");
        assert_eq!(z.to_vec(stream)?, before);
        Ok(())
    }
}
