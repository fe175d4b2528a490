//! Algorithms that are written as ordinary kernels, on the public API alone.

mod random;
mod select;
mod sort;

pub use random::{Draws, Philox};
pub use sort::{Sort, SortKey, sort, sort_by_key};
