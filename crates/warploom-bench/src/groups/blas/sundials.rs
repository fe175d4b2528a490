//! SUNDIALS' vector operations, beside its own CUDA vector's stated speeds.

use warploom_blas::vector::{self, Input};

use super::total;
use crate::prelude::*;

const PEER: &str = "SUNDIALS";
const C: [f64; 5] = [0.5, -1.5, 2.0, 0.25, -1.0];

pub fn run(bench: &Bench) {
    let (stream, length) = (bench.stream(), bench.size(1 << 26, 1 << 23, 1 << 10));
    let values = |salt: usize| bench.random_values::<f64>(salt as u64);
    let [x, y] = [0, 1].map(values);
    // A case reads `inputs` random vectors and writes `outputs` others.
    let case = |name, [inputs, outputs]: [usize; 2], stated: Option<f64>, body: &Body<'_>| {
        bench.case(format!("vector {name}"), |case| {
            let arrays = (0..inputs + outputs).map(|salt| bench.random_array([length], salt as u64));
            let mut arrays = arrays.collect::<Result<Vec<_>>>()?;
            let (read, written) = arrays.split_at_mut(inputs);
            let read: Vec<_> = read.iter().map(Array::view).collect();
            case.bytes(8 * length * (inputs + outputs));
            body(case, &read, &mut written.iter_mut().map(Array::view_mut).collect::<Vec<_>>())?;
            stated.inspect(|&speed| case.stated_gbs(PEER, speed));
            Ok(())
        });
    };

    case("scale", [1, 1], Some(2886.0), &|case, v, z| {
        vector::scale(2.0, v[0], &mut z[0], stream)?;
        check_sample(&z[0], stream, 0.0, |[i]| 2.0 * x(i))?;
        case.time(|| vector::scale(2.0, v[0], &mut z[0], stream))
    });
    case("linear sum", [2, 1], Some(3085.0), &|case, v, z| {
        vector::linear_sum(2.0, v[0], 3.0, v[1], &mut z[0], stream)?;
        check_sample(&z[0], stream, 0.0, |[i]| 2.0 * x(i) + 3.0 * y(i))?;
        case.time(|| vector::linear_sum(2.0, v[0], 3.0, v[1], &mut z[0], stream))
    });
    case("quotient", [2, 1], None, &|case, v, z| {
        vector::quotient(v[0], v[1], &mut z[0], stream)?;
        check_sample(&z[0], stream, 0.0, |[i]| x(i) / y(i))?;
        case.time(|| vector::quotient(v[0], v[1], &mut z[0], stream))
    });
    case("weighted RMS norm", [2, 0], Some(3035.0), &|case, v, _| {
        let expected = (total(length, |i| (x(i) * y(i)).powi(2)) / length as f64).sqrt();
        check_close(vector::wrms_norm(v[0], v[1], stream)?, expected, 1e-11)?;
        case.time(|| vector::wrms_norm(v[0], v[1], stream))
    });
    case("max norm", [1, 0], Some(2011.0), &|case, v, _| {
        check_close(vector::max_norm(v[0], stream)?, (0..length).map(|i| x(i).abs()).fold(0.0, f64::max), 0.0)?;
        case.time(|| vector::max_norm(v[0], stream))
    });
    case("linear combination of 5", [5, 1], Some(2446.0), &|case, v, z| {
        let terms: Vec<_> = v.iter().copied().map(Input::Vector).collect();
        vector::linear_combination(&C, &terms, &mut z[0], stream)?;
        check_sample(&z[0], stream, 0.0, |[i]| (0..5).map(|j| C[j] * values(j)(i)).sum())?;
        case.time(|| vector::linear_combination(&C, &terms, &mut z[0], stream))
    });
    case("scale and add to 5", [6, 5], None, &|case, v, z| {
        let terms: Vec<_> = v[1..].iter().copied().map(Input::Vector).collect();
        vector::scale_add_multi(&C, v[0], &terms, z, stream)?;
        (0..5).try_for_each(|j| check_sample(&z[j], stream, 0.0, |[i]| C[j] * x(i) + values(j + 1)(i)))?;
        case.time(|| vector::scale_add_multi(&C, v[0], &terms, z, stream))
    });
    case("5 dot products", [6, 0], Some(31.0), &|case, v, _| {
        let expected = [1, 2, 3, 4, 5].map(values).map(|y| total(length, |i| x(i) * y(i)));
        check_all_close(&vector::dot_multi(v[0], &v[1..], stream)?, &expected, 1e-8)?;
        case.time(|| vector::dot_multi(v[0], &v[1..], stream))
    });
}

type Body<'a> = dyn Fn(&mut Case<'_>, &[ArrayView<'_, f64>], &mut [ArrayViewMut<'_, f64>]) -> Result<()> + 'a;
