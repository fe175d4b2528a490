//! What phases cost, a matrix product in them, and accumulators under contention.

#[path = "../../../warploom/examples/matrix_product/tiled.rs"]
mod tiled;

use super::histogram;
use crate::prelude::*;

#[kernel]
fn copy(#[index] mut team: Team, mut out: Tile<f64>, x: &[f64]) {
    let [first] = out.origin();
    team.each(&mut out, |i, out| *out = x[first + i]);
}

#[kernel]
fn mirror(#[index] mut team: Team, mut out: Tile<f64>, mut stage: Tile<f64>, x: &[f64]) {
    let ([first], length) = (out.origin(), out.len());
    // SAFETY: each call has its own position.
    team.scatter(length, &mut stage, |i, stage| unsafe { stage.write([length - 1 - i], x[first + i]) });
    team.each(&mut out, |i, out| *out = stage[i]);
}

#[kernel]
fn sum(#[index] mut team: Team, x: &[f64], #[constant] chunk: usize) -> f64 {
    let first = team.index() * chunk;
    team.reduce(chunk, Sum, |i| x[first + i])
}

/// The elements of a team.
const CHUNK: usize = 2048;

pub fn run(bench: &Bench) -> Result<()> {
    let (stream, length) = (bench.stream(), bench.size(1 << 26, 1 << 24, 2 * CHUNK));
    phases(bench, length)?;
    bench.case("matrix product f32", |case| {
        let side = bench.size(4096, 1024, 20);
        let (a, b) = (bench.random_array::<f32, 2>([side; 2], 1)?, bench.random_array::<f32, 2>([side; 2], 2)?);
        let mut c = Array::zeros([side; 2], stream)?;
        tiled::multiply(&a, &b, &mut c, stream)?;
        let value = |salt, row: usize, column: usize| bench.random_value::<f32>(salt, row * side + column);
        let sum = |[i, j]: [usize; 2]| (0..side).fold(0.0, |sum, k| value(1, i, k).mul_add(value(2, k, j), sum));
        check_sample(&c, stream, 0.0, sum)?;
        case.note("side", side);
        case.time(|| tiled::multiply(&a, &b, &mut c, stream))
    });
    histogram::run(bench);
    for (bins, busy) in [(1, 1), (10_000, 10_000), (1_000_000, 1_000_000), (1_000_000, 1), (1_000_000, 100)] {
        let name = format!("histogram u32, {busy} of {bins} bins");
        bench.case(name, |case| histogram::measure::<u32>(bench, case, length, bins, busy));
    }
    for (bins, busy) in [(1, 1), (200, 200), (1_000_000, 1)] {
        let name = format!("histogram f64, {busy} of {bins} bins");
        bench.case(name, |case| histogram::measure::<f64>(bench, case, length, bins, busy));
    }
    Ok(())
}

fn phases(bench: &Bench, length: usize) -> Result<()> {
    let stream = bench.stream();
    let (x, mut out) = (bench.random_array::<f64, 1>([length], 1)?, Array::zeros(length, stream)?);
    bench.case("copy by teams", |case| {
        copy(out.tiles(CHUNK), &x).run(stream)?;
        check_sample(&out, stream, 0.0, |[i]| bench.random_value(1, i))?;
        case.bytes(16 * length);
        case.time(|| copy(out.tiles(CHUNK), &x).run(stream))
    });
    bench.case("scatter through scratch", |case| {
        mirror(out.tiles(CHUNK), Scratch::zeroed(CHUNK), &x).run(stream)?;
        check_sample(&out, stream, 0.0, |[i]| bench.random_value(1, i ^ (CHUNK - 1)))?;
        case.bytes(16 * length);
        case.time(|| mirror(out.tiles(CHUNK), Scratch::zeroed(CHUNK), &x).run(stream))
    });
    bench.case("sum by teams", |case| {
        let mut total = Scalar::new(0.0, stream)?;
        sum(&x, CHUNK).over(length / CHUNK).reduce_into(Sum, &mut total, stream)?;
        check_close(total.get(stream)?, (0..length).map(|i| bench.random_value::<f64>(1, i)).sum(), 1e-8)?;
        case.bytes(8 * length);
        case.time(|| sum(&x, CHUNK).over(length / CHUNK).reduce_into(Sum, &mut total, stream))
    });
    Ok(())
}
