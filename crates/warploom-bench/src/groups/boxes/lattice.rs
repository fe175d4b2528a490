//! A lattice Boltzmann step with 19 velocities, each in an array of its own, inside a layer of ghost cells.

use rayon::prelude::*;

use super::plain::{RAYON, vectorised};
use super::{Place, spelled, value_at};
use crate::prelude::*;

const Q: usize = 19;
/// Population 0 rests. The others come in pairs, which move along one of these and against it.
const DIRECTIONS: [[isize; 3]; Q / 2] =
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, -1, 0], [1, 0, 1], [1, 0, -1], [0, 1, 1], [0, 1, -1]];
const VELOCITIES: [[isize; 3]; Q] = {
    let (mut velocities, mut pair) = ([[0; 3]; Q], 0);
    while pair < Q / 2 {
        let [x, y, z] = DIRECTIONS[pair];
        (velocities[2 * pair + 1], velocities[2 * pair + 2]) = ([x, y, z], [-x, -y, -z]);
        pair += 1;
    }
    velocities
};
const RELAXATION: f64 = 1.2;
/// The cells that the plain loop computes side by side, before it writes each velocity's run.
const RUN: usize = 64;

/// Relaxes a cell's populations, given as differences from those of a dense fluid at rest, towards equilibrium.
#[device]
#[inline(always)]
fn collide(mut f: [f64; Q]) -> [f64; Q] {
    let sum = |a: usize, b: usize, c: usize, d: usize, e: usize| f[a] + f[b] + f[c] + f[d] + f[e];
    let (east, west) = (sum(1, 7, 9, 11, 13), sum(2, 8, 10, 12, 14));
    let excess = east + west + sum(0, 3, 4, 5, 6) + f[15] + f[16] + f[17] + f[18];
    let (density, inverse) = (32.0 + excess, 1.0 / (32.0 + excess));
    let x = (east - west) * inverse;
    let y = (sum(3, 7, 10, 15, 17) - sum(4, 8, 9, 16, 18)) * inverse;
    let z = (sum(5, 11, 14, 15, 18) - sum(6, 12, 13, 16, 17)) * inverse;
    let base = excess - 1.5 * density * (x * x + y * y + z * z);
    let along = [x, y, z, x + y, x - y, x + z, x - z, y + z, y - z];
    f[0] += RELAXATION * (base * (1.0 / 3.0) - f[0]);
    for pair in 0..9 {
        let weight = if pair < 3 { 1.0 / 18.0 } else { 1.0 / 36.0 };
        let (even, odd) =
            (weight * (base + 4.5 * density * along[pair] * along[pair]), 3.0 * weight * density * along[pair]);
        f[2 * pair + 1] += RELAXATION * (even + odd - f[2 * pair + 1]);
        f[2 * pair + 2] += RELAXATION * (even - odd - f[2 * pair + 2]);
    }
    f
}

/// The cell whose population `q` arrives at this one.
#[device]
#[inline(always)]
fn upstream([x, y, z]: [usize; 3], q: usize) -> [usize; 4] {
    let [a, b, c] = VELOCITIES[q];
    [q, x.wrapping_add_signed(-a), y.wrapping_add_signed(-b), z.wrapping_add_signed(-c)]
}

#[kernel]
fn stream_and_collide(#[index] cell: [usize; 3], mut next: Row<f64>, f: View<f64, 4>) {
    let mut arriving = [0.0; Q];
    for q in 0..Q {
        arriving[q] = f[upstream(cell, q)];
    }
    let relaxed = collide(arriving);
    for q in 0..Q {
        next[q] = relaxed[q];
    }
}

pub fn run(bench: &Bench, place: Place) {
    let (stream, n) = (bench.stream(), bench.size(258, if place == Place::Memory { 130 } else { 34 }, 7));
    bench.case(place.label(format!("D3Q19 {}", spelled(&[n - 2; 3]))), |case| {
        let (shape, interior) = ([Q, n, n, n], [1..n - 1, 1..n - 1, 1..n - 1]);
        let (f, mut next) = (bench.random_array::<f64, 4>(shape, 1)?, bench.random_array::<f64, 4>(shape, 2)?);
        let step = |next: &mut Array<f64, 4>| {
            stream_and_collide(next.view_mut().permuted([1, 2, 3, 0])?, &f).over(interior.clone()).run(stream)
        };
        let check = |next: &Array<f64, 4>| {
            check_sample(next.slice([0..Q, 1..n - 1, 1..n - 1, 1..n - 1])?, stream, 1e-13, |[q, x, y, z]| {
                collide(std::array::from_fn(|q| value_at(bench, 1, shape, upstream([x + 1, y + 1, z + 1], q))))[q]
            })
        };
        step(&mut next)?;
        check(&next)?;
        case.bytes(16 * Q * (n - 2).pow(3));
        case.time(|| step(&mut next))?;
        if !bench.is_cpu() {
            case.exclude_from_means();
            return Ok(());
        }
        next.fill(0.0, stream)?;
        case.peer(RAYON, || {
            plain(next.as_mut_slice()?, f.as_slice()?, n);
            anyhow::Ok(())
        })?;
        check(&next)
    });
}

#[allow(clippy::needless_range_loop, reason = "a lane is the second index")]
fn plain(next: &mut [f64], f: &[f64], n: usize) {
    let mut planes: Vec<Vec<&mut [f64]>> = (0..n).map(|_| Vec::with_capacity(Q)).collect();
    next.chunks_mut(n * n).enumerate().for_each(|(number, plane)| planes[number % n].push(plane));
    planes.par_iter_mut().enumerate().skip(1).take(n - 2).for_each(|(x, plane)| {
        vectorised(
            #[inline(always)]
            || {
                let mut results = [[0.0; RUN]; Q];
                for (y, z) in (1..n - 1).flat_map(|y| (1..n - 1).step_by(RUN).map(move |z| (y, z))) {
                    let length = RUN.min(n - 1 - z);
                    let start =
                        |q| upstream([x, y, z], q).iter().fold(0, |position, coordinate| position * n + coordinate);
                    let sources: [&[f64]; Q] = std::array::from_fn(|q| &f[start(q)..][..length]);
                    for lane in 0..length {
                        let mut arriving = [0.0; Q];
                        for q in 0..Q {
                            // SAFETY: each source is `length` long.
                            arriving[q] = unsafe { *sources[q].get_unchecked(lane) };
                        }
                        let relaxed = collide(arriving);
                        for q in 0..Q {
                            results[q][lane] = relaxed[q];
                        }
                    }
                    for (plane, results) in plane.iter_mut().zip(&results) {
                        plane[y * n + z..][..length].copy_from_slice(&results[..length]);
                    }
                }
            },
        );
    });
}
