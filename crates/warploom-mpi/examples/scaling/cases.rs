//! The jobs, each written for one process and for ranks.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_mpi::{DistributedMatrix, FileRows, Grid, GridArray, GridOptions, Partition, World};
use warploom_solve::{Control, Options, Solver, StoredMatrix, elastic_cube, elastic_cube_rows};
use warploom_sparse::BlockMatrix;

/// Steps or iterations. The first is not timed.
const STEPS: usize = 20;

/// A step's microseconds, a number to check the result by, the largest peak memory, a step's bytes, and a copy's GB/s.
pub type Figures = [f64; 5];

#[derive(Clone, Copy)]
pub enum Case<'a> {
    /// A 7-point stencil on a cube of `f64` with this side.
    Stencil(usize),
    /// Conjugate gradients on an elastic cube with this side.
    Solve(usize),
    /// Conjugate gradients on a file's real, definite matrix.
    File(&'a str),
}

#[kernel]
fn start(#[index] [i, j, k]: [usize; 3], u: &mut f64, shift: [usize; 3]) {
    *u = (((i + shift[0]) * 7 + (j + shift[1]) * 3 + k + shift[2]) % 11) as f64;
}

#[kernel]
fn diffuse(#[index] [i, j, k]: [usize; 3], next: &mut f64, u: View<f64, 3>) {
    let across = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
    *next = 0.125 * (across + u[[i, j, k - 1]] + u[[i, j, k + 1]]) + 0.25 * u[[i, j, k]];
}

#[kernel]
fn bits(u: &f64) -> u64 {
    u.to_bits() % 1_000_003
}

impl<'a> Case<'a> {
    pub fn named(name: &'a str) -> Option<Self> {
        match name.split_once('=')? {
            ("stencil", side) => side.parse().ok().map(Self::Stencil),
            ("cube", side) => side.parse().ok().map(Self::Solve),
            ("file", path) => Some(Self::File(path)),
            _ => None,
        }
    }

    /// How far apart the two results may be.
    pub fn tolerance(self) -> f64 {
        if let Self::Stencil(_) = self { 0.0 } else { 1e-6 }
    }

    pub fn on_threads(self) -> Result<Figures> {
        let stream = Device::cpu().stream()?;
        let (us, check, bytes) = match self {
            Self::Solve(side) => solve(elastic_cube(side, &stream)?, &stream)?,
            Self::File(path) => {
                let file = warploom_formats::read(path).map_err(|error| Error::invalid(error.to_string()))?;
                let a = BlockMatrix::from_file_matrix(&file, &stream)?;
                drop(file);
                solve(a, &stream)?
            }
            Self::Stencil(side) => {
                // The cube lies inside one layer of zeros, as it does among a grid's ghosts.
                let (inside, zeros) = ([(); 3].map(|()| 1..side + 1), || Array::zeros([side + 2; 3], &stream));
                let (mut u, mut next) = (zeros()?, zeros()?);
                start(&mut u, [0; 3]).over(inside.clone()).run(&stream)?;
                let us = time(|| {
                    diffuse(&mut next, &u).over(inside.clone()).run(&stream)?;
                    std::mem::swap(&mut u, &mut next);
                    Ok(())
                })?;
                (us, bits(&u).reduce(Sum, &stream)?.get()? as f64, 16.0 * side.pow(3) as f64)
            }
        };
        let peak = peak_bytes();
        let (from, mut to) = (Array::filled(1 << 23, 1.0_f64, &stream)?, Array::zeros(1 << 23, &stream)?);
        Ok([us, check, peak, bytes, 16e-3 * from.len() as f64 / time(|| to.copy_from(&from, &stream))?])
    }

    /// Only rank 0 gets the figures.
    pub fn on_ranks(self, world: &World) -> Result<Option<Figures>> {
        let stream = world.stream();
        let (us, check, _) = match self {
            Self::Solve(side) => {
                let rows = Partition::for_blocks(world, 3 * side.pow(3), 3);
                let a = DistributedMatrix::new(&rows, &rows, &elastic_cube_rows(side, rows.own(), stream)?)?;
                solve(a, stream)?
            }
            Self::File(path) => solve(FileRows::read(world, path, 1)?.into_matrix()?, stream)?,
            Self::Stencil(side) => {
                let grid = Grid::new(world, [side; 3], GridOptions::default())?;
                let (mut u, mut next) = (GridArray::zeros(&grid)?, GridArray::zeros(&grid)?);
                start(&mut u, grid.part().map(|range| range.start)).over(grid.owned()).run(stream)?;
                // The barrier makes each step as long as the slowest rank's, as it is with threads.
                let us = time(|| {
                    u.exchange_and([..; 3], |u, cells| diffuse(&mut next, u).over(cells).run(stream))?;
                    std::mem::swap(&mut u, &mut next);
                    world.barrier()
                })?;
                (us, world.reduce(bits(&u).over(grid.owned()), Sum)? as f64, 0.0)
            }
        };
        let (us, peak) = world.combine((us, peak_bytes()), (Max, Max))?;
        Ok(world.is_root().then_some([us, check, peak, 0.0, 0.0]))
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stencil(side) => write!(formatter, "7-point stencil {side}^3"),
            Self::Solve(side) => write!(formatter, "CG iteration, elastic cube {side}^3"),
            Self::File(path) => write!(formatter, "CG iteration, {path}"),
        }
    }
}

/// Gives an iteration's microseconds, the residual that is reached, and an iteration's bytes.
fn solve<M: StoredMatrix<f64, i32>>(a: M, stream: &Stream) -> Result<(f64, f64, f64)> {
    let (rows, mut solver) = (a.own().shape()[0], Solver::new(&a, Options::default(), stream)?);
    drop(a);
    let (b, mut x) = (Array::filled(rows, 1.0, stream)?, Array::zeros(rows, stream)?);
    let ends = Arc::new(Mutex::new(Vec::new()));
    let noted = ends.clone();
    let control =
        Control::default().max_iterations(STEPS).on_progress(move |_| noted.lock().unwrap().push(Instant::now()));
    let outcome = solver.solve(&b, &mut x, &control, stream)?;
    let us = median_gap(&ends.lock().unwrap());
    Ok((us, outcome.residual, outcome.bytes as f64 / outcome.iterations as f64))
}

fn time(mut step: impl FnMut() -> Result<()>) -> Result<f64> {
    Ok(median_gap(&(0..STEPS).map(|_| step().map(|()| Instant::now())).collect::<Result<Vec<_>>>()?))
}

fn median_gap(ends: &[Instant]) -> f64 {
    let mut gaps: Vec<_> = ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort();
    gaps.get(gaps.len() / 2).map_or(0.0, |gap| gap.as_secs_f64() * 1e6)
}

fn peak_bytes() -> f64 {
    // SAFETY: the struct is plain numbers, and the call fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    1024.0 * usage.ru_maxrss as f64
}
