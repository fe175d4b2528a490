//! Solving linear systems. Only 32-bit indices are compiled, which halves the largest part of the module.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warploom::prelude::*;
use warploom_solve::{Control, Method, Options, Preconditioning};

use crate::call::Access::{Read, Write};
use crate::call::Call;
use crate::dlpack::Location;
use crate::matrix::Matrix;
use crate::number::{Dtype, Erased, Kind, with_type, with_value};

const METHODS: &[(&str, Method)] =
    &[("cg", Method::Cg), ("bicgstab", Method::BiCgStab), ("gmres", Method::Gmres { restart: 50 })];
const PRECONDITIONERS: &[(&str, Preconditioning)] = &[
    ("none", Preconditioning::None),
    ("jacobi", Preconditioning::Jacobi),
    ("block-jacobi", Preconditioning::BlockJacobi),
    ("ilu0", Preconditioning::Ilu0),
];

fn choose<T: Copy>(parameter: &str, name: Option<&str>, choices: &[(&str, T)]) -> PyResult<Option<T>> {
    let Some(name) = name else { return Ok(None) };
    choices.iter().find(|choice| choice.0 == name).map(|choice| Some(choice.1)).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        PyValueError::new_err(format!("`{parameter}` is {name:?}, but must be one of {names:?}"))
    })
}

/// A solver with its own copy of a matrix.
#[pyclass]
pub struct Solver {
    typed: Erased,
    value: Dtype,
    location: Location,
}

#[pymethods]
impl Solver {
    #[new]
    fn new(py: Python, a: &Matrix, method: Option<&str>, preconditioner: Option<&str>) -> PyResult<Self> {
        if a.index.kind != Kind::I32 {
            return Err(a.index.kind.refusal(a.index.name, &[Kind::I32]));
        }
        let options = Options {
            method: choose("method", method, METHODS)?,
            preconditioner: choose("preconditioner", preconditioner, PRECONDITIONERS)?,
            ..Options::default()
        };
        let typed = with_value!(a.value, T => Call::resume(py, &a.stream).run(|stream| {
            Ok(Box::new(warploom_solve::Solver::new(a.typed::<T, i32>(), options, stream)?) as Erased)
        }))?;
        Ok(Self { typed, value: a.value, location: a.location })
    }

    /// Improves `x`. Returns the iterations, the true residual, and how it ended unless it converged.
    fn solve(
        &mut self,
        b: Bound<PyAny>,
        x: Bound<PyAny>,
        tolerance: Option<f64>,
        max_iterations: Option<usize>,
    ) -> PyResult<(usize, f64, Option<String>)> {
        let (call, [b, x]) = Call::open([("b", &b, Read), ("x0", &x, Write)])?;
        b.check_location("a", self.location)?;
        b.check_kind("a", self.value.kind)?;
        x.check_like(&b)?;
        let usual = if matches!(b.kind, Kind::F32 | Kind::C32) { 1e-5 } else { Control::TOLERANCE };
        let control = Control::default()
            .tolerance(tolerance.unwrap_or(usual))
            .max_iterations(max_iterations.unwrap_or(Control::MAX_ITERATIONS));
        let outcome = with_value!(b, T => {
            let solver = self.typed.downcast_mut::<warploom_solve::Solver<T>>().expect("the dtype names its type");
            call.run(|stream| {
                let (b, mut x) = (b.input::<T>(Some(&x), stream)?, x.output::<T>(&[], stream)?);
                let outcome = solver.solve(&b, &mut x.vector, &control, stream)?;
                x.store(stream).map(|()| outcome)
            })
        })?;
        Ok((outcome.iterations, outcome.residual, (!outcome.converged()).then(|| outcome.to_string())))
    }
}
