//! Checks of the launches whose calls know nothing of each other.

use anyhow::{Result, bail};
use warploom::Error;
use warploom::prelude::*;

use super::{COUNT, compare, samples};

/// Operations that must give the same bits on every device.
#[device]
fn formula(index: usize, x: f64) -> f64 {
    let mixed = (index as u32).wrapping_mul(0x9e37_79b9) >> 7;
    (x / 7.0).sqrt().mul_add(0.1, (mixed as f32 / 3.0) as f64) + f16::from_f32(x as f32 / 9.0).to_f32() as f64
}

#[kernel]
fn evaluate(#[index] index: usize, x: &mut f64) {
    *x = formula(index, *x);
}

fn evaluated(values: Vec<f64>) -> Vec<f64> {
    values.into_iter().enumerate().map(|(index, x)| formula(index, x)).collect()
}

pub fn range(stream: &Stream) -> Result<()> {
    let mut x = Array::from_slice(&samples(), stream)?;
    evaluate(&mut x).run(stream)?;
    compare(&x.to_vec(stream)?, evaluated(samples()))
}

pub fn replay(stream: &Stream) -> Result<()> {
    let mut x = Array::from_slice(&samples(), stream)?;
    let recording = stream.record(|stream| evaluate(&mut x).run(stream))?;
    recording.replay()?;
    recording.replay()?;
    compare(&x.to_vec(stream)?, evaluated(evaluated(samples())))
}

#[kernel]
fn difference(#[index] [i, j, k]: [usize; 3], out: &mut f64, u: View<f64, 3>) {
    *out = u[[i + 1, j, k]] + u[[i, j + 1, k]] - u[[i, j, k + 1]];
}

pub fn stencil(stream: &Stream) -> Result<()> {
    let host = samples();
    let u = Array::from_slice(&host[..20 * 30 * 70], stream)?.reshaped([20, 30, 70])?;
    let mut out = Array::zeros([19, 29, 69], stream)?;
    difference(&mut out, &u).run(stream)?;
    let places = (0..19 * 30 * 70).filter(|place| place / 70 % 30 < 29 && place % 70 < 69);
    compare(&out.to_vec(stream)?, places.map(|place| host[place + 30 * 70] + host[place + 70] - host[place + 1]))
}

#[kernel]
fn element(#[index] index: usize, x: &[f64]) -> f64 {
    x[index]
}

pub fn reduction(stream: &Stream) -> Result<()> {
    let x = Array::from_slice(&samples(), stream)?;
    let streams = [
        stream.clone(),
        ThreadDirect::new(128).on(stream)?,
        GridStride::new(128, 5).on(stream)?,
        BlockReduce::new(128, 0).on(stream)?,
        BlockReduceAtomic::new(128, 7).on(stream)?,
    ];
    let sums = streams.iter().map(|stream| element(&x).over(COUNT).reduce(Sum, stream)?.get());
    compare(&sums.collect::<Result<Vec<f64>, _>>()?, [samples().iter().sum(); 5])
}

pub fn fault(stream: &Stream) -> Result<()> {
    let x = Array::from_slice(&samples(), stream)?;
    let sum_of = |count: usize| element(&x).over(count).reduce(Sum, stream)?.get();
    match sum_of(COUNT + 1) {
        Err(Error::Fault(_)) => compare(&[sum_of(COUNT)?], [samples().iter().sum()]),
        other => bail!("a read out of bounds gave {other:?} in place of a fault"),
    }
}
