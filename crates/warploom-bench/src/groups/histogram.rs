//! Histograms through `Accumulate`, for the groups `box` and `teams`.

use rayon::prelude::*;

use crate::peers::plain::{RAYON, share, vectorised};
use crate::prelude::*;

/// The bin of a value in [-1, 1).
#[device]
#[inline(always)]
fn bin(x: f64, scale: f64) -> usize {
    ((x + 1.0) * scale) as u32 as usize
}

#[kernel]
fn count<T: Summand>(x: &f64, scale: f64, counts: Accumulate<T>) {
    counts.add(bin(*x, scale), T::ONE);
}

/// The 200-bin rows, in cache and out of it.
pub fn run(bench: &Bench) {
    let (large, small) = bench.size((1 << 26, 1 << 22), (1 << 25, 1 << 17), (5000, 300));
    bench.case("histogram, 200 bins", |case| measure::<u32>(bench, case, large, 200, 200));
    bench.case("histogram, 200 bins, in cache", |case| measure::<u32>(bench, case, small, 200, 200));
}

/// Checks every bin of a histogram that is uniform over its first `busy` bins, and then times it, on the CPU
/// beside a plain loop.
pub fn measure<T: Summand>(bench: &Bench, case: &mut Case<'_>, length: usize, bins: usize, busy: usize) -> Result<()> {
    let (stream, scale) = (bench.stream(), busy as f64 / 2.0);
    let (x, mut counts) = (bench.random_array::<f64, 1>([length], 1)?, Array::<T>::zeros(bins, stream)?);
    count(&x, scale, &mut counts).run(stream)?;
    ensure!(counts.to_vec(stream)? == with_rayon::<T>(&x.to_vec(stream)?, scale, bins), "the counts are wrong");
    case.bytes(8 * length);
    case.time(|| count(&x, scale, &mut counts).run(stream))?;
    if bench.is_cpu() {
        let x = x.as_slice()?;
        case.peer(RAYON, || anyhow::Ok(with_rayon::<T>(x, scale, bins)))?;
    } else {
        // The means of a GPU's rows are against Kokkos, for which there is no figure.
        case.exclude_from_means();
    }
    Ok(())
}

/// Each chunk counts into bins of its own, and those are added up.
fn with_rayon<T: Number>(x: &[f64], scale: f64, bins: usize) -> Vec<T> {
    let chunks = x.par_chunks(share(x.len()).max(1 << 13));
    let counted = chunks.map(|chunk| {
        let mut counts = vec![T::ZERO; bins];
        let bins = &mut counts[..];
        vectorised(
            #[inline(always)]
            move || chunk.iter().for_each(|&x| bins[bin(x, scale)] += T::ONE),
        );
        counts
    });
    let add = |mut all: Vec<T>, more: Vec<T>| {
        all.iter_mut().zip(more).for_each(|(all, more)| *all += more);
        all
    };
    counted.reduce_with(add).unwrap_or_else(|| vec![T::ZERO; bins])
}
