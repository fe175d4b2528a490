//! Block-sparse matrices on any Warploom device, written as kernels on Warploom's public API.
//!
//! A [`BlockMatrix`] is a checked, shareable [`Pattern`] and the values of its blocks. CSR is the case of 1x1 blocks.

#[macro_use(refuse)]
extern crate warploom;

mod advice;
mod construct;
mod divider;
#[cfg(feature = "files")]
mod files;
mod format;
mod index;
mod matrix;
mod pattern;
mod product;
mod reblock;
mod search;
mod triangular;
mod view;

pub use advice::{Advice, Estimate};
pub use format::{Base, BlockShape, Format};
pub use index::SparseIndex;
pub use matrix::BlockMatrix;
pub use pattern::Pattern;
pub use reblock::{ReblockPlan, Reblocking};
pub use triangular::{BlockJacobi, Diagonal, Ilu0, Triangle, TriangularSolver};
pub use view::{MatrixView, PatternView};
