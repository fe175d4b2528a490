//! Sums over the interior of a box, and over a vector.

use rayon::prelude::*;

use super::plain::{RAYON, share, vectorised};
use super::{Place, both_layouts, laid_out, spelled};
use crate::prelude::*;

/// The plain loop's accumulators.
const LANES: usize = 32;

#[kernel]
fn square(#[index] index: [usize; 3], u: View<f64, 3>) -> f64 {
    u[index] * u[index]
}

#[kernel]
fn value(x: &f64) -> f64 {
    *x
}

pub fn run(bench: &Bench, place: Place) {
    let (stream, side) = (bench.stream(), place.side(bench, 512, 3));
    both_layouts(
        bench,
        &place.label(format!("sum of squares {}", spelled(&[side; 3]))),
        [178.0, 177.0],
        |case, order| {
            let u = bench.random_array::<f64, 3>([side; 3], 1)?;
            let launch = || square(laid_out(u.view(), order)).over([1..side - 1, 1..side - 1, 1..side - 1]);
            let row = |number: usize| (number / (side - 2) + 1) * side * side + (number % (side - 2) + 1) * side + 1;
            time(
                bench,
                case,
                (&u).into(),
                [(side - 2).pow(2), side - 2],
                row,
                |x| x * x,
                |total| launch().reduce_into(Sum, total, stream),
            )
        },
    );
    let rows = place.side(bench, 1 << 27, 1).div_ceil(4096);
    bench.case(place.label(format!("sum {}", rows * 4096)), |case| {
        let x = bench.random_array::<f64, 3>([1, rows, 4096], 1)?;
        time(
            bench,
            case,
            (&x).into(),
            [rows, 4096],
            |row| row * 4096,
            |x| x,
            |total| value(&x).reduce_into(Sum, total, stream),
        )?;
        case.stated_gbs("Kokkos", 2732.0);
        Ok(())
    });
}

/// Times a sum of `term` over `rows` runs of `length` elements, each of which begins at its `start`.
fn time(
    bench: &Bench,
    case: &mut Case<'_>,
    array: ArrayView<f64, 3>,
    [rows, length]: [usize; 2],
    start: impl Fn(usize) -> usize + Sync,
    term: impl Fn(f64) -> f64 + Sync,
    work: impl Fn(&mut Scalar<f64>) -> warploom::Result<()>,
) -> Result<()> {
    let mut total = Scalar::new(0.0, bench.stream())?;
    work(&mut total)?;
    let piece = share(rows);
    let plain = |elements: &[f64]| -> f64 {
        let pieces =
            (0..rows.div_ceil(piece)).into_par_iter().map(|number| number * piece..rows.min((number + 1) * piece));
        pieces.map(|rows| plain_sum(rows.map(|row| &elements[start(row)..][..length]), &term)).sum()
    };
    check_close(total.get(bench.stream())?, plain(&array.to_vec(bench.stream())?), 1e-9)?;
    case.bytes(8 * rows * length);
    case.time(|| work(&mut total))?;
    if bench.is_cpu() {
        case.peer(RAYON, || array.as_slice().map(plain))?;
    }
    Ok(())
}

#[inline(always)]
fn plain_sum<'a>(rows: impl Iterator<Item = &'a [f64]>, term: impl Fn(f64) -> f64) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let (mut lanes, mut eight, mut rest) = ([0.0; LANES], [0.0; 8], 0.0);
            for row in rows {
                let (chunks, tail) = row.as_chunks::<LANES>();
                for chunk in chunks {
                    lanes.iter_mut().zip(chunk).for_each(|(lane, &x)| *lane += term(x));
                }
                let (chunks, tail) = tail.as_chunks::<8>();
                for chunk in chunks {
                    eight.iter_mut().zip(chunk).for_each(|(lane, &x)| *lane += term(x));
                }
                rest += tail.iter().map(|&x| term(x)).sum::<f64>();
            }
            lanes.iter().chain(&eight).sum::<f64>() + rest
        },
    )
}
