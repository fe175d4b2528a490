//! Level 1 and the vector operations, on every device, against serial loops.

mod batches;
mod data;
mod elementwise;
mod reductions;
mod rotations;
mod vector;
