//! The solver that chooses for itself, and the built-in problem.

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::{Control, Method, Options, Outcome, Preconditioning, Solver, Survey, elastic_cube};
use warploom_sparse::{BlockShape, Format};

use crate::oracle::{Host, random_vector, vectors};

/// Solves from zero, and checks any claim of convergence.
fn solve(solver: &mut Solver<f64>, host: &Host<f64>, b: &[f64], stream: &Stream) -> Result<Outcome> {
    let (on_device, mut x) = vectors(b, stream)?;
    let outcome = solver.solve(&on_device, &mut x, &Control::default(), stream)?;
    assert_eq!(outcome.converged(), host.residual(b, &x.to_vec(stream)?) <= 1e-8, "{outcome}");
    Ok(outcome)
}

fn last_tried(solver: &Solver<f64>) -> (Method, Preconditioning) {
    solver.attempts().last().map(|attempt| (attempt.method, attempt.preconditioner)).unwrap()
}

warploom_testkit::on_every_device! {
    fn the_method_follows_the_matrix(stream: &Stream) -> Result<()> {
        let cases = [
            (Host::banded(20, 0.0), (Method::Cg, Preconditioning::Jacobi)),
            (Host::banded(20, 0.0).scaled(-1.0), (Method::Cg, Preconditioning::Jacobi)),
            (Host::banded(20, 0.4), (Method::BiCgStab, Preconditioning::Ilu0)),
        ];
        for (host, expected) in cases {
            let mut solver = Solver::new(&host.upload(stream)?, Options::default(), stream)?;
            assert!(solve(&mut solver, &host, &random_vector(20, 8), stream)?.converged());
            assert_eq!((solver.attempts().len(), last_tried(&solver)), (1, expected));
        }
        Ok(())
    }

    fn failures_are_recovered_from_and_not_repeated(stream: &Stream) -> Result<()> {
        let options = Options { block: Some(BlockShape::SCALAR), ..Options::default() };
        let cases = [
            // It looks definite.
            (Host::dense([[1.0, 2.0], [2.0, 1.0]]), (Method::BiCgStab, Preconditioning::Ilu0)),
            // It has no pivots, and breaks BiCGStab.
            (Host::dense([[0.0, 1.0], [-1.0, 0.0]]), (Method::Gmres { restart: 2 }, Preconditioning::Jacobi)),
        ];
        for (host, expected) in cases {
            let mut solver = Solver::new(&host.upload(stream)?, options, stream)?;
            assert!(solve(&mut solver, &host, &[1.0, 0.0], stream)?.converged());
            assert!(solver.attempts().len() > 1 && last_tried(&solver) == expected, "{:?}", solver.attempts());
            assert!(solve(&mut solver, &host, &[3.0, 1.0], stream)?.converged());
            assert_eq!(solver.attempts().len(), 1);
        }
        Ok(())
    }

    fn a_system_with_no_solution_is_not_called_solved(stream: &Stream) -> Result<()> {
        let host = Host::dense([[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]]);
        let mut solver = Solver::new(&host.upload(stream)?, Options::default(), stream)?;
        let outcome = solve(&mut solver, &host, &[1.0, 0.0, 0.0], stream)?;
        assert!(!outcome.converged() && outcome.residual <= 1.0, "{outcome}");
        Ok(())
    }

    fn a_refresh_takes_new_values(stream: &Stream) -> Result<()> {
        let (first, second, b) = (Host::banded(20, 0.1), Host::banded(20, 0.5).scaled(3.0), random_vector(20, 9));
        let cases = [(1, Preconditioning::Ilu0), (3, Preconditioning::BlockJacobi), (3, Preconditioning::Jacobi)];
        for (size, kind) in cases {
            let block = Some(BlockShape::new(size, size)?);
            let options = Options { block, preconditioner: Some(kind), method: None };
            let mut a = first.upload(stream)?;
            let mut solver = Solver::new(&a, options, stream)?;
            assert!(solve(&mut solver, &first, &b, stream)?.converged());

            a.values_mut().copy_from_slice(&second.values(), stream)?;
            solver.refresh(&a, stream)?;
            let fresh = *solve(&mut Solver::new(&a, options, stream)?, &second, &b, stream)?.or_error()?;
            assert_eq!(solve(&mut solver, &second, &b, stream)?, fresh, "{kind}");
            assert!(solver.refresh(&second.upload(stream)?, stream).unwrap_err().to_string().contains("Pattern"));
        }
        Ok(())
    }

    fn bad_matrices_are_named(stream: &Stream) -> Result<()> {
        let refusal = |rows, options| {
            let host = Host::dense(rows);
            let solver = Solver::new(&host.upload(stream).unwrap(), options, stream);
            solver.and_then(|mut solver| solve(&mut solver, &host, &[1.0, 1.0], stream)).unwrap_err().to_string()
        };
        assert!(refusal([[1.0, 0.0], [f64::NAN, 1.0]], Options::default()).contains("row 1"));
        let preconditioner = Some(Preconditioning::Ilu0);
        let factored = Options { block: Some(BlockShape::SCALAR), preconditioner, method: None };
        assert!(refusal([[1.0, 1.0], [1.0, 1.0]], factored).contains("pivot"));
        let oblong = Options { block: Some(BlockShape::new(1, 2)?), ..Options::default() };
        assert!(refusal([[1.0, 0.0], [0.0, 1.0]], oblong).contains("square"));

        let survey = Survey::new(&Host::<f64>::dense([[0.0, 1.0], [0.0, 0.0]]).upload(stream)?, stream)?;
        assert_eq!((survey.is_hermitian, survey.zero_diagonals, survey.empty_row), (false, 2, Some(1)));
        Ok(())
    }

    fn the_cube_is_elastic_and_definite(stream: &Stream) -> Result<()> {
        let a = elastic_cube(3, stream)?;
        // A rigid rotation strains nothing, so the middle node, whose neighbours all move, feels no force.
        let rotation = Array::from_fn([3, 3, 3, 3], |[i, j, _, axis]| [-(j as f64), i as f64, 0.0][axis], stream)?;
        let (mut force, mut x) = (Array::zeros(81, stream)?, Array::zeros(81, stream)?);
        let rotation = rotation.reshaped(81)?;
        a.multiply(1.0, &rotation, 0.0, &mut force, stream)?;
        assert!(force.to_vec(stream)?[39..42].iter().all(|force| force.abs() < 1e-14));

        let mut solver = Solver::new(&a.reblock(Format::CSR, stream)?, Options::default(), stream)?;
        assert!(solver.solve(&force, &mut x, &Control::default(), stream)?.converged());
        assert_eq!(last_tried(&solver).0, Method::Cg);
        assert!(x.to_vec(stream)?.iter().zip(rotation.to_vec(stream)?).all(|(x, exact)| (x - exact).abs() < 1e-6));
        assert!(elastic_cube(0, stream).is_err());
        Ok(())
    }
}
