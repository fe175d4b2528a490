//! Conversion between any two block shapes.
//!
//! A target block exists if any stored source block overlaps it inside the true shape. Values are never tested, and
//! what no source block covers is zero.

// The lint takes the unnamed lifetime in `fn(PairsView<I>)` for a bound that the trait lacks.
#![allow(refining_impl_trait)]

mod counts;
mod geometry;
mod merge;
mod method;
mod pairs;
mod placement;
mod plan;
mod scatter;
mod steps;

pub use plan::ReblockPlan;
pub use steps::Reblocking;
use warploom::{Number, Result, Stream};

use crate::{BlockMatrix, Format, SparseIndex};

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// The same matrix in another format. It waits for the result.
    ///
    /// Stored zeros stay stored, so a round trip can grow the pattern. For many matrices of one pattern, use a
    /// [`ReblockPlan`]; to fill arrays of your own, a [`Reblocking`].
    pub fn reblock(&self, format: Format, stream: &Stream) -> Result<Self> {
        ReblockPlan::new(self.pattern(), format, stream)?.apply(self, stream)
    }
}
