//! Says which block shape would make a matrix's products fastest, without converting it.

mod cost;
mod exact;
mod sample;

use std::collections::HashSet;
use std::time::Duration;

use warploom::Result;
use warploom::prelude::*;

use crate::pattern::{check, check_packed};
use crate::{BlockMatrix, BlockShape, SparseIndex};

/// What a matrix would be like in one block shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The shape.
    pub block: BlockShape,
    /// The blocks that it would store.
    pub block_count: usize,
    /// The values that it would store, as a multiple of those that it stores now.
    pub fill: f64,
    /// The least that a product would move: the matrix and both vectors.
    pub bytes: usize,
    /// The predicted time of a product on the matrix's device.
    pub time: Duration,
}

/// An [`Estimate`] for each of some block shapes, and the best of them.
///
/// A fixed model ranks the shapes, so the best is the same on every run. The times are the model's, scaled by timing a
/// few products of the matrix as it is.
///
/// ```
/// use warploom::prelude::*;
/// use warploom_sparse::{Advice, BlockMatrix, Format};
///
/// let stream = Device::best()?.stream()?;
/// // Two dense 2x2 blocks on the diagonal.
/// let (offsets, columns) = ([0, 2, 4, 6, 8], [0, 1, 0, 1, 2, 3, 2, 3]);
/// let a = BlockMatrix::from_slices([4, 4], Format::CSR, &offsets, &columns, &[1.0; 8], &stream)?;
/// let best = *Advice::new(&a, Advice::shapes_up_to(4), &stream)?.best();
/// assert_eq!((best.block, best.fill), ("2x2".parse()?, 1.0));
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Advice {
    estimates: Vec<Estimate>,
    best: usize,
    current: usize,
}

impl Advice {
    /// Counts each shape's blocks exactly, with a pass over the pattern for each. It waits for the stream.
    ///
    /// The matrix's own shape is added to `shapes`. One whose blocks would be too many for `I` is left out.
    pub fn new<T: Field, I: SparseIndex>(
        matrix: &BlockMatrix<T, I>,
        shapes: impl IntoIterator<Item = BlockShape>,
        stream: &Stream,
    ) -> Result<Self> {
        Self::from_counts(matrix, shapes, |shapes| exact::block_counts(matrix.pattern(), shapes, stream), stream)
    }

    /// As [`new`](Self::new), but estimates the counts from a fixed sample of entries, in one short launch.
    ///
    /// They are usually within a few percent, and the same on every run and device.
    pub fn sampled<T: Field, I: SparseIndex>(
        matrix: &BlockMatrix<T, I>,
        shapes: impl IntoIterator<Item = BlockShape>,
        stream: &Stream,
    ) -> Result<Self> {
        Self::from_counts(matrix, shapes, |shapes| sample::block_counts(matrix.pattern(), shapes, stream), stream)
    }

    /// Every shape with sides of at most `side`, row by row.
    pub fn shapes_up_to(side: usize) -> impl Iterator<Item = BlockShape> {
        (1..=side).flat_map(move |rows| (1..=side).flat_map(move |columns| BlockShape::new(rows, columns)))
    }

    /// Every square shape with sides of at most `side`.
    pub fn squares_up_to(side: usize) -> impl Iterator<Item = BlockShape> {
        (1..=side).map_while(|side| BlockShape::new(side, side).ok())
    }

    /// One for each shape, in the order given.
    pub fn estimates(&self) -> &[Estimate] {
        &self.estimates
    }

    /// The one with the shortest time; the current one if it ties.
    pub fn best(&self) -> &Estimate {
        &self.estimates[self.best]
    }

    /// The one for the matrix as it is. Its time is measured.
    pub fn current(&self) -> &Estimate {
        &self.estimates[self.current]
    }

    fn from_counts<T: Field, I: SparseIndex>(
        matrix: &BlockMatrix<T, I>,
        shapes: impl IntoIterator<Item = BlockShape>,
        count: impl FnOnce(&[BlockShape]) -> Result<Vec<usize>>,
        stream: &Stream,
    ) -> Result<Self> {
        check_packed(matrix.values(), "matrix's values", stream.device())?;
        let (pattern, shape, own, mut seen) = (matrix.pattern(), matrix.shape(), matrix.block(), HashSet::new());
        let shapes: Vec<_> = shapes.into_iter().chain([own]).filter(|&block| seen.insert(block)).collect();
        let cost = |block, count| cost::of_product::<T, I>(shape, block, count, stream.device());
        let (own_cost, own_time) = (cost(own, pattern.block_count()), cost::time_product(matrix, stream)?);
        let (mut estimates, mut current, mut best) = (Vec::new(), 0, None);
        for (&block, count) in shapes.iter().zip(count(&shapes)?) {
            let block_count = if block == own { pattern.block_count() } else { count };
            if block_count == usize::MAX || check::sizes::<I>(shape, block, pattern.base(), block_count).is_err() {
                continue;
            }
            let ratio = cost(block, block_count) / own_cost;
            if block == own {
                current = estimates.len();
            } else if ratio < best.map_or(1.0, |(_, least)| least) {
                best = Some((estimates.len(), ratio));
            }
            let values = block_count as f64 * block.area() as f64;
            let fill = if values == 0.0 { 1.0 } else { values / pattern.value_count() as f64 };
            let bytes = cost::bytes::<T, I>(shape, block, block_count);
            estimates.push(Estimate { block, block_count, fill, bytes, time: own_time.mul_f64(ratio) });
        }
        Ok(Self { estimates, best: best.map_or(current, |(position, _)| position), current })
    }
}
