//! Draws normal numbers, and counts them into bins without ever storing one.
//!
//! `cargo run --release --example histogram`

use warploom::prelude::*;
use warploom::{Philox, Result};

/// The bins cover this far to each side of zero. The outermost also take what lies beyond.
pub const REACH: f32 = 3.0;

#[kernel]
fn draw(#[index] sample: u64, philox: Philox, counts: Accumulate<u32>) {
    let x = philox.sequence(sample).normal::<f32>();
    let bin = ((x + REACH) / (2.0 * REACH) * counts.len() as f32) as usize;
    counts.add(bin.min(counts.len() - 1), 1);
}

/// How many of `samples` numbers fall in each of `bins` bins.
pub fn run(samples: u64, bins: usize, stream: &Stream) -> Result<Vec<u32>> {
    let mut counts = Array::zeros(bins, stream)?;
    draw(Philox::new(1), &mut counts).over(samples).run(stream)?;
    counts.to_vec(stream)
}

fn main() -> Result<()> {
    let (samples, bins) = (10_000_000, 24);
    let counts = run(samples, bins, &Device::best()?.stream()?)?;
    for (bin, &count) in counts.iter().enumerate() {
        let from = REACH * (2.0 * bin as f32 / bins as f32 - 1.0);
        println!("{from:5.2} {count:8} {}", "#".repeat((600 * u64::from(count) / samples) as usize));
    }
    Ok(())
}
