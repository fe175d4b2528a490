//! Each method alone: what it solves, and how it ends when it cannot.

use warploom::Result;
use warploom::prelude::*;
use warploom_solve::{Control, Identity, Jacobi, Method, Outcome, Stop, Value};
use warploom_sparse::Ilu0;

use crate::oracle::{Host, random_vector, vectors};

pub const METHODS: [Method; 3] = [Method::Cg, Method::BiCgStab, Method::Gmres { restart: 6 }];

pub fn system_for<T: Value>(method: Method, size: usize) -> Host<T> {
    Host::banded(size, if method == Method::Cg { 0.0 } else { 0.4 })
}

/// Solves with Jacobi from zero, and checks that the reported residual is the true one.
fn solve<T: Value>(method: Method, host: &Host<T>, b: &[T], control: &Control, stream: &Stream) -> Result<Outcome> {
    let (a, (on_device, mut x)) = (host.upload(stream)?, vectors(b, stream)?);
    let outcome = method.solve(&a, Jacobi::new(&a, stream)?, &on_device, &mut x, control, stream)?;
    let residual = host.residual(b, &x.to_vec(stream)?);
    assert!(
        (outcome.residual - residual).abs() < 20.0 * T::Real::EPSILON.to_f64(),
        "{method}: {outcome}, not {residual}"
    );
    Ok(outcome)
}

fn every_method_converges<T: Value>(tolerance: f64, stream: &Stream) -> Result<()> {
    for method in METHODS {
        let control = Control::default().tolerance(tolerance);
        let outcome = solve::<T>(method, &system_for(method, 45), &random_vector(45, 1), &control, stream)?;
        assert!(outcome.converged() && outcome.residual <= tolerance && outcome.iterations < 40, "{method}: {outcome}");
    }
    Ok(())
}

