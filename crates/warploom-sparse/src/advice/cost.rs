//! A model of what a product costs, and the one measurement that turns it into time.

use std::time::Duration;

use warploom::Result;
use warploom::prelude::*;

use crate::product::{general_strips, matrix_bytes};
use crate::{BlockMatrix, BlockShape, SparseIndex};

/// What a kind of device spends beyond moving the arrays, each as the bytes that it could stream in that time.
struct Overheads {
    launch: f64,
    block_row: f64,
    /// For an entry of CSR, and for a block of any other shape.
    block: [f64; 2],
    /// For each pass through a block by loops that are not compiled for its shape.
    general_strip: f64,
    /// A narrower value takes as long, since its arithmetic then sets the pace.
    narrowest_value: usize,
}

const CPU: Overheads =
    Overheads { launch: 4e3, block_row: 40.0, block: [4.0, 7.0], general_strip: 52.0, narrowest_value: 6 };
const GPU: Overheads =
    Overheads { launch: 8e6, block_row: 0.0, block: [1.0; 2], general_strip: 0.0, narrowest_value: 5 };

/// The products that are timed, after the one that compiles and warms.
const TIMED_PRODUCTS: usize = 3;

/// The least that a product moves, for a matrix of this shape with `count` such blocks.
pub(super) fn bytes<T, I>(shape: [usize; 2], block: BlockShape, count: usize) -> usize {
    let vectors = size_of::<T>().saturating_mul(shape[0] + shape[1]);
    matrix_bytes::<T, I>(block.grid(shape)[0], count, block.area()).saturating_add(vectors)
}

/// The cost of that product, in bytes of streaming. It is positive.
pub(super) fn of_product<T, I>(shape: [usize; 2], block: BlockShape, count: usize, device: &Device) -> f64 {
    let overheads = if device.is_cpu() { CPU } else { GPU };
    let arithmetic = overheads.narrowest_value.saturating_sub(size_of::<T>()) * block.area();
    let each = overheads.block[usize::from(block.area() > 1)]
        + arithmetic as f64
        + overheads.general_strip * general_strips(block) as f64;
    let (blocks, rows) = (count as f64 * each, block.grid(shape)[0] as f64);
    overheads.launch + bytes::<T, I>(shape, block, count) as f64 + blocks + rows * overheads.block_row
}

/// The shortest of a few products.
pub(super) fn time_product<T: Field, I: SparseIndex>(matrix: &BlockMatrix<T, I>, stream: &Stream) -> Result<Duration> {
    let [rows, columns] = matrix.shape();
    let (x, mut y) = (Array::filled(columns, T::ONE, stream)?, Array::zeros(rows, stream)?);
    let mut multiply = || matrix.multiply(T::ONE, &x, T::ZERO, &mut y, stream).and_then(|()| stream.event());
    let ends = (0..=TIMED_PRODUCTS).map(|_| multiply()).collect::<Result<Vec<_>>>()?;
    stream.synchronize()?;
    ends.windows(2).try_fold(Duration::MAX, |least, pair| Ok(least.min(pair[1].since(&pair[0])?)))
}
