//! Seeded sizes and data. An element depends only on its position, so a device can make what the host can check.

use std::ops::Range;

use anyhow::Result;
use warploom::prelude::*;

use super::Bench;

/// The number at a position of the sequence that a key names.
#[device]
fn bits_at(key: u64, position: u64) -> u64 {
    let mut bits = key.wrapping_add(position.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    for _ in 0..2 {
        bits = (bits ^ (bits >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    }
    bits ^ (bits >> 32)
}

#[device]
fn value_at<T: Field>(key: u64, position: usize) -> T {
    let part = |key: u64| T::Real::from_f64(bits_at(key, position as u64) as i64 as f64 * (-1.0 / i64::MIN as f64));
    T::from_parts(part(key), part(!key))
}

#[kernel]
fn randomise<T: Field>(#[index] position: usize, element: &mut T, key: u64) {
    *element = value_at(key, position);
}

pub(super) fn random_array<T: Field, const N: usize>(
    shape: [usize; N],
    key: u64,
    stream: &Stream,
) -> Result<Array<T, N>> {
    // SAFETY: the kernel writes every element, and an error drops the array.
    let mut array = unsafe { Array::<T>::uninitialized(shape.iter().product::<usize>(), stream) }?;
    randomise(&mut array, key).run(stream)?;
    Ok(array.reshaped(shape)?)
}

impl Bench {
    /// A row-major array whose elements' parts lie between -1 and 1. Arrays with different salts differ.
    pub fn random_array<T: Field, const N: usize>(&self, shape: [usize; N], salt: u64) -> Result<Array<T, N>> {
        random_array(shape, bits_at(self.seed, salt), &self.stream)
    }

    /// The element that [`random_array`](Self::random_array) puts at a position.
    pub fn random_value<T: Field>(&self, salt: u64, position: usize) -> T {
        self.random_values(salt)(position)
    }

    /// [`random_value`](Self::random_value) as a function that other threads can call.
    pub fn random_values<T: Field>(&self, salt: u64) -> impl Fn(usize) -> T + Copy + Sync + use<T> {
        let key = bits_at(self.seed, salt);
        move |position| value_at(key, position)
    }

    /// A generator that depends only on the run's seed and the label.
    pub fn random(&self, label: &str) -> Random {
        Random::new(label.bytes().fold(self.seed, |key, byte| bits_at(key, byte.into())))
    }
}

/// Random numbers on the host.
pub struct Random {
    key: u64,
    drawn: u64,
}

impl Random {
    /// A generator that does not depend on the run's seed.
    pub fn new(key: u64) -> Self {
        Self { key, drawn: 0 }
    }

    pub fn next_u64(&mut self) -> u64 {
        self.drawn += 1;
        bits_at(self.key, self.drawn)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next_u64() % bound as u64) as usize
    }

    /// An odd number in a range that has one.
    pub fn odd(&mut self, range: Range<usize>) -> usize {
        2 * (range.start / 2 + self.below(range.end / 2 - range.start / 2)) + 1
    }

    /// A number in `0.0..1.0`.
    pub fn unit(&mut self) -> f64 {
        f64::from_bits(1f64.to_bits() | self.next_u64() >> 12) - 1.0
    }
}