warploom_testkit::on_every_device! {
    fn real_systems(stream: &Stream) -> Result<()> {
        every_method_converges::<f64>(1e-10, stream)
    }

    fn complex_systems_in_single_precision(stream: &Stream) -> Result<()> {
        every_method_converges::<c32>(1e-5, stream)
    }

    fn a_factorisation_saves_iterations(stream: &Stream) -> Result<()> {
        for method in METHODS {
            let (host, b, control) = (system_for::<f64>(method, 45), random_vector(45, 2), Control::default());
            let (a, (on_device, mut x)) = (host.upload(stream)?, vectors(&b, stream)?);
            let factored = method.solve(&a, Ilu0::new(&a, stream)?, &on_device, &mut x, &control, stream)?;
            assert!(host.residual(&b, &x.to_vec(stream)?) <= 1e-8, "{method}: {factored}");
            assert!(2 * factored.iterations <= solve(method, &host, &b, &control, stream)?.iterations, "{method}");
        }
        Ok(())
    }

    fn a_diagonal_system_takes_one_iteration_and_the_rest_of_the_batch_does_no_harm(stream: &Stream) -> Result<()> {
        let host = Host::<f64>::dense([[2.0, 0.0], [0.0, 8.0]]);
        for method in METHODS {
            let outcome = solve(method, &host, &[0.0, 4.0], &Control::default(), stream)?;
            assert_eq!((outcome.stop, outcome.iterations, outcome.residual), (Stop::Converged, 1, 0.0), "{method}");
        }
        Ok(())
    }

    fn magnitudes_do_not_matter(stream: &Stream) -> Result<()> {
        for method in METHODS {
            for factor in [1e-200, 1e200] {
                let host = system_for::<f64>(method, 12).scaled(factor);
                let outcome = solve(method, &host, &host.times(&random_vector(12, 3)), &Control::default(), stream)?;
                assert!(outcome.converged(), "{method} at {factor}: {outcome}");
            }
        }
        Ok(())
    }

    fn limits_end_a_solve_and_say_which(stream: &Stream) -> Result<()> {
        for method in METHODS {
            let (host, b) = (system_for::<f64>(method, 20), random_vector(20, 4));
            let short = solve(method, &host, &b, &Control::default().max_iterations(3), stream)?;
            assert_eq!((short.stop, short.iterations), (Stop::IterationLimit, 3), "{method}");
            assert!(short.residual < 0.5 && short.or_error().unwrap_err().to_string().contains("limit on iterations"));
        }
        let control = Control::default().tolerance(1e-30);
        let exact = solve::<f64>(Method::Cg, &Host::banded(20, 0.0), &random_vector(20, 4), &control, stream)?;
        assert!(exact.stop == Stop::Rounding && exact.residual < 1e-15, "{exact}");
        Ok(())
    }

    fn a_wrong_kind_of_matrix_is_named_and_the_guess_is_kept(stream: &Stream) -> Result<()> {
        let cases = [
            (Method::Cg, [[-1.0, 0.0], [0.0, 1.0]], Stop::Indefinite),
            (Method::BiCgStab, [[0.0, 1.0], [-1.0, 0.0]], Stop::Breakdown),
            (Method::Gmres { restart: 2 }, [[0.0, 1.0], [0.0, 0.0]], Stop::Breakdown),
        ];
        for (method, rows, stop) in cases {
            let (a, (b, mut x)) = (Host::<f64>::dense(rows).upload(stream)?, vectors(&[1.0, 0.0], stream)?);
            let outcome = method.solve(&a, Identity, &b, &mut x, &Control::default(), stream)?;
            assert_eq!((outcome.stop, outcome.residual, x.to_vec(stream)?), (stop, 1.0, vec![0.0, 0.0]), "{method}");
        }
        Ok(())
    }

    fn guesses_are_used(stream: &Stream) -> Result<()> {
        let (host, solution, control) = (Host::<f64>::banded(20, 0.0), random_vector(20, 5), Control::default());
        let (a, (mut b, _)) = (host.upload(stream)?, vectors(&host.times(&solution), stream)?);
        let mut x = Array::from_slice(&solution, stream)?;
        assert_eq!(Method::Cg.solve(&a, Identity, &b, &mut x, &control, stream)?.or_error()?.iterations, 0);

        // Read backwards, it is a poor guess.
        Method::Cg.solve(&a, Identity, &b, x.view_mut().reversed(0)?, &control, stream)?.or_error()?;
        assert!(host.residual(&host.times(&solution), &x.view().reversed(0)?.to_vec(stream)?) <= 1e-8);

        b.fill(0.0, stream)?;
        assert!(Method::Cg.solve(&a, Identity, &b, &mut x, &control, stream)?.converged());
        assert_eq!(x.to_vec(stream)?, [0.0; 20]);
        Ok(())
    }

    fn bad_input_is_refused(stream: &Stream) -> Result<()> {
        let (a, usual) = (Host::<f64>::banded(2, 0.0).upload(stream)?, Control::default());
        let cases = [
            (Method::Cg, &[1.0; 3][..], [0.0; 2], usual.clone(), "side has 3 values, but the matrix has 2"),
            (Method::Cg, &[1.0, f64::NAN], [0.0; 2], usual.clone(), "the right-hand side holds"),
            (Method::Cg, &[1.0; 2], [f64::INFINITY, 0.0], usual.clone(), "initial guess"),
            (Method::Cg, &[1.0; 2], [0.0; 2], usual.clone().tolerance(f64::NAN), "the tolerance is NaN"),
            (Method::Gmres { restart: 0 }, &[1.0; 2], [0.0; 2], usual, "restart"),
        ];
        for (method, b, guess, control, expected) in cases {
            let (b, mut x) = (Array::from_slice(b, stream)?, Array::from_slice(&guess, stream)?);
            let message = method.solve(&a, Identity, &b, &mut x, &control, stream).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        Ok(())
    }
}
