//! scal, axpy, copy and swap.

use warploom::Result;
use warploom::prelude::*;
use warploom_blas::*;
use warploom_testkit::assert_refused;

use crate::data::{exact, operand, rounded, values};

/// Offsets and lengths that put a vector's ends at all sorts of places in a pack.
fn scal_in<T: Scale<A>, A: Field>(stream: &Stream) -> Result<()> {
    let alpha: A = rounded(c64::new(1.0009765625, -0.75));
    for (offset, length) in [(0, 0), (0, 1), (3, 5), (1, 777), (0, 4099), (7, 4096)] {
        let (mut expected, mut x) = operand::<T>(offset + length + 9, 1, stream);
        scal(alpha, x.slice_mut(offset..offset + length)?, stream)?;
        for x in &mut expected[offset..offset + length] {
            *x = rounded(exact(alpha) * exact(*x));
        }
        assert_eq!(x.to_vec(stream)?, expected, "{length} at {offset}");
    }
    Ok(())
}

fn axpy_in<T: Scale<A>, A: Field>(stream: &Stream) -> Result<()> {
    let alpha: A = rounded(c64::new(1.0009765625, -0.75));
    let ((host_x, x), (host_y, mut y)) = (operand::<T>(1302, 2, stream), operand::<T>(1301, 3, stream));
    axpy(alpha, x.slice(1..1302)?, &mut y, stream)?;
    let pairs = host_x[1..].iter().zip(host_y);
    let expected: Vec<T> = pairs.map(|(&x, y)| rounded(exact(alpha) * exact(x) + exact(y))).collect();
    assert_eq!(y.to_vec(stream)?, expected);
    Ok(())
}

