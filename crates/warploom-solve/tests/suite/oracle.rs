//! Small systems on the host, and their residuals by serial code.

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::Value;
use warploom_sparse::{BlockMatrix, Format};
use warploom_testkit::Random;

pub fn number<T: Value>(re: f64, im: f64) -> T {
    T::from_parts(T::Real::from_f64(re), T::Real::from_f64(im))
}

pub fn random_vector<T: Value>(size: usize, seed: u64) -> Vec<T> {
    let mut random = Random::new(seed);
    (0..size).map(|_| number(random.unit() - 0.5, random.unit() - 0.5)).collect()
}

/// Each row's columns, rising, with their values.
#[derive(Clone)]
pub struct Host<T>(pub Vec<Vec<(usize, T)>>);

impl<T: Value> Host<T> {
    pub fn dense<const N: usize>(rows: [[f64; N]; N]) -> Self {
        let entries = |row: [f64; N]| (0..N).filter(|&j| row[j] != 0.0).map(|j| (j, number(row[j], 0.0))).collect();
        Self(rows.map(entries).into())
    }

    /// Five uneven diagonals: Hermitian and definite, until `drift` makes the upper ones heavier than the lower.
    pub fn banded(size: usize, drift: f64) -> Self {
        let value = |i: usize, j: usize| match j as isize - i as isize {
            0 => Some(number(4.5 + (i % 5) as f64, 0.0)),
            1 | 7 => Some(number(-1.0 - drift, 0.25)),
            -1 | -7 => Some(number(-1.0 + drift, -0.25)),
            _ => None,
        };
        Self((0..size).map(|i| (0..size).filter_map(|j| Some((j, value(i, j)?))).collect()).collect())
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.0.iter_mut().flatten().for_each(|(_, value)| *value *= number(factor, 0.0));
        self
    }

    pub fn values(&self) -> Vec<T> {
        self.0.iter().flatten().map(|entry| entry.1).collect()
    }

    pub fn upload(&self, stream: &Stream) -> Result<BlockMatrix<T>> {
        let mut offsets = vec![0];
        self.0.iter().for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len() as i32));
        let columns: Vec<i32> = self.0.iter().flatten().map(|entry| entry.0 as i32).collect();
        BlockMatrix::from_slices([self.0.len(); 2], Format::CSR, &offsets, &columns, &self.values(), stream)
    }

    pub fn times(&self, x: &[T]) -> Vec<T> {
        self.0.iter().map(|row| row.iter().fold(T::ZERO, |sum, &(j, value)| sum + value * x[j])).collect()
    }

    /// `‖b − A x‖ / ‖b‖`.
    pub fn residual(&self, b: &[T], x: &[T]) -> f64 {
        let length = |vector: &[T]| vector.iter().fold(0.0, |length: f64, value| length.hypot(value.norm().to_f64()));
        length(&self.times(x).iter().zip(b).map(|(&product, &b)| b - product).collect::<Vec<T>>()) / length(b)
    }
}

/// A right-hand side and a guess of zero, on the device.
pub fn vectors<T: Value>(b: &[T], stream: &Stream) -> Result<(Array<T>, Array<T>)> {
    Ok((Array::from_slice(b, stream)?, Array::zeros(b.len(), stream)?))
}
