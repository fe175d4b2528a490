//! Building and applying rotations.

use warploom::Result;
use warploom::prelude::*;
use warploom_blas::*;
use warploom_testkit::assert_refused;

use crate::data::{assert_close, exact, operand, rounded};

fn rot_in<T: Scale<A>, A: Field>(stream: &Stream) -> Result<()> {
    let ((host_x, mut x), (host_y, mut y)) = (operand::<T>(517, 1, stream), operand::<T>(517, 2, stream));
    let (c, s) = (0.625, rounded::<A>(c64::new(-0.75, 0.25)));
    rot::<T, A>(&mut x, &mut y, A::Real::from_f64(c), &Scalar::new(s, stream)?, stream)?;
    let pairs = host_x.into_iter().map(exact).zip(host_y.into_iter().map(exact));
    let rotated = pairs.map(|(x, y)| (rounded::<T>(c * x + exact(s) * y), rounded::<T>(c * y - exact(s).conj() * x)));
    assert_eq!((x.to_vec(stream)?, y.to_vec(stream)?), rotated.unzip());
    Ok(())
}

/// With the matrix that each stands for, as `[h11, h21, h12, h22]`.
const PARAMS: [([f64; 5], [f64; 4]); 4] = [
    ([-1.0, 2.0, 3.0, 4.0, 5.0], [2.0, 3.0, 4.0, 5.0]),
    ([0.0, 2.0, 3.0, 4.0, 5.0], [1.0, 3.0, 4.0, 1.0]),
    ([1.0, 2.0, 3.0, 4.0, 5.0], [2.0, -1.0, 1.0, 5.0]),
    ([-2.0, 2.0, 3.0, 4.0, 5.0], [1.0, 0.0, 0.0, 1.0]),
];

/// `[d1, d2, x1, y1]`, reaching each flag and each kind of rescaling.
const WEIGHTED: [[f64; 4]; 7] = [
    [0.1, 0.3, 1.2, 0.2],
    [0.7, 0.2, 0.6, 4.2],
    [4e10, 2e-2, 1e-5, 10.0],
    [2e-20, 4e-2, 1e10, 0.1],
    [2e30, 4e-30, 1e-5, 10.0],
    [4.0, -1.0, 2.0, 1.0],
    [3.0, 0.0, 2.0, 4.0],
];

warploom_testkit::on_every_device! {
    fn rot_mixes_two_vectors(stream: &Stream) -> Result<()> {
        rot_in::<bf16, f32>(stream)?;
        rot_in::<c32, f32>(stream)?;
        rot_in::<c64, c64>(stream)
    }

    fn rotm_follows_its_flag(stream: &Stream) -> Result<()> {
        let ((mut host_x, x), (mut host_y, y)) = (operand::<f64>(4 * 37, 1, stream), operand::<f64>(4 * 37, 2, stream));
        let (mut xs, mut ys) = (x.reshaped([4, 37])?, y.reshaped([4, 37])?);
        let params = Array::from_fn([4, 5], |[row, entry]| PARAMS[row].0[entry], stream)?;
        rotm_each(&mut xs, &mut ys, &params, stream)?;
        rotm(&mut xs, &mut ys, PARAMS[0].0, stream)?;
        for (i, (x, y)) in host_x.iter_mut().zip(&mut host_y).enumerate() {
            for [h11, h21, h12, h22] in [PARAMS[i / 37].1, PARAMS[0].1] {
                (*x, *y) = (h11 * *x + h12 * *y, h21 * *x + h22 * *y);
            }
        }
        assert_eq!((xs.to_vec(stream)?, ys.to_vec(stream)?), (host_x, host_y));
        assert_refused(rotm_each(&mut xs, &mut ys, params.slice([0..4, 0..4])?, stream), "4 entries, not 5");
        Ok(())
    }

    fn rotg_runs_on_the_device(stream: &Stream) -> Result<()> {
        let ((host_a, mut a), (host_b, mut b)) = (operand::<c64>(50, 1, stream), operand::<c64>(50, 2, stream));
        let (mut c, mut s) = (Array::zeros(50, stream)?, Array::zeros(50, stream)?);
        rotg_in_place(&mut a, &mut b, &mut c, &mut s, stream)?;
        let (r, c, s) = (a.to_vec(stream)?, c.to_vec(stream)?, s.to_vec(stream)?);
        assert_eq!(b.to_vec(stream)?, host_b);
        for (i, (a, b)) in host_a.into_iter().zip(host_b).enumerate() {
            assert!(Field::norm(c[i] * a + s[i] * b - r[i]) + Field::norm(c[i] * b - s[i].conj() * a) < 1e-14);
            assert_close(c[i] * c[i] + s[i].norm_sqr(), 1.0, 1e-15);
        }
        Ok(())
    }

    fn rotmg_on_the_device_leaves_implied_entries(stream: &Stream) -> Result<()> {
        let column = |entry: usize| Array::from_fn(WEIGHTED.len(), |[row]| WEIGHTED[row][entry], stream).unwrap();
        let [mut d1, mut d2, mut x1, y1] = [0, 1, 2, 3].map(column);
        let mut param = [(); 5].map(|()| Array::filled(WEIGHTED.len(), 99.0, stream).unwrap());
        rotmg_in_place(&mut d1, &mut d2, &mut x1, &y1, param.each_mut(), stream)?;
        let param = param.map(|entries| entries.to_vec(stream).unwrap());
        let [d1, d2, x1] = [d1, d2, x1].map(|array| array.to_vec(stream).unwrap());
        for (row, [a, b, c, d]) in WEIGHTED.into_iter().enumerate() {
            let mut expected = rotmg(a, b, c, d);
            expected.param[1..].iter_mut().filter(|entry| **entry == 0.0).for_each(|entry| *entry = 99.0);
            let param = param.each_ref().map(|entries| entries[row]);
            assert_eq!(ModifiedGivens { d1: d1[row], d2: d2[row], x1: x1[row], param }, expected);
        }
        Ok(())
    }
}

