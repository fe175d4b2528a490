//! Heat flows through a cube from three hot balls, with the cube split among the ranks.
//!
//! `mpirun -n 4 target/release/examples/distributed_heat [SIDE] [STEPS]`

use warploom::Result;
use warploom::prelude::*;
use warploom_mpi::{Frame, Grid, GridArray, GridOptions, World};

/// The share of the difference to each neighbour that flows in a step.
const DIFFUSIVITY: f32 = 0.125;
/// Each ball's centre and radius, in a cube of side 1.
const BALLS: [[f32; 4]; 3] = [[0.5, 0.35, 0.3, 0.16], [0.5, 0.4, 0.72, 0.1], [0.5, 0.72, 0.55, 0.13]];

#[kernel]
fn ignite(#[index] index: [usize; 3], u: &mut f32, frame: Frame<3>) {
    let (cell, side) = (frame.global(index), frame.shape()[0] as f32);
    for ball in BALLS {
        let offset = |axis: usize| cell[axis] as f32 / side - ball[axis];
        if (0..3).map(|axis| offset(axis) * offset(axis)).sum::<f32>() < ball[3] * ball[3] {
            *u = 1.0;
        }
    }
}

#[kernel]
fn diffuse(#[index] [i, j, k]: [usize; 3], next: &mut f32, u: View<f32, 3>) {
    let around =
        u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]] + u[[i, j, k - 1]] + u[[i, j, k + 1]];
    *next = u[[i, j, k]] + DIFFUSIVITY * (around - 6.0 * u[[i, j, k]]);
}

#[kernel]
fn heat_and_temperature(u: &f32) -> (f64, f32) {
    (*u as f64, *u)
}

/// A cube with the three balls in it.
pub fn start(world: &World, side: usize) -> Result<GridArray<'_, f32, 3>> {
    let grid = Grid::new(world, [side; 3], GridOptions { corners: false, ..GridOptions::default() })?;
    let mut u = GridArray::zeros(&grid)?;
    ignite(&mut u, grid.frame()).over(grid.owned()).run(world.stream())?;
    Ok(u)
}

/// Advances a box whose walls stay as they are.
pub fn advance(mut u: GridArray<'_, f32, 3>, steps: usize) -> Result<GridArray<'_, f32, 3>> {
    let (stream, interior) = (u.grid().world().stream(), u.grid().shape().map(|extent| 1..extent.saturating_sub(1)));
    let mut next = GridArray::zeros(u.grid())?;
    next.local_mut().copy_from(&u, stream)?;
    for _ in 0..steps {
        u.exchange_and(interior.clone(), |u, cells| diffuse(&mut next, u).over(cells).run(stream))?;
        std::mem::swap(&mut u, &mut next);
    }
    Ok(u)
}

fn main() {
    warploom_mpi::run(|world| {
        let mut arguments = std::env::args().skip(1);
        let side = arguments.next().map_or(Ok(192), |side| side.parse())?;
        let steps = arguments.next().map_or(Ok(400), |steps| steps.parse())?;
        let u = advance(start(world, side)?, steps)?;
        let (heat, hottest) = world.reduce(heat_and_temperature(&u).over(u.grid().owned()), (Sum, Max))?;
        if world.is_root() {
            let (ranks, device) = (u.grid().options().ranks, world.stream().device());
            println!(
                "{steps} steps of {side}^3 cells on {ranks:?} ranks of {device}: heat {heat:.1}, hottest {hottest:.3}"
            );
        }
        Ok(())
    });
}
