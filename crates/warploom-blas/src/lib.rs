//! BLAS level 1 and the vector operations of ODE solvers, on any Warploom device.
//!
//! Where BLAS takes a length, an offset and an increment, these take a view. An elementwise operation takes a whole
//! batch in place of a vector: a matrix whose rows are the vectors, or a list of them. A coefficient is a value, or a
//! scalar on the device.
//!
//! ```
//! use warploom::prelude::*;
//! use warploom_blas::{axpy, dot, scal};
//!
//! let stream = Device::best()?.stream()?;
//! let mut x = Array::from_slice(&[1.0, 2.0, 3.0, 4.0], &stream)?;
//! let mut y = Array::filled(4, 1.0, &stream)?;
//! scal(10.0, x.view_mut().stepped(0, 2)?, &stream)?;
//! axpy(-1.0, &x, &mut y, &stream)?;
//! assert_eq!(y.to_vec(&stream)?, [-9.0, -1.0, -29.0, -3.0]);
//! assert_eq!(dot(&x, &x, &stream)?, 1020.0);
//! # Ok::<(), warploom::Error>(())
//! ```

#[macro_use(refuse)]
extern crate warploom;

mod batch;
mod elementwise;
mod precision;
mod reduce;
mod rotation;
mod squares;
pub mod vector;

pub use batch::{Batch, BatchMut};
pub use elementwise::{axpy, axpy_each, copy, scal, scal_each, swap};
pub use precision::{Float, Scale};
pub use reduce::*;
pub use rotation::*;
