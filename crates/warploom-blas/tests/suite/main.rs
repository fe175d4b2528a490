//! Level 1 and the vector operations, on every device, against serial loops.

mod data;
mod elementwise;
mod reductions;
