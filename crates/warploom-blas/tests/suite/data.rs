//! Seeded operands, and the arithmetic of the oracles, which is all in `c64`.

use warploom::prelude::*;
use warploom_testkit::Random;

/// Sixteenths from -2 to 2. Every type holds them, and `f32` holds their products and the sums of those, so results
/// can be compared exactly whatever the order of a sum.
pub fn values<T: Field>(count: usize, seed: u64) -> Vec<T> {
    let mut random = Random::new(seed);
    let mut part = || T::Real::from_f64((random.below(65) as f64 - 32.0) / 16.0);
    (0..count).map(|_| T::from_parts(part(), part())).collect()
}

/// [`values`] on the host and on the device.
pub fn operand<T: Field>(count: usize, seed: u64, stream: &Stream) -> (Vec<T>, Array<T>) {
    let host = values(count, seed);
    let device = Array::from_slice(&host, stream).unwrap();
    (host, device)
}

pub fn exact<T: Field>(value: T) -> c64 {
    value.convert()
}

pub fn rounded<T: Field>(value: c64) -> T {
    value.convert()
}

#[track_caller]
pub fn assert_close(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance * expected.abs(), "{got:e} is not {expected:e}");
}
