//! The solvers on a distributed matrix, judged by a serial residual and by the choices of one process.

use warploom::prelude::*;
use warploom_mpi::{DistributedMatrix, DistributedVector, FileRows, Partition, World};
use warploom_solve::{Control, Method, Options, Preconditioning, Solver, Survey, elastic_cube, elastic_cube_rows};
use warploom_sparse::{BlockMatrix, Format};
use warploom_testkit::assert_refused;

use crate::launch::{Outcome, succeed};
use crate::matrices::from_entries;

/// Gives a solver's solution for a load of ones on rank 0, after checking its residual there.
fn solve(
    solver: &mut Solver<f64, i32, DistributedMatrix<f64>>,
    whole: &BlockMatrix<f64>,
) -> warploom::Result<Option<Vec<f64>>> {
    let (rows, host) = (solver.matrix().rows().clone(), Device::cpu().stream()?);
    let (b, mut x) = (DistributedVector::filled(&rows, 1.0)?, DistributedVector::zeros(&rows)?);
    let outcome = solver.solve(&b, &mut x, &Control::default().tolerance(1e-10), rows.world().stream())?;
    assert!(outcome.converged(), "{outcome}");
    let Some(x) = x.gather()? else { return Ok(None) };
    let mut residual = vec![1.0; rows.len()];
    whole.multiply(-1.0, &x, 1.0, &mut residual, &host)?;
    assert!(residual.iter().map(|r| r * r).sum::<f64>() <= 1.1e-20 * rows.len() as f64);
    x.to_vec(&host).map(Some)
}

fn flow([i, j]: [usize; 2]) -> f64 {
    [(0, 4.0), (1, -1.0), (-1, -2.0), (9, 0.5)]
        .iter()
        .find(|band| band.0 == j as isize - i as isize)
        .map_or(0.0, |band| band.1)
}

on_ranks! {
    fn every_method_converges(world) {
        let (stream, host) = (world.stream(), Device::cpu().stream()?);
        for side in [1, 4] {
            let rows = Partition::for_blocks(world, 3 * side * side * side, 3);
            let a = DistributedMatrix::new(&rows, &rows, &elastic_cube_rows(side, rows.own(), stream)?)?;
            let mut solver = Solver::new(&a, Options::default(), stream)?;
            solve(&mut solver, &elastic_cube(side, &host)?)?;
            assert_eq!(solver.attempts().iter().map(|attempt| attempt.method).collect::<Vec<_>>(), [Method::Cg]);
        }
        let whole = from_entries([3, 3], Format::CSR, flow)?;
        let doubled = from_entries([3, 3], Format::CSR, |at| 2.0 * flow(at))?;
        let mut a = DistributedMatrix::scatter(world, Some(&whole))?;
        let mut solver = Solver::new(&a, Options::default(), stream)?;
        solve(&mut solver, &whole)?;
        a.set_values(DistributedMatrix::scatter(world, Some(&doubled))?.local_rows()?.values())?;
        solver.refresh(&a, stream)?;
        solve(&mut solver, &doubled)?;

        let whole = from_entries([31, 31], Format::CSR, flow)?;
        let a = DistributedMatrix::scatter(world, Some(&whole))?;
        let (method, preconditioner) = (Some(Method::Gmres { restart: 8 }), Some(Preconditioning::Jacobi));
        let options = Options { method, preconditioner, block: None };
        solve(&mut Solver::new(&a, options, stream)?, &whole)?;
    }
}

#[test]
fn ranks_make_the_choices_of_one_process() {
    succeed("cpu", &[2, 3, 4], |world| {
        let stream = world.stream();
        // Each differs from a definite matrix only where two ranks meet, or on one rank.
        let changes: [&[([usize; 2], f64)]; 7] = [
            &[],
            &[([0, 11], 1.0), ([11, 0], 1.0)],
            &[([0, 11], 1.0)],
            &[([11, 11], -4.0)],
            &[([11, 11], 0.0)],
            &[([11, 0], f64::NAN)],
            &[([11, 11], 0.0), ([11, 0], 1.0), ([0, 11], 2.0)],
        ];
        let matrix = |changes: &[([usize; 2], f64)]| {
            let plain = |[i, j]: [usize; 2]| if i == j { 4.0 } else { 0.0 };
            from_entries([12, 12], Format::CSR, |at| {
                changes.iter().find(|one| one.0 == at).map_or(plain(at), |one| one.1)
            })
        };
        for changes in changes {
            let whole = matrix(changes)?;
            let a = DistributedMatrix::scatter(world, Some(&whole))?;
            let (split, alone) = (Survey::new(&a, stream)?, Survey::new(&whole, stream)?);
            assert_eq!(split.non_finite_row, alone.non_finite_row, "{changes:?}");
            assert!(split == alone || alone.non_finite_row.is_some(), "{changes:?}: {split:?}");
        }
        // Only the last rank meets a zero pivot.
        let whole = matrix(changes[6])?;
        let mut a = DistributedMatrix::scatter(world, Some(&whole))?;
        let mut solver = Solver::new(&a, Options::default(), stream)?;
        solve(&mut solver, &whole)?;
        assert_refused(solver.attempts()[0].outcome.clone(), &format!("in rank {}'s part", world.size() - 1));

        let in_blocks = |block: &str| block.parse().map(|block| Options { block: Some(block), ..Options::default() });
        assert_refused(Solver::new(&a, in_blocks("5x5")?, stream), "inside 5x5 blocks");
        let mut solver = Solver::new(&a, in_blocks(if world.size() == 3 { "2x2" } else { "3x3" })?, stream)?;
        let mut local = a.local_rows()?;
        warploom_blas::scal(2.0, local.values_mut(), stream)?;
        a.set_values(local.values())?;
        solver.refresh(&a, stream)?;
        solve(&mut solver, &a.gather()?.unwrap_or(whole))?;
        Ok(())
    });
}

fn solve_bcsstk16(world: &World) -> Outcome {
    let (path, stream) = (warploom_testkit::matrix("bcsstk16.mtx.gz").expect("it was found"), world.stream());
    let a: DistributedMatrix<f64> = FileRows::read(world, &path, 1)?.into_matrix()?;
    let (ones, mut b) = (DistributedVector::filled(a.rows(), 1.0)?, DistributedVector::zeros(a.rows())?);
    a.multiply(1.0, &ones, 0.0, &mut b)?;
    let (mut solver, mut x) = (Solver::new(&a, Options::default(), stream)?, DistributedVector::zeros(a.rows())?);
    assert!(solver.solve(&b, &mut x, &Control::default().tolerance(1e-11), stream)?.converged());
    warploom_blas::axpy(-1.0, &ones, &mut x, stream)?;
    assert!(x.norm()? < 1e-6 && solver.attempts()[0].method == Method::Cg, "{:?}", solver.attempts());
    Ok(())
}

/// `.ci/mpi` also has the command solve it, on each number of ranks.
mod bcsstk16 {
    fn on(device: &str, ranks: usize) {
        if warploom_testkit::matrix("bcsstk16.mtx.gz").is_some() {
            super::succeed(device, &[ranks], super::solve_bcsstk16);
        }
    }

    #[test]
    fn cpu() {
        on("cpu", 3);
    }

    #[test]
    fn gpu() {
        on("gpu", 2);
    }
}
