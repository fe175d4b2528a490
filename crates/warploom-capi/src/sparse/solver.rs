//! The solver that chooses its own blocks, preconditioner and method.

use std::any::{Any, type_name};

use warploom_solve::{Control, Options, Value};

use super::descriptor::Direction;
use super::objects::Pattern;
use super::source::matrix;
use crate::arguments::{checked, destroy, hand_over, size, store};
use crate::fork::with_threads;
use crate::handle::Handle;
use crate::memory::{addresses, adopt, adopt_apart};
use crate::status::{Result, fail};

/// Solves systems with one square matrix, of whose values it keeps a copy. One thread uses it at a time.
#[cfg_attr(false, export)]
pub struct Solver {
    pattern: warploom_sparse::Pattern,
    typed: Box<dyn Any>,
}

impl Solver {
    fn of<T: Value>(&mut self) -> Result<&mut warploom_solve::Solver<T>> {
        let typed = self.typed.downcast_mut();
        typed.map_or_else(|| fail!(TypeMismatch, "the solver was not made for {}", type_name::<T>()), Ok)
    }
}

/// Makes a solver, and waits for it.
#[cfg_attr(false, export(screate_solver<f32>, dcreate_solver<f64>, ccreate_solver<c32>, zcreate_solver<c64>))]
pub unsafe fn create_solver<T: Value>(
    handle: &Handle,
    solver: *mut *mut Solver,
    dir: Direction,
    pattern: &Pattern,
    val: *const T,
) -> Result {
    checked("solver", solver)?;
    // SAFETY: the crate's contract.
    unsafe {
        let a = matrix(&pattern.0, dir, val, &[], &handle.stream)?;
        let typed = Box::new(warploom_solve::Solver::new(&a, Options::default(), &handle.stream)?);
        hand_over("solver", solver, Solver { pattern: pattern.0.clone(), typed })
    }
}

/// Frees a solver.
#[cfg_attr(false, export)]
pub unsafe fn destroy_solver(solver: *mut Solver) -> Result {
    // SAFETY: the crate's contract.
    unsafe { destroy(solver) }
}

/// Gives the solver new values for the same pattern.
#[cfg_attr(false, export(srefresh_solver<f32>, drefresh_solver<f64>, crefresh_solver<c32>, zrefresh_solver<c64>))]
pub unsafe fn refresh_solver<T: Value>(handle: &Handle, solver: &mut Solver, dir: Direction, val: *const T) -> Result {
    // SAFETY: the crate's contract.
    let a = unsafe { matrix(&solver.pattern, dir, val, &[], &handle.stream) }?;
    Ok(solver.of()?.refresh(&a, &handle.stream)?)
}

/// Solves A x = b from the guess in x, to a true relative residual of `tolerance`, and waits. `iterations` and
/// `residual` are on the host, and may be NULL. They and the best x are also written if it does not converge.
#[cfg_attr(false, export(ssolve<f32>, dsolve<f64>, csolve<c32>, zsolve<c64>))]
pub unsafe fn solve<T: Value>(
    handle: &Handle,
    solver: &mut Solver,
    b: *const T,
    x: *mut T,
    tolerance: f64,
    max_iterations: i32,
    iterations: *mut i32,
    residual: *mut f64,
) -> Result {
    let (stream, [rows, _], solver) = (&handle.stream, solver.pattern.shape(), solver.of::<T>()?);
    let control = Control::default().tolerance(tolerance).max_iterations(size("max_iterations", max_iterations)?);
    // SAFETY: the crate's contract.
    unsafe {
        let b = adopt_apart("b", b, rows, &[addresses(x, rows)], stream)?;
        let mut x = adopt("x", x, rows, stream)?;
        let outcome = with_threads(&mut || solver.solve(&b, &mut x, &control, stream))?;
        if !iterations.is_null() {
            store("iterations", iterations, outcome.iterations as i32)?;
        }
        if !residual.is_null() {
            store("residual", residual, outcome.residual)?;
        }
        if !outcome.converged() {
            fail!(NotConverged, "{outcome}");
        }
    }
    Ok(())
}
