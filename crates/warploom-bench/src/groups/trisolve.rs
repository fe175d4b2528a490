//! Solves with lower triangles, beside cuSPARSE's SpSV or, on the CPU, a serial loop.

use std::cell::LazyCell;

use warploom_sparse::{BlockMatrix, BlockShape, Diagonal, Format, Ilu0, Triangle, TriangularSolver};

use crate::patterns::{Family, Rows};
use crate::peers::cusparse::Cusparse;
use crate::prelude::*;

/// The part of a pattern below its diagonal, and a diagonal that outweighs it.
struct Lower {
    rows: Rows,
    values: Vec<f64>,
}

impl Lower {
    fn new(full: &Rows, bench: &Bench) -> Self {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for (bounds, row) in full.offsets.windows(2).zip(0..) {
            let all = &full.columns[bounds[0] as usize..bounds[1] as usize];
            let below = &all[..all.partition_point(|&column| column < row)];
            let places = columns.len()..columns.len() + below.len();
            values.extend(places.map(|place| bench.random_value::<f64>(1, place) / below.len() as f64).chain([1.5]));
            columns.extend(below.iter().chain([&row]));
            offsets.push(columns.len() as i32);
        }
        Self { rows: Rows { offsets, columns }, values }
    }

    /// The matrix on the run's device, and a right-hand side.
    fn system(&self, bench: &Bench) -> Result<(BlockMatrix<f64>, Array<f64>)> {
        let Rows { offsets, columns } = &self.rows;
        let order = offsets.len() - 1;
        let a = BlockMatrix::from_slices([order; 2], Format::CSR, offsets, columns, &self.values, bench.stream())?;
        Ok((a, bench.random_array([order], 2)?))
    }

    fn solve(&self, b: &[f64], x: &mut [f64]) {
        for (row, bounds) in self.rows.offsets.windows(2).enumerate() {
            let (start, diagonal) = (bounds[0] as usize, bounds[1] as usize - 1);
            let entries = self.values[start..diagonal].iter().zip(&self.rows.columns[start..diagonal]);
            let rest = entries.fold(b[row], |rest, (value, &column)| rest - value * x[column as usize]);
            x[row] = rest / self.values[diagonal];
        }
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    let odd = Family::Stencil(bench.random("odd stencil").odd(41..80));
    for (family, is_target) in [(Family::Stencil(100), true), (Family::PowerLaw, true), (odd, false)] {
        let name = family.name(bench);
        let lower = LazyCell::new(|| Lower::new(&family.rows(bench), bench));
        bench.case(format!("{name}, solve"), |case| {
            if !is_target {
                case.exclude_from_means();
            }
            time_solve(bench, case, &lower)
        });
        bench.case(format!("{name}, analysis"), |case| time_analysis(bench, case, &lower));
    }
    factorise(bench, Family::Stencil(100), 1);
    factorise(bench, Family::Stencil(40), 3);
    Ok(())
}

/// Checks and times a solve with the lower triangle of a pattern.
pub fn lower(bench: &Bench, case: &mut Case<'_>, full: &Rows) -> Result<()> {
    time_solve(bench, case, &Lower::new(full, bench))
}

fn analyse(a: &BlockMatrix<f64>, stream: &Stream) -> warploom::Result<TriangularSolver> {
    TriangularSolver::new(a.pattern(), Triangle::Lower, Diagonal::Stored, stream)
}

fn time_solve(bench: &Bench, case: &mut Case<'_>, lower: &Lower) -> Result<()> {
    let (stream, (a, b)) = (bench.stream(), lower.system(bench)?);
    let (solver, mut x) = (analyse(&a, stream)?, Array::zeros(b.len(), stream)?);
    let (host_b, mut expected) = (b.to_vec(stream)?, vec![0.0; b.len()]);
    lower.solve(&host_b, &mut expected);
    solver.solve(&a, &b, &mut x, stream)?;
    check_solution(&x.to_vec(stream)?, &expected)?;
    case.bytes(12 * lower.values.len() + 20 * b.len());
    case.time(|| solver.solve(&a, &b, &mut x, stream))?;
    case.note("depth", solver.graph().depth());
    if let Some(cusparse) = Cusparse::open(bench)? {
        let mut peer = cusparse.lower_solver(&a, &b, stream)?;
        peer.analyse()?;
        case.peer("cuSPARSE", || peer.solve())?;
        check_solution(&peer.solution().to_vec(stream)?, &expected).context("in cuSPARSE")?;
    } else if bench.is_cpu() {
        let x = x.as_mut_slice()?;
        case.peer("serial loop", || {
            lower.solve(&host_b, x);
            anyhow::Ok(())
        })?;
    }
    Ok(())
}

fn time_analysis(bench: &Bench, case: &mut Case<'_>, lower: &Lower) -> Result<()> {
    let (stream, (a, b)) = (bench.stream(), lower.system(bench)?);
    case.exclude_from_means();
    case.time_on_host(|| analyse(&a, stream))?;
    let Some(cusparse) = Cusparse::open(bench)? else { return Ok(()) };
    let mut peer = cusparse.lower_solver(&a, &b, stream)?;
    case.peer_on_host("cuSPARSE", || peer.analyse())
}

/// Solutions are about 1 in size.
fn check_solution(got: &[f64], expected: &[f64]) -> Result<()> {
    let is_close = |row: &usize| (got[*row] - expected[*row]).abs() < 1e-12;
    match (0..got.len()).find(|row| !is_close(row)) {
        Some(row) => bail!("row {row} is {}, not {}", got[row], expected[row]),
        None => Ok(()),
    }
}

/// Makes a random matrix's diagonal outweigh its rows.
#[kernel]
fn weigh_diagonal(#[index] row: usize, pattern: warploom_sparse::PatternView<i32>, values: Atomics<f64>, size: usize) {
    if let Some(slot) = pattern.find(row / size, row / size) {
        values.store(slot * size * size + row % size * (size + 1), 30.0 * size as f64);
    }
}

/// Times ILU(0) with its analysis at hand, once it has been seen to undo most of a product.
fn factorise(bench: &Bench, family: Family, size: usize) {
    let stream = bench.stream();
    bench.case(format!("{} in {size}x{size}, ILU(0) refresh", family.name(bench)), |case| {
        let mut a = family.rows(bench).matrix::<f64>(BlockShape::new(size, size)?, bench)?;
        let order = a.shape()[0];
        let (pattern, values) = a.parts_mut();
        weigh_diagonal(pattern, values, size).over(order).run(stream)?;
        let (mut ilu, ones) = (Ilu0::new(&a, stream)?, Array::filled(order, 1.0, stream)?);
        let (mut r, mut z) = (Array::zeros(order, stream)?, Array::zeros(order, stream)?);
        a.multiply(1.0, &ones, 0.0, &mut r, stream)?;
        ilu.apply(&r, &mut z, stream)?;
        ensure!(z.to_vec(stream)?.iter().all(|z| (z - 1.0).abs() < 0.05), "the factors are far from the matrix");
        case.exclude_from_means();
        case.note("depth", ilu.depth());
        case.time_on_host(|| ilu.refresh(&a, stream))
    });
}
