//! Stencils of 7 and 27 points over the interior of a box.

use rayon::prelude::*;

use super::plain::{RAYON, share, vectorised};
use super::{Place, both_layouts, laid_out, spelled, value_at};
use crate::prelude::*;

/// The rows of a plane that the plain loop takes at a time, so that three planes' worth stay in the cache.
const BAND: usize = 32;

#[kernel]
fn seven_points(#[index] [i, j, k]: [usize; 3], next: &mut f64, u: View<f64, 3>) {
    let around =
        u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]] + u[[i, j, k - 1]] + u[[i, j, k + 1]];
    *next = 0.4 * u[[i, j, k]] + 0.1 * around;
}

#[kernel]
fn twenty_seven_points(#[index] [i, j, k]: [usize; 3], next: &mut f64, u: View<f64, 3>) {
    let mut sum = 0.0;
    for a in 0..3 {
        for b in 0..3 {
            for c in 0..3 {
                sum += u[[i + a - 1, j + b - 1, k + c - 1]];
            }
        }
    }
    *next = sum * (1.0 / 27.0);
}

/// Either stencil, given the element at an offset from the corner of its neighbourhood.
#[inline(always)]
fn formula<const POINTS: usize>(at: impl Fn(usize, usize, usize) -> f64) -> f64 {
    if POINTS == 7 {
        return 0.4 * at(1, 1, 1)
            + 0.1 * (at(0, 1, 1) + at(2, 1, 1) + at(1, 0, 1) + at(1, 2, 1) + at(1, 1, 0) + at(1, 1, 2));
    }
    let mut sum = 0.0;
    for row in 0..9 {
        sum = sum + at(row / 3, row % 3, 0) + at(row / 3, row % 3, 1) + at(row / 3, row % 3, 2);
    }
    sum * (1.0 / 27.0)
}

pub fn run(bench: &Bench, place: Place) {
    let shape = [place.side(bench, 512, 3); 3];
    let name = |points| place.label(format!("{points}-point stencil {}", spelled(&shape)));
    both_layouts(bench, &name(7), [1633.0, 957.0], |case, order| time::<7>(bench, case, shape, order));
    bench.case(name(27), |case| {
        if !bench.is_cpu() {
            case.exclude_from_means();
        }
        time::<27>(bench, case, shape, Order::RowMajor)
    });
}

pub fn run_odd_shapes(bench: &Bench) {
    let (mut random, long) = (bench.random("stencil shapes"), bench.size(1501, 601, 9));
    let drawn = [(); 3].map(|()| random.odd(bench.size(300..600, 150..300, 5..15)));
    for shape in [drawn, [long, long, 37], [37, long, long]] {
        bench.case(format!("7-point stencil {}", spelled(&shape)), |case| {
            case.exclude_from_means();
            time::<7>(bench, case, shape, Order::RowMajor)
        });
    }
}

/// On a cube with about so many points inside.
pub fn seven_point_stencil(bench: &Bench, case: &mut Case<'_>, points: usize) -> Result<()> {
    time::<7>(bench, case, [(points as f64).cbrt().round() as usize + 2; 3], Order::RowMajor)
}

fn time<const POINTS: usize>(bench: &Bench, case: &mut Case<'_>, shape: [usize; 3], order: Order) -> Result<()> {
    let (stream, interior) = (bench.stream(), shape.map(|extent| 1..extent - 1));
    let (u, mut next) = (bench.random_array::<f64, 3>(shape, 1)?, bench.random_array::<f64, 3>(shape, 2)?);
    let step = |next: &mut Array<f64, 3>| {
        let (next, u) = (laid_out(next.view_mut(), order), laid_out(u.view(), order));
        match POINTS {
            7 => seven_points(next, u).over(interior.clone()).run(stream),
            _ => twenty_seven_points(next, u).over(interior.clone()).run(stream),
        }
    };
    let check = |next: &Array<f64, 3>| {
        check_sample(next.slice(interior.clone())?, stream, 1e-14, |[i, j, k]| {
            formula::<POINTS>(|a, b, c| value_at(bench, 1, shape, [i + a, j + b, k + c]))
        })
    };
    step(&mut next)?;
    check(&next)?;
    case.bytes(16 * shape.iter().map(|extent| extent - 2).product::<usize>());
    case.time(|| step(&mut next))?;
    if bench.is_cpu() {
        next.fill(0.0, stream)?;
        case.peer(RAYON, || {
            plain::<POINTS>(next.as_mut_slice()?, u.as_slice()?, shape);
            anyhow::Ok(())
        })?;
        check(&next)?;
    }
    Ok(())
}

fn plain<const POINTS: usize>(next: &mut [f64], u: &[f64], [planes, rows, columns]: [usize; 3]) {
    let (plane, slab) = (rows * columns, share(planes - 2));
    next[plane..(planes - 1) * plane].par_chunks_mut(slab * plane).enumerate().for_each(|(number, next)| {
        for band in (0..rows - 2).step_by(BAND) {
            for (i, next) in (number * slab..).zip(next.chunks_mut(plane)) {
                for j in band..(band + BAND).min(rows - 2) {
                    let near =
                        std::array::from_fn(|row| &u[(i + row / 3) * plane + (j + row % 3) * columns..][..columns]);
                    plain_row::<POINTS>(&mut next[(j + 1) * columns + 1..][..columns - 2], &near);
                }
            }
        }
    });
}

#[inline(always)]
fn plain_row<const POINTS: usize>(next: &mut [f64], near: &[&[f64]; 9]) {
    vectorised(
        #[inline(always)]
        || {
            let near = *near;
            for (k, next) in next.iter_mut().enumerate() {
                // SAFETY: each of the rows is two longer than `next`.
                *next = formula::<POINTS>(|a, b, c| unsafe { *near[3 * a + b].get_unchecked(k + c) });
            }
        },
    );
}
