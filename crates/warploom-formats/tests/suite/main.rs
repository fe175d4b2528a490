//! The tests of `warploom-formats`, as one binary.

mod fixtures;
mod fuzz;
mod market_errors;
mod market_read;
mod matrix;
mod npz;
mod output;
mod public_matrices;
mod round_trip;