warploom_testkit::on_every_device! {
    fn scal_takes_every_combination_of_types(stream: &Stream) -> Result<()> {
        scal_in::<f16, f16>(stream)?;
        scal_in::<f16, f32>(stream)?;
        scal_in::<bf16, bf16>(stream)?;
        scal_in::<bf16, f32>(stream)?;
        scal_in::<f32, f32>(stream)?;
        scal_in::<f64, f64>(stream)?;
        scal_in::<c32, c32>(stream)?;
        scal_in::<c32, f32>(stream)?;
        scal_in::<c64, c64>(stream)?;
        scal_in::<c64, f64>(stream)
    }

    fn axpy_rounds_once(stream: &Stream) -> Result<()> {
        axpy_in::<f16, f16>(stream)?;
        axpy_in::<bf16, f32>(stream)?;
        axpy_in::<f32, f32>(stream)?;
        axpy_in::<c64, c64>(stream)
    }

    fn increments_skip_elements_in_either_direction(stream: &Stream) -> Result<()> {
        let ((host_x, x), (mut expected, mut y)) = (operand::<f64>(900, 4, stream), operand::<f64>(900, 5, stream));
        scal(&Scalar::new(3.0, stream)?, y.view_mut().strided(1, [300], [2])?, stream)?;
        axpy(0.5, x.view().strided(897, [300], [-3])?, y.view_mut().strided(2, [300], [2])?, stream)?;
        for i in 0..300 {
            expected[1 + 2 * i] *= 3.0;
            expected[2 + 2 * i] += 0.5 * host_x[897 - 3 * i];
        }
        assert_eq!(y.to_vec(stream)?, expected);
        Ok(())
    }

    fn strided_batches_leave_their_gaps(stream: &Stream) -> Result<()> {
        for (count, length, stride, increment) in [(0, 4, 4, 1), (300, 8, 8, 1), (70, 33, 40, 1), (3, 500, 1003, 2)] {
            let (mut expected, mut x) = operand::<f64>(2 + count * stride, 6, stream);
            let (host_alphas, alphas) = operand::<f64>(2 * count, 7, stream);
            let mut batch = x.view_mut().strided(2, [count, length], [stride as isize, increment as isize])?;
            scal(-2.0, &mut batch, stream)?;
            scal_each(alphas.view().stepped(0, 2)?, batch, stream)?;
            for (vector, i) in (0..count).flat_map(|vector| (0..length).map(move |i| (vector, i))) {
                expected[2 + vector * stride + i * increment] *= -2.0 * host_alphas[2 * vector];
            }
            assert_eq!(x.to_vec(stream)?, expected, "{count} of {length}");
        }
        Ok(())
    }

    fn lists_of_vectors_are_batches(stream: &Stream) -> Result<()> {
        let (hosts, mut arrays): (Vec<_>, Vec<_>) = (0..9).map(|seed| operand::<f32>(70, seed, stream)).unzip();
        let (host_rows, rows) = operand::<f32>(9 * 33, 10, stream);
        let (host_alphas, alphas) = operand::<f32>(9, 11, stream);
        let views = arrays.iter_mut().map(|array| array.view_mut().strided(3, [33], [2]).unwrap());
        let mut list = ArrayListMut::new(views, stream)?;
        scal(2.0, &mut list, stream)?;
        scal_each(&alphas, &mut list, stream)?;
        axpy_each(&alphas, rows.view().reshaped([9, 33])?, &mut list, stream)?;
        for (vector, (mut expected, array)) in hosts.into_iter().zip(&arrays).enumerate() {
            for i in 0..33 {
                expected[3 + 2 * i] = host_alphas[vector] * (2.0 * expected[3 + 2 * i] + host_rows[33 * vector + i]);
            }
            assert_eq!(array.to_vec(stream)?, expected);
        }
        Ok(())
    }

    fn special_coefficients_follow_blas(stream: &Stream) -> Result<()> {
        let odd = [c64::new(f64::INFINITY, 1.0), c64::new(-0.0, 2.0)];
        let mut x = Array::from_slice(&odd, stream)?;
        scal(c64::ONE, &mut x, stream)?;
        assert_eq!(x.to_vec(stream)?, odd);
        scal(2.0_f64, &mut x, stream)?;
        assert_eq!(x.to_vec(stream)?[0], c64::new(f64::INFINITY, 2.0));

        let mut x = Array::from_slice(&[f64::NAN, f64::INFINITY, 3.0], stream)?;
        let mut y = Array::from_slice(&[1.0, 2.0, -0.0], stream)?;
        axpy(0.0, &x, &mut y, stream)?;
        assert_eq!(format!("{:?}", y.to_vec(stream)?), "[1.0, 2.0, -0.0]");
        scal(0.0, &mut x, stream)?;
        assert_eq!(format!("{:?}", x.to_vec(stream)?), "[NaN, NaN, 0.0]");
        Ok(())
    }

    fn copy_and_swap_move_elements(stream: &Stream) -> Result<()> {
        let ((mut first, mut x), (second, mut y)) = (operand::<c32>(601, 1, stream), operand::<c32>(601, 2, stream));
        swap(&mut x, y.view_mut().reversed(0)?, stream)?;
        first.reverse();
        assert_eq!(y.to_vec(stream)?, first);
        copy(x.view().reversed(0)?, &mut y, stream)?;
        assert_eq!(y.to_vec(stream)?, second);
        Ok(())
    }

    fn mismatched_operands_are_refused_untouched(stream: &Stream) -> Result<()> {
        let ((_, x), (before, mut y)) = (operand::<f64>(3, 1, stream), operand::<f64>(4, 2, stream));
        assert_refused(axpy(2.0, &x, &mut y, stream), "`axpy`: `y` has shape [4], but `x` has shape [3]");
        let batch = y.view_mut().reshaped([2, 2])?;
        assert_refused(scal_each(&x, batch, stream), "`alphas` has 3 entries, but there are 2 vectors");
        assert_eq!(y.to_vec(stream)?, before);
        Ok(())
    }
}

#[test]
fn the_cpu_works_on_host_slices() -> Result<()> {
    let (stream, x) = (Device::cpu().stream()?, values::<f32>(100_000, 1));
    let mut y = x.clone();
    scal(3.0, &mut y, &stream)?;
    axpy(-2.0, &x, &mut y, &stream)?;
    assert_eq!(x, y);
    Ok(())
}
