//! The vector operations of SUNDIALS' solvers, for `f32` and `f64`.
//!
//! An output may also be an input: pass [`Input::Output`] in that input's place.
//!
//! ```
//! use warploom::prelude::*;
//! use warploom_blas::vector::{self, Input};
//!
//! let stream = Device::best()?.stream()?;
//! let x = Array::from_slice(&[1.0, 2.0], &stream)?;
//! let mut z = Array::from_slice(&[10.0, 20.0], &stream)?;
//! vector::linear_sum(3.0, &x, 0.5, Input::Output, &mut z, &stream)?;
//! assert_eq!(z.to_vec(&stream)?, [8.0, 16.0]);
//! # Ok::<(), warploom::Error>(())
//! ```

pub mod arrays;
mod elementwise;
mod formula;
mod fused;
mod input;
mod norms;

pub use elementwise::*;
pub use fused::{dot_multi, linear_combination, scale_add_multi};
pub use input::Input;
pub use norms::*;

pub use crate::{asum as l1_norm, dot};
