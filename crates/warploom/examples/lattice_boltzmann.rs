//! A shear wave dies away in a periodic box, by the D3Q19 lattice Boltzmann method; its rate measures the viscosity.
//!
//! Each cell owns its 19 populations as a `Row`. They are stored as 19 arrays, with a layer of ghost cells that is
//! filled in place from the opposite side.
//!
//! `cargo run --release --example lattice_boltzmann -- [SIDE] [STEPS]`

use std::f32::consts::TAU;

use warploom::Result;
use warploom::prelude::*;

const Q: usize = 19;
#[rustfmt::skip]
const VELOCITIES: [[isize; 3]; Q] = [
    [0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];
/// The viscosity that the collisions are set to give.
pub const VISCOSITY: f32 = 0.1;
const AMPLITUDE: f32 = 0.01;

/// A cell's density and velocity.
#[device]
#[inline(always)]
fn moments(f: [f32; Q]) -> (f32, [f32; 3]) {
    let (mut density, mut momentum) = (0.0, [0.0; 3]);
    #[unroll]
    for q in 0..Q {
        density += f[q];
        for axis in 0..3 {
            momentum[axis] += VELOCITIES[q][axis] as f32 * f[q];
        }
    }
    (density, [momentum[0] / density, momentum[1] / density, momentum[2] / density])
}

#[device]
#[inline(always)]
fn equilibrium(q: usize, density: f32, [x, y, z]: [f32; 3]) -> f32 {
    let [a, b, c] = VELOCITIES[q];
    let weight = [1.0 / 3.0, 1.0 / 18.0, 1.0 / 36.0][(a * a + b * b + c * c) as usize];
    let along = a as f32 * x + b as f32 * y + c as f32 * z;
    weight * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (x * x + y * y + z * z))
}

/// The wave runs diagonally, so that it crosses every edge of the box.
#[device]
fn wave([x, y, z]: [usize; 3], side: usize) -> f32 {
    (TAU * (x + y + z) as f32 / side as f32).sin()
}

#[kernel]
fn start(#[index] cell: [usize; 3], mut f: Row<f32>, side: usize) {
    let speed = AMPLITUDE * wave(cell, side);
    for q in 0..Q {
        f[q] = equilibrium(q, 1.0, [speed, -speed, 0.0]);
    }
}

#[kernel]
fn stream_and_collide(#[index] [x, y, z]: [usize; 3], mut next: Row<f32>, f: View<f32, 4>) {
    let mut arriving = [0.0; Q];
    #[unroll]
    for q in 0..Q {
        let [a, b, c] = VELOCITIES[q];
        arriving[q] = f[[q, x.wrapping_add_signed(-a), y.wrapping_add_signed(-b), z.wrapping_add_signed(-c)]];
    }
    let (density, velocity) = moments(arriving);
    #[unroll]
    for q in 0..Q {
        next[q] = arriving[q] + (equilibrium(q, density, velocity) - arriving[q]) / (3.0 * VISCOSITY + 0.5);
    }
}

/// A cell's mass, and its part of the wave's amplitude.
#[kernel]
fn observe(#[index] [x, y, z]: [usize; 3], f: View<f32, 4>, side: usize) -> (f64, f64) {
    let (density, velocity) = moments(std::array::from_fn(|q| f[[q, x, y, z]]));
    (density as f64, (2.0 * velocity[0] * wave([x, y, z], side)) as f64)
}

/// Copies each side's outermost cells to the ghosts of the other. Later axes carry the corners along.
fn wrap_edges(f: &mut Array<f32, 4>, stream: &Stream) -> Result<()> {
    for axis in 1..4 {
        let side = f.shape()[axis] - 2;
        let (low_ghosts, rest) = f.view_mut().split_at(axis, 1)?;
        let (cells, high_ghosts) = rest.split_at(axis, side)?;
        low_ghosts.indexed::<3>(axis, 0)?.copy_from(cells.view().indexed::<3>(axis, side - 1)?, stream)?;
        high_ghosts.indexed::<3>(axis, 0)?.copy_from(cells.view().indexed::<3>(axis, 0)?, stream)?;
    }
    Ok(())
}

/// The mean density after a number of steps, and the viscosity that the second half of them shows.
pub fn simulate(side: usize, steps: usize, stream: &Stream) -> Result<(f64, f64)> {
    let (shape, cells) = ([Q, side + 2, side + 2, side + 2], [1..side + 1, 1..side + 1, 1..side + 1]);
    let (mut f, mut next) = (Array::zeros(shape, stream)?, Array::zeros(shape, stream)?);
    start(f.view_mut().permuted([1, 2, 3, 0])?, side).run(stream)?;
    let half = steps.div_ceil(2);
    let mut advance = || {
        for _ in 0..half {
            wrap_edges(&mut f, stream)?;
            stream_and_collide(next.view_mut().permuted([1, 2, 3, 0])?, &f).over(cells.clone()).run(stream)?;
            std::mem::swap(&mut f, &mut next);
        }
        observe(&f, side).over(cells.clone()).reduce((Sum, Sum), stream)?.get()
    };
    let ((_, halfway), (mass, amplitude)) = (advance()?, advance()?);
    let wave_number_squared = 3.0 * (f64::from(TAU) / side as f64).powi(2);
    Ok((mass / side.pow(3) as f64, (halfway / amplitude).ln() / (wave_number_squared * half as f64)))
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let side = arguments.next().map_or(Ok(64), |side| side.parse())?;
    let steps = arguments.next().map_or(Ok(400), |steps| steps.parse())?;
    let device = Device::best()?;
    let (density, viscosity) = simulate(side, steps, &device.stream()?)?;
    println!(
        "{steps} steps of {side}^3 cells on {device}: density {density:.5}, viscosity {viscosity:.5} (set to {VISCOSITY})"
    );
    Ok(())
}
