//! Solves sparse linear systems on any Warploom device.
//!
//! A [`Solver`] takes a matrix and makes every choice itself. A [`Method`] runs alone, on any [`Operator`] and
//! [`Preconditioner`]. Either way success is judged by the true residual.
//!
//! ```
//! use warploom::prelude::*;
//! use warploom_solve::{Control, Options, Solver};
//! use warploom_sparse::{BlockMatrix, Format};
//!
//! let stream = Device::best()?.stream()?;
//! let values = [4.0, 1.0, 1.0, 3.0];
//! let a = BlockMatrix::<f64>::from_slices([2, 2], Format::CSR, &[0, 2, 4], &[0, 1, 0, 1], &values, &stream)?;
//! let (b, mut x) = (Array::from_slice(&[6.0, 7.0], &stream)?, Array::zeros(2, &stream)?);
//!
//! let mut solver = Solver::new(&a, Options::default(), &stream)?;
//! solver.solve(&b, &mut x, &Control::default(), &stream)?.or_error()?;
//! assert!((x.to_vec(&stream)?[1] - 2.0).abs() < 1e-8);
//! # Ok::<(), warploom::Error>(())
//! ```

#[macro_use(refuse)]
extern crate warploom;

mod control;
mod elasticity;
mod krylov;
mod operator;
mod outcome;
mod preconditioner;
mod solver;
mod stage;
mod survey;

pub use control::{Control, Progress};
pub use elasticity::{elastic_cube, elastic_cube_rows};
pub use krylov::Method;
pub use operator::Operator;
pub use outcome::{Converged, Outcome, Stop};
pub use preconditioner::{Identity, Jacobi, Preconditioner};
pub use solver::{Attempt, Options, Preconditioning, Solver, StoredMatrix};
pub use stage::Stage;
pub use survey::Survey;
use warploom::{c32, c64};

/// A number that systems are solved in: `f32`, `f64`, `c32` or `c64`.
pub trait Value: warploom_blas::Scale<Self> {}

impl Value for f32 {}
impl Value for f64 {}
impl Value for c32 {}
impl Value for c64 {}