#[test]
fn rotg_keeps_the_signs_and_the_range_of_blas() {
    let parts = |a: f64, b| {
        let Givens { c, s, r, z } = rotg(a, b);
        [c, s, r, z]
    };
    assert_eq!(parts(-4.0, 3.0), [0.8, -0.6, -5.0, -0.6]);
    assert_eq!(parts(3.0, -4.0), [-0.6, 0.8, -5.0, 1.0 / -0.6]);
    assert_eq!(parts(0.0, -2.0), [0.0, 1.0, -2.0, 1.0]);
    assert_eq!(parts(-2.0, 0.0), [1.0, 0.0, -2.0, 0.0]);
    assert_close(rotg(3e200, 4e200).r, 5e200, 4e-16);
    let Givens { c, s, r, .. } = rotg(c64::ZERO, c64::new(3.0, 4.0));
    assert_eq!((c, s, r), (0.0, c64::new(0.6, -0.8), c64::new(5.0, 0.0)));
}

#[test]
fn rotmg_zeroes_the_second_component_and_keeps_the_length() -> Result<()> {
    let stream = Device::cpu().stream()?;
    for [d1, d2, x1, y1] in WEIGHTED.into_iter().filter(|weighted| weighted[1] != 0.0) {
        let (built, mut x, mut y) = (rotmg(d1, d2, x1, y1), vec![x1], vec![y1]);
        rotm(&mut x, &mut y, built.param, &stream)?;
        assert_close(x[0], built.x1, 1e-15);
        assert!(built.d2.abs() * y[0] * y[0] < 1e-30 * built.d1 * x[0] * x[0]);
        assert_close(built.d1 * x[0] * x[0], d1 * x1 * x1 + d2 * y1 * y1, 1e-15);
        assert!([built.d1, built.d2].iter().all(|scale| scale.abs().log2().abs() < 24.0));
    }
    let impossible = ModifiedGivens { d1: 0.0, d2: 0.0, x1: 0.0, param: [-1.0, 0.0, 0.0, 0.0, 0.0] };
    assert_eq!([rotmg(-1.0, 1.0, 1.0, 1.0), rotmg(1.0, -4.0, 1.0, 1.0)], [impossible; 2]);
    assert_eq!(rotmg(3.0, 0.0, 2.0, 4.0).param[0], -2.0);
    assert_eq!(rotmg(f64::INFINITY, 1.0, 1.0, 1.0).d1, f64::INFINITY);
    Ok(())
}
