//! Lets a hump of water collapse in a periodic basin: three fields, ghost cells, and a time step that stays on the device.
//!
//! `cargo run --release --example shallow_water`

use warploom::Result;
use warploom::prelude::*;

/// Cells are one unit of length wide.
pub const GRAVITY: f32 = 9.81;
/// The part of a cell that the fastest wave crosses in a step.
pub const COURANT: f32 = 0.4;

/// A cell's depth, and its momentum along each axis.
type State = [f32; 3];

/// Rusanov's flux between two cells that are neighbours along `axis`.
#[device]
fn flux(left: State, right: State, axis: usize) -> State {
    let side = |q: State| {
        let speed = q[1 + axis] / q[0];
        let mut carried = q.map(|field| field * speed);
        carried[1 + axis] += 0.5 * GRAVITY * q[0] * q[0];
        (carried, speed.abs() + (GRAVITY * q[0]).sqrt())
    };
    let ((f, a), (g, b)) = (side(left), side(right));
    std::array::from_fn(|k| 0.5 * (f[k] + g[k]) - 0.5 * a.max(b) * (right[k] - left[k]))
}

#[kernel]
fn wave_speed(#[index] [i, j]: [usize; 2], q: View<f32, 3>) -> f32 {
    let depth = q[[0, i, j]];
    q[[1, i, j]].abs().max(q[[2, i, j]].abs()) / depth + (GRAVITY * depth).sqrt()
}

#[kernel]
fn step(#[index] [i, j]: [usize; 2], mut next: Row<f32>, q: View<f32, 3>, fastest: f32) {
    let cell = |i: usize, j: usize| [q[[0, i, j]], q[[1, i, j]], q[[2, i, j]]];
    let here = cell(i, j);
    let (north, south) = (flux(cell(i - 1, j), here, 0), flux(here, cell(i + 1, j), 0));
    let (west, east) = (flux(cell(i, j - 1), here, 1), flux(here, cell(i, j + 1), 1));
    for k in 0..3 {
        next[k] = here[k] - COURANT / fastest * (south[k] - north[k] + east[k] - west[k]);
    }
}

/// Copies each edge of the `side` x `side` interior to the ghost cells beyond the opposite one.
fn fill_ghosts(q: &mut Array<f32, 3>, side: usize, stream: &Stream) -> Result<()> {
    for axis in [1, 2] {
        let (mut low, rest) = q.view_mut().split_at(axis, 1)?;
        let (interior, mut high) = rest.split_at(axis, side)?;
        low.copy_from(interior.view().split_at(axis, side - 1)?.1, stream)?;
        high.copy_from(interior.view().split_at(axis, 1)?.0, stream)?;
    }
    Ok(())
}

/// The depths, row by row, after some steps from rest.
pub fn simulate(side: usize, steps: usize, depth: impl Fn([usize; 2]) -> f32, stream: &Stream) -> Result<Vec<f32>> {
    let (shape, interior) = ([3, side + 2, side + 2], [1..side + 1, 1..side + 1]);
    let inside = |at: usize| (at + side - 1) % side;
    let mut q = Array::from_fn(shape, |[k, i, j]| if k == 0 { depth([i, j].map(inside)) } else { 0.0 }, stream)?;
    let (mut next, mut fastest) = (Array::zeros(shape, stream)?, Scalar::new(0.0, stream)?);
    for _ in 0..steps {
        fill_ghosts(&mut q, side, stream)?;
        wave_speed(&q).over(interior.clone()).reduce_into(Max, &mut fastest, stream)?;
        step(next.view_mut().permuted([1, 2, 0])?, &q, &fastest).over(interior.clone()).run(stream)?;
        std::mem::swap(&mut q, &mut next);
    }
    q.view().indexed::<2>(0, 0)?.sliced(interior)?.to_vec(stream)
}

fn main() -> Result<()> {
    let (side, stream) = (512, Device::best()?.stream()?);
    let hump = |at: [usize; 2]| 1.0 + (-at.map(|x| (x as f32 - 256.0).powi(2)).iter().sum::<f32>() / 900.0).exp();
    let depths = simulate(side, 400, hump, &stream)?;
    println!("the depth along the middle row, on {}:", stream.device());
    for depth in depths[side / 2 * side..][..side].iter().step_by(16) {
        println!("{depth:.3} {}", "#".repeat(((depth - 0.85) * 200.0) as usize));
    }
    Ok(())
}
