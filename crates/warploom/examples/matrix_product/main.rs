//! Multiplies two matrices with teams, and checks the product.
//!
//! `cargo run --release --example matrix_product`

mod tiled;

use std::time::Instant;

use warploom::Result;
use warploom::prelude::*;

/// Multiplies matrices of small whole numbers, whose sums are exact. Gives the seconds taken and the wrong elements.
pub fn run([rows, terms, columns]: [usize; 3], stream: &Stream) -> Result<(f64, usize)> {
    let a_at = |[i, k]: [usize; 2]| ((i % 11 + 2 * k) % 7) as f32 - 3.0;
    let b_at = |[k, j]: [usize; 2]| ((k + 3 * (j % 13)) % 5) as f32 - 1.0;
    let (a, b) = (Array::from_fn([rows, terms], a_at, stream)?, Array::from_fn([terms, columns], b_at, stream)?);
    let mut c = Array::filled([rows, columns], f32::NAN, stream)?;

    // The first launch compiles the kernel.
    tiled::multiply(&a, &b, &mut c, stream)?;
    stream.synchronize()?;
    let start = Instant::now();
    tiled::multiply(&a, &b, &mut c, stream)?;
    stream.synchronize()?;
    let seconds = start.elapsed().as_secs_f64();

    // The rows of A repeat after 11, and the columns of B after 13.
    let sum = |i, j| (0..terms).map(|k| a_at([i, k]) * b_at([k, j])).sum();
    let expected: [[f32; 13]; 11] = std::array::from_fn(|i| std::array::from_fn(|j| sum(i, j)));
    let elements = c.to_vec(stream)?.into_iter().enumerate();
    Ok((seconds, elements.filter(|&(at, found)| found != expected[at / columns % 11][at % columns % 13]).count()))
}

fn main() -> Result<()> {
    let (stream, side) = (Device::best()?.stream()?, 2000);
    let (seconds, wrong) = run([side; 3], &stream)?;
    let rate = 2e-9 * (side as f64).powi(3) / seconds;
    println!("{side} x {side} on {}: {:.2} ms, {rate:.0} GFLOP/s, {wrong} wrong", stream.device(), 1e3 * seconds);
    Ok(())
}
