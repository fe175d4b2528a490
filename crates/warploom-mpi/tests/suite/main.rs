//! The tests of `warploom-mpi`. Each starts this program again under `mpirun`, and runs there as a rank.

#[macro_use]
mod launch;

mod failures;
mod grids;
mod matrices;
mod solves;
mod vectors;
mod world;
