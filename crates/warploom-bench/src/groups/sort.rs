//! Group `sort`: the stable sort beside CUB or rayon, and then scans, selection and random numbers.
//!
//! Each timed sort starts from a fresh copy of the same random keys, with their positions as values. Warploom's and
//! rayon's times include making that copy; PyTorch's includes making the positions.

use rayon::prelude::*;
use warploom::{Philox, SortKey, sort_by_key};

use super::scan;
use crate::peers::torch::{self, KeyType};
use crate::prelude::*;

/// A key that PyTorch has too.
#[device]
pub trait Key: SortKey + Ordered {
    const TORCH: KeyType;

    fn random(position: u64) -> Self;
}

#[device]
impl Key for i32 {
    const TORCH: KeyType = KeyType::Int32;

    fn random(position: u64) -> i32 {
        Philox::new(1).sequence(position).next_u32() as i32
    }
}

#[device]
impl Key for i64 {
    const TORCH: KeyType = KeyType::Int64;

    fn random(position: u64) -> i64 {
        Philox::new(1).sequence(position).next_u64() as i64
    }
}

#[device]
impl Key for f32 {
    const TORCH: KeyType = KeyType::Float32;

    fn random(position: u64) -> f32 {
        Philox::new(1).sequence(position).normal()
    }
}

#[kernel]
fn random_keys<K: Key>(#[index] position: u64, key: &mut K) {
    *key = K::random(position);
}

#[kernel]
fn restore<K: Element>(#[index] position: u64, key: &mut K, source: &mut u64, original: &K) {
    *key = *original;
    *source = position;
}

/// Pairs that are in strict order and each come from the input are a stable sort of it.
#[kernel]
fn is_misplaced<K: Key>(#[index] i: usize, keys: &[K], sources: &[u64], original: &[K]) -> bool {
    let follows = i == 0 || {
        let (before, own) = (keys[i - 1].rank(), keys[i].rank());
        before < own || (before == own && sources[i - 1] < sources[i])
    };
    !follows || keys[i] != original[sources[i] as usize]
}

#[kernel]
fn is_positive(x: &f64) -> bool {
    *x > 0.0
}

/// Checks and times a sort, beside CUB if it has been timed on that case.
pub fn pairs<K: Key>(bench: &Bench, case: &mut Case<'_>, count: usize, cub: &torch::Times) -> Result<()> {
    let stream = bench.stream();
    let (mut original, mut keys) = (Array::<K>::zeros(count, stream)?, Array::<K>::zeros(count, stream)?);
    let mut sources = Array::zeros(count, stream)?;
    random_keys(&mut original).run(stream)?;
    let sort = |keys: &mut Array<K>, sources: &mut Array<u64>| {
        restore(&mut *keys, &mut *sources, &original).run(stream)?;
        sort_by_key(keys, sources, stream)
    };
    sort(&mut keys, &mut sources)?;
    let misplaced = is_misplaced::<K>(&keys, &sources, &original).over(count).reduce(Count, stream)?.get()?;
    ensure!(misplaced == 0, "{misplaced} pairs are out of place");
    case.bytes(count * (2 * size_of::<K>() + 8));
    case.time(|| sort(&mut keys, &mut sources))?;
    if let Some(microseconds) = cub.get(&(K::TORCH, count)) {
        case.peer_us("CUB", *microseconds);
    }
    if bench.is_cpu() {
        let (original, mut pairs) = (original.as_slice()?, Vec::new());
        case.peer("rayon", || {
            original.par_iter().copied().enumerate().collect_into_vec(&mut pairs);
            pairs.par_sort_by_key(|pair| pair.1.rank());
            anyhow::Ok(())
        })?;
    }
    Ok(())
}

/// Checks and times keeping the positive half of a vector.
pub fn selection(bench: &Bench, case: &mut Case<'_>, count: usize) -> Result<()> {
    let stream = bench.stream();
    let (x, mut kept) = (bench.random_array::<f64, 1>([count], 1)?, Array::zeros(count, stream)?);
    let found = is_positive(&x).select(&x, &mut kept, stream)?.get()?;
    ensure!(found == is_positive(&x).reduce(Count, stream)?.get()?, "the count is wrong");
    let last: Vec<_> =
        (0..count).rev().map(|i| bench.random_value::<f64>(1, i)).filter(|&x| x > 0.0).take(99).collect();
    ensure!(kept.slice(found - last.len()..found)?.reversed(0)?.to_vec(stream)? == last, "the last values are wrong");
    case.bytes(8 * (count + found));
    case.time(|| is_positive(&x).select(&x, &mut kept, stream))
}

fn random<const NORMAL: bool>(bench: &Bench, case: &mut Case<'_>, count: usize) -> Result<()> {
    let (stream, philox) = (bench.stream(), Philox::new(1));
    let mut x = Array::<f32>::zeros(count, stream)?;
    let fill = |x: &mut Array<f32>| if NORMAL { philox.fill_normal(x, stream) } else { philox.fill_uniform(x, stream) };
    fill(&mut x)?;
    let draws = |position: usize| philox.sequence(position as u64);
    check_sample(&x, stream, 1e-4, |[i]| if NORMAL { draws(i).normal() } else { draws(i).uniform() })?;
    case.bytes(4 * count);
    case.time(|| fill(&mut x))
}

pub fn run(bench: &Bench) -> Result<()> {
    type Measure = fn(&Bench, &mut Case<'_>, usize, &torch::Times) -> Result<()>;
    let (large, medium) = bench.size((1 << 27, 1 << 20), (1 << 24, 1 << 18), (1 << 13, 1 << 11));
    let odd = bench.random("length").odd(large / 8..large / 4);
    let sorts: [(KeyType, usize, Measure); 7] = [
        (i32::TORCH, large, pairs::<i32>),
        (f32::TORCH, large, pairs::<f32>),
        (i64::TORCH, large / 2, pairs::<i64>),
        (i32::TORCH, medium, pairs::<i32>),
        (i64::TORCH, medium, pairs::<i64>),
        (i32::TORCH, medium / 32, pairs::<i32>),
        (i32::TORCH, odd, pairs::<i32>),
    ];
    let name = |key: KeyType, count| format!("sort {key} keys with u64 values, {count}");
    let wanted = sorts.iter().map(|sort| (sort.0, sort.1)).filter(|&(key, count)| bench.wants(&name(key, count)));
    let cub = torch::time_sorts(bench, &wanted.collect::<Vec<_>>());
    for (key, count, measure) in sorts {
        bench.case(name(key, count), |case| {
            if count == odd {
                case.exclude_from_means();
            }
            measure(bench, case, count, &cub)
        });
    }

    let beside = |name: &str, count: usize, measure: fn(&Bench, &mut Case<'_>, usize) -> Result<()>| {
        bench.case(format!("{name}, {count}"), |case| {
            case.exclude_from_means();
            measure(bench, case, count)
        });
    };
    for count in [large, odd, medium, medium / 32, 1 << 10] {
        beside("scan u32", count, scan::measure::<u32>);
    }
    beside("select half of f64", large, selection);
    beside("uniform f32", large, random::<false>);
    beside("normal f32", large, random::<true>);
    Ok(())
}
