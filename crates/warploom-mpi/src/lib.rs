//! Warploom on many devices and machines: one MPI rank a device.
//!
//! [`run`] gives a program its [`World`]. A [`Grid`] splits a box among the ranks, and a [`Partition`] splits the rows
//! of a [`DistributedVector`] or a [`DistributedMatrix`]. An error or a panic on any rank ends them all.
//!
//! A call that is marked *collective* must be made by all ranks, in the same order.
//!
//! ```no_run
//! use warploom::prelude::*;
//! use warploom_mpi::{DistributedVector, Partition};
//!
//! warploom_mpi::run(|world| {
//!     let x = DistributedVector::from_fn(&Partition::even(world, 1000), |i| i as f64)?;
//!     assert_eq!(x.reduce(Sum)?, 499_500.0);
//!     Ok(())
//! });
//! ```

#[macro_use(refuse)]
extern crate warploom;

mod exchange;
mod gather;
mod grid;
mod matrix;
mod partition;
mod reduce;
mod vector;
mod world;

pub use grid::{Frame, Grid, GridArray, GridOptions, Region};
pub use matrix::{DistributedMatrix, FileRows};
pub use mpi;
pub use partition::Partition;
pub use reduce::Placed;
pub use vector::DistributedVector;
pub use world::{Setup, World, is_launched, run};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/mpi.md")]
mod manual {}
