//! `a = b + 3c`, written with indexed views.

use rayon::prelude::*;

use super::plain::{RAYON, share, vectorised};
use super::{Place, both_layouts, laid_out, spelled, value_at};
use crate::prelude::*;

#[kernel]
fn triad<T: Real, const N: usize>(#[index] index: [usize; N], a: &mut T, b: View<T, N>, c: View<T, N>) {
    *a = b[index] + T::from_f64(3.0) * c[index];
}

pub fn run(bench: &Bench, place: Place) {
    cube::<f64, 2>(bench, place, 8192, [1268.0, 1266.0]);
    cube::<f64, 3>(bench, place, 400, [2514.0, 2504.0]);
    cube::<f32, 3>(bench, place, 400, [1256.0, 1257.0]);
    cube::<f64, 4>(bench, place, 90, [2202.0, 1298.0]);
    cube::<f64, 5>(bench, place, 37, [1176.0, 938.0]);
    cube::<f64, 6>(bench, place, 20, [854.0, 846.0]);
}

fn cube<T: Real, const N: usize>(bench: &Bench, place: Place, side: usize, kokkos: [f64; 2]) {
    let shape = [place.side(bench, side, N); N];
    let name = place.label(format!("triad {} {}", spelled(&shape), std::any::type_name::<T>()));
    both_layouts(bench, &name, kokkos, |case, order| time::<T, N>(bench, case, shape, 0, order));
}

pub fn run_odd_shapes(bench: &Bench) {
    let (long, mut random) = (bench.size(10_000_000, 4_000_000, 1000), bench.random("triad shapes"));
    let primes = bench.size([401, 397, 409], [251, 257, 241], [11, 13, 7]);
    odd(bench, [3, long], 0);
    odd(bench, [long, 3], 0);
    odd(bench, primes, 0);
    odd(bench, primes, 3);
    odd(bench, [(); 4].map(|()| random.odd(bench.size(70..110, 50..80, 3..9))), 1);
}

fn odd<const N: usize>(bench: &Bench, shape: [usize; N], margin: usize) {
    bench.case(format!("triad {}{}", spelled(&shape), if margin > 0 { ", a slice" } else { "" }), |case| {
        case.exclude_from_means();
        time::<f64, N>(bench, case, shape, margin, Order::RowMajor)
    });
}

/// The arrays are slices of larger ones, with `margin` elements before each axis.
fn time<T: Real, const N: usize>(
    bench: &Bench,
    case: &mut Case<'_>,
    shape: [usize; N],
    margin: usize,
    order: Order,
) -> Result<()> {
    let (stream, whole, part) =
        (bench.stream(), shape.map(|extent| extent + margin), shape.map(|extent| margin..margin + extent));
    let (b, c) = (bench.random_array::<T, N>(whole, 1)?, bench.random_array::<T, N>(whole, 2)?);
    let (mut a, three) = (bench.random_array::<T, N>(whole, 3)?, T::from_f64(3.0));
    let (b_part, c_part) = (laid_out(b.slice(part.clone())?, order), laid_out(c.slice(part.clone())?, order));
    let mut a_part = laid_out(a.slice_mut(part)?, order);
    triad(&mut a_part, b_part, c_part).run(stream)?;
    check_sample(laid_out(a_part.view(), order), stream, 0.0, |index| {
        let index = index.map(|coordinate| coordinate + margin);
        value_at::<T, N>(bench, 1, whole, index) + three * value_at(bench, 2, whole, index)
    })?;
    case.bytes(3 * size_of::<T>() * a_part.len());
    case.time(|| triad(&mut a_part, b_part, c_part).run(stream))?;
    if bench.is_cpu() && margin == 0 {
        let (a, b, c) = (a.as_mut_slice()?, b.as_slice()?, c.as_slice()?);
        let piece = share(a.len()).next_multiple_of(64);
        case.peer(RAYON, || {
            a.par_chunks_mut(piece).zip(b.par_chunks(piece)).zip(c.par_chunks(piece)).for_each(|((a, b), c)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for ((a, &b), &c) in a.iter_mut().zip(b).zip(c) {
                            *a = b + T::from_f64(3.0) * c;
                        }
                    },
                );
            });
            anyhow::Ok(())
        })?;
    }
    Ok(())
}
