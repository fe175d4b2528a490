//! Conjugate gradients with Jacobi, from zero to a residual of 1e-8, for b = A·1.

use std::path::PathBuf;
use std::time::Instant;

use warploom_solve::{Control, Jacobi, Operator, Options, Outcome, Preconditioner, Solver, elastic_cube};
use warploom_sparse::BlockMatrix;

use crate::peers::cusparse::{Cusparse, conjugate_gradients};
use crate::peers::scipy;
use crate::prelude::*;

pub fn run(bench: &Bench) -> Result<()> {
    let (stream, cusparse) = (bench.stream(), Cusparse::open(bench)?);
    let shared = std::env::var_os("WARPLOOM_SHARED").map_or_else(|| "../shared".into(), PathBuf::from);
    let path = shared.join("matrices/bcsstk16.mtx.gz");
    if path.exists() && !bench.is_quick() {
        let read = || Ok(BlockMatrix::from_file_matrix(&warploom_formats::read(&path)?, stream)?);
        cases(bench, "bcsstk16", read, cusparse.as_ref(), true)?;
    } else {
        bench.skip(format!("bcsstk16, which needs {} and no --quick", path.display()));
    }
    let odd_side = bench.size(21, 9, 2) + bench.random("cube").below(bench.size(30, 12, 2));
    for (side, counts) in [(bench.size(64, 24, 4), true), (odd_side, false)] {
        let name = format!("{}stencil {side} 3x3", if counts { "" } else { "odd " });
        cases(bench, &name, || Ok(elastic_cube(side, stream)?), cusparse.as_ref(), counts)?;
    }
    Ok(())
}

/// The whole job with its set-up, beside SciPy; and an iteration with its share of overheads, beside NVIDIA.
fn cases(
    bench: &Bench,
    name: &str,
    make: impl FnOnce() -> Result<BlockMatrix<f64>>,
    cusparse: Option<&Cusparse>,
    counts: bool,
) -> Result<()> {
    let [whole, iteration] = ["to solution", "an iteration"].map(|kind| format!("{name}, {kind}"));
    if !bench.wants(&whole) && !bench.wants(&iteration) {
        return Ok(());
    }
    let (stream, a) = (bench.stream(), make()?);
    let vector = |value| Array::filled(a.shape()[0], value, stream);
    let (ones, mut b, mut x, mut weights) = (vector(1.0)?, vector(0.0)?, vector(0.0)?, vector(0.0)?);
    (&a).apply(ones.view(), b.view_mut(), stream)?;
    Jacobi::new(&a, stream)?.apply(ones.view(), weights.view_mut(), stream)?;
    let solve = |solver: &mut Solver<f64>, x: &mut Array<f64>| -> warploom::Result<Outcome> {
        x.fill(0.0, stream)?;
        solver.solve(&b, x, &Control::default(), stream)?.or_error().map(|converged| *converged)
    };
    let mut solver = Solver::new(&a, Options::default(), stream)?;
    let outcome = solve(&mut solver, &mut x)?;
    check_sample(&x, stream, 1e-4, |_| 1.0)?;

    bench.case(&whole, |case| {
        case.time_on_host(|| solve(&mut Solver::new(&a, Options::default(), stream)?, &mut x))?;
        case.note("block", solver.matrix().block().to_string());
        if counts
            && bench.is_cpu()
            && let Some(time) = scipy::time_solve(&a, bench)?
        {
            case.peer_us("SciPy", time);
        }
        if !counts {
            case.exclude_from_means();
        }
        Ok(())
    });
    bench.case(&iteration, |case| {
        let mut times = Vec::new();
        for _ in 0..5 {
            let start = Instant::now();
            let iterations = solve(&mut solver, &mut x)?.iterations;
            times.push(start.elapsed().as_secs_f64() * 1e6 / iterations as f64);
        }
        case.own_us(median(times));
        case.bytes(outcome.bytes as usize / outcome.iterations);
        case.note("iterations", outcome.iterations);
        if !counts {
            case.exclude_from_means();
        }
        cusparse
            .map_or(Ok(()), |cusparse| conjugate_gradients::time_iteration(case, cusparse, &a, [&b, &weights], stream))
    });
    Ok(())
}
