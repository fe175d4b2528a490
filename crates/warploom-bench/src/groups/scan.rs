//! Inclusive scans, for the groups `box` and `sort`.

use crate::prelude::*;

#[kernel]
fn element<T: Element>(x: &T) -> T {
    *x
}

/// Whole numbers, so that a sum is exact in any order.
#[device]
fn term(i: usize) -> u32 {
    (i as u32).wrapping_mul(0x9E37_79B9) >> 29
}

#[kernel]
fn terms<T: Term>(#[index] i: usize, x: &mut T) {
    *x = T::of(term(i));
}

#[kernel]
fn is_wrong<T: Term>(#[index] i: usize, sums: &[T]) -> bool {
    sums[i] != (if i == 0 { T::ZERO } else { sums[i - 1] }) + T::of(term(i))
}

/// A type that is scanned.
#[device]
pub trait Term: Number {
    /// A small number as this type.
    fn of(small: u32) -> Self;
}

#[device]
impl Term for f64 {
    fn of(small: u32) -> f64 {
        small as f64
    }
}

#[device]
impl Term for u32 {
    fn of(small: u32) -> u32 {
        small
    }
}

/// Checks every result of a scan of `count` elements, and then times it beside a plain loop on the CPU.
pub fn measure<T: Term>(bench: &Bench, case: &mut Case<'_>, count: usize) -> Result<()> {
    let stream = bench.stream();
    let (mut x, mut sums) = (Array::<T>::zeros(count, stream)?, Array::<T>::zeros(count, stream)?);
    terms(&mut x).run(stream)?;
    element(&x).scan(Sum, Scan::Inclusive, &mut sums).run(stream)?;
    let wrong = is_wrong::<T>(&sums).over(count).reduce(Count, stream)?.get()?;
    ensure!(wrong == 0, "{wrong} sums are wrong");
    case.bytes(2 * size_of::<T>() * count);
    case.time(|| element(&x).scan(Sum, Scan::Inclusive, &mut sums).run(stream))?;
    if bench.is_cpu() {
        let (x, sums) = (x.as_slice()?, sums.as_mut_slice()?);
        case.peer("rayon", || {
            with_rayon(x, sums);
            anyhow::Ok(())
        })?;
    }
    Ok(())
}

/// The usual two passes: each chunk's sum, and then each chunk's scan from the sum of those before it.
fn with_rayon<T: Number>(x: &[T], sums: &mut [T]) {
    use rayon::prelude::*;

    let scan = |x: &[T], sums: &mut [T], mut running: T| {
        for (sum, &x) in sums.iter_mut().zip(x) {
            running += x;
            *sum = running;
        }
    };
    let chunk = x.len().div_ceil(rayon::current_num_threads()).max(1 << 15);
    if x.len() <= chunk {
        return scan(x, sums, T::ZERO);
    }
    let totals: Vec<T> = x.par_chunks(chunk).map(|x| x.iter().fold(T::ZERO, |sum, &x| sum + x)).collect();
    let before = |number: usize| totals[..number].iter().fold(T::ZERO, |sum, &total| sum + total);
    let chunks = x.par_chunks(chunk).zip(sums.par_chunks_mut(chunk));
    chunks.enumerate().for_each(|(number, (x, sums))| scan(x, sums, before(number)));
}
