//! Conversion between any two block shapes.
//!
//! A target block exists if any stored source block overlaps it inside the true shape. Values are never tested, and
//! what no source block covers is zero.

// The lint takes the unnamed lifetime in `fn(PairsView<I>)` for a bound that the trait lacks.
#![allow(refining_impl_trait)]

mod counts;
mod gather;
mod geometry;
mod merge;
mod method;
mod moves;
mod pairs;
mod placement;
mod plan;
mod rank;
mod scatter;
mod schedule;
mod steps;
mod strips;
mod tiles;

pub use plan::ReblockPlan;
pub use steps::Reblocking;
use warploom::{Array, Number, Result, Stream};

use self::method::Counted;
use crate::{BlockMatrix, Format, SparseIndex};

impl<T: Number, I: SparseIndex> BlockMatrix<T, I> {
    /// The same matrix in another format. It waits for the result.
    ///
    /// Stored zeros stay stored, so a round trip can grow the pattern. For many matrices of one pattern, use a
    /// [`ReblockPlan`]; to fill arrays of your own, a [`Reblocking`].
    pub fn reblock(&self, format: Format, stream: &Stream) -> Result<Self> {
        let (counted, offsets, count) = Counted::on_host(self.pattern(), format, stream)?;
        // SAFETY: the offsets came with the count, and both arrays are filled, and in order, unless the wait fails.
        unsafe {
            let mut columns = Array::uninitialized(count, stream)?;
            let mut values = Array::uninitialized(count * format.block.area(), stream)?;
            let transfer = counted.transfer((self.values(), self.layout()), (values.view_mut(), format.layout))?;
            counted.write_all(offsets.view(), columns.view_mut(), transfer, stream)?;
            Self::new(counted.finish(offsets, columns, stream)?, format.layout, values)
        }
    }
}
