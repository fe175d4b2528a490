//! Compiles the same items twice, as plain Rust and for devices, and compares them on awkward inputs.

use std::fmt::Debug;

use warploom::device;
use warploom_testkit::Random;

pub type Numbers = (u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

/// One input: two numbers of each type, and some tame ones.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub first: Numbers,
    pub second: Numbers,
    /// In `0..10`.
    pub n: usize,
    /// In `-20..20`.
    pub k: i32,
    /// In `-2.0..2.0`.
    pub x: f64,
    /// In `0.5..4.5`.
    pub y: f64,
}

const EDGES: [f64; 16] = [
    0.0,
    1.0,
    0.5,
    2.5,
    127.5,
    255.0,
    32768.0,
    2147483648.0,
    4294967295.0,
    9223372036854775808.0,
    18446744073709551616.0,
    1e-40,
    5e-324,
    1e300,
    f64::INFINITY,
    f64::NAN,
];

fn integer(random: &mut Random, bits: u32) -> u64 {
    let near = (random.next_u64() % 5).wrapping_sub(2);
    match random.next_u64() % 4 {
        0 => near,
        1 => near.wrapping_add(1 << (bits - 1)),
        2 => random.next_u64() >> (random.next_u64() % 64),
        _ => random.next_u64(),
    }
}

fn float(random: &mut Random) -> f64 {
    let magnitude = match random.next_u64() % 4 {
        0 => EDGES[random.next_u64() as usize % EDGES.len()],
        1 => random.unit() * 2f64.powi((random.next_u64() % 70) as i32),
        _ => random.unit() * 300.0,
    };
    if random.next_u64() & 1 == 0 { magnitude } else { -magnitude }
}

fn numbers(random: &mut Random) -> Numbers {
    let [a, b, c, d, e, f, g, h, i] = [8, 8, 16, 16, 32, 32, 64, 64, 64].map(|bits| integer(random, bits));
    (
        a as u8,
        b as i8,
        c as u16,
        d as i16,
        e as u32,
        f as i32,
        g,
        h as i64,
        i as usize,
        float(random) as f32,
        float(random),
    )
}

pub fn samples() -> Vec<Sample> {
    let random = &mut Random::new(7);
    let sample = |_| Sample {
        first: numbers(random),
        second: numbers(random),
        n: random.next_u64() as usize % 10,
        k: (random.next_u64() % 40) as i32 - 20,
        x: random.unit() * 4.0 - 2.0,
        y: random.unit() * 4.0 + 0.5,
    };
    (0..600).map(sample).collect()
}

/// Printed floats differ exactly when their bits do, apart from NaNs.
pub fn assert_same<R: Debug>(results: &[R], plain: fn(Sample) -> R) {
    assert_eq!(results.len(), samples().len());
    for (sample, result) in samples().into_iter().zip(results) {
        assert_eq!(format!("{result:?}"), format!("{:?}", plain(sample)), "device, then rustc, on {sample:?}");
    }
}

/// Tests on every device that the items' `fn run(Sample)` gives what rustc makes of them unmarked.
macro_rules! agree {
    ($name:ident: $(#[helper] $helper:item)* fn run($sample:ident: Sample) -> $result:ty $body:block) => {
        #[allow(unused_imports, clippy::all)]
        mod $name {
            use warploom::prelude::*;

            use super::*;
            use crate::agreement::{Numbers, Sample};

            mod plain {
                use super::*;
                $($helper)*
                pub fn run($sample: Sample) -> $result $body
            }

            $(#[device] $helper)*

            #[kernel]
            fn run(sample: &Sample, result: &mut $result) {
                let run = |$sample: Sample| -> $result { $body };
                *result = run(*sample);
            }

            warploom_testkit::on_every_device! {
                fn agrees(stream: &Stream) -> warploom::Result<()> {
                    let samples = Array::from_slice(&crate::agreement::samples(), stream)?;
                    let mut results = Array::from_slice(&vec![<$result>::default(); samples.len()], stream)?;
                    run(&samples, &mut results).run(stream)?;
                    crate::agreement::assert_same(&results.to_vec(stream)?, plain::run);
                    Ok(())
                }
            }
        }
    };
}
