//! Estimates how many blocks a pattern has in other shapes, from a sample of its entries.
//!
//! If each entry counts for 1/z, where z is the number of entries in its new block, every block counts for 1 in all.
//! So the mean of 1/z over a sample, times the entries, estimates the blocks without bias.

use warploom::Result;
use warploom::prelude::*;

use crate::{BlockShape, Pattern, PatternView, SparseIndex};

/// One entry is drawn from each of at most this many equal stretches of the values. With no more, the count is exact.
const SAMPLES: usize = 4096;
/// A middling matrix gets a sample for this many values, so that advice costs it little beside a solve.
const VALUES_A_SAMPLE: usize = 256;
/// The fixed-point 1. Integers sum to the same on every device.
const WHOLE: u64 = 1 << 48;

/// A pattern with what it takes to place its entries.
#[derive(Argument)]
#[device]
#[derive(Clone, Copy)]
struct Entries<'a, I: SparseIndex> {
    pattern: PatternView<'a, I>,
    shape: [usize; 2],
    block: [usize; 2],
}

#[device]
impl<I: SparseIndex> Entries<'_, I> {
    /// The row and column of a position in row-major values. They may be in the padding.
    fn locate(&self, position: usize) -> [usize; 2] {
        let ([rows, columns], pattern) = (self.block, self.pattern);
        let (slot, within) = (position / (rows * columns), position % (rows * columns));
        let block_row = pattern.stored_offsets().partition_point(|start| pattern.without_base(*start) <= slot) - 1;
        [block_row * rows + within / columns, pattern.column(slot) * columns + within % columns]
    }

    /// The entries in the rectangle of this size whose corner is inside the matrix.
    fn count_within(&self, [top, left]: [usize; 2], [height, width]: [usize; 2]) -> usize {
        let ([rows, columns], pattern, mut count) = (self.block, self.pattern, 0);
        let (bottom, right) = (self.shape[0].min(top + height), self.shape[1].min(left + width));
        for block_row in top / rows..bottom.div_ceil(rows) {
            let shared_rows = bottom.min((block_row + 1) * rows) - top.max(block_row * rows);
            let slots = pattern.row(block_row);
            let stored = &pattern.stored_columns()[slots.start..slots.end];
            let skipped = stored.partition_point(|column| (pattern.without_base(*column) + 1) * columns <= left);
            for slot in slots.start + skipped..slots.end {
                let first = pattern.column(slot) * columns;
                if first >= right {
                    break;
                }
                count += shared_rows * (right.min(first + columns) - left.max(first));
            }
        }
        count
    }
}

/// Sums, for one shape, each sampled entry's share of its block.
#[kernel]
fn sum_shares<I: SparseIndex>(
    #[index] mut team: Team,
    mut total: Tile<u64>,
    entries: Entries<I>,
    shapes: &[[usize; 2]],
    positions: &[usize],
) {
    let [height, width] = shapes[team.index()];
    let sum = team.reduce(positions.len(), Sum, |sample| {
        let [row, column] = entries.locate(positions[sample]);
        if (row >= entries.shape[0]) | (column >= entries.shape[1]) {
            return 0;
        }
        WHOLE / entries.count_within([row - row % height, column - column % width], [height, width]) as u64
    });
    team.each(&mut total, |_, total| *total = sum);
}

/// The estimated number of blocks in each shape.
pub(super) fn block_counts<I: SparseIndex>(
    pattern: &Pattern<I>,
    shapes: &[BlockShape],
    stream: &Stream,
) -> Result<Vec<usize>> {
    let (values, sides) = (pattern.value_count(), |block: &BlockShape| [block.rows(), block.columns()]);
    let samples = if values <= SAMPLES { values } else { (values / VALUES_A_SAMPLE).clamp(SAMPLES / 4, SAMPLES) };
    let mut draws = warploom::Philox::new(0).sequence(0);
    let start = |stretch: usize| (stretch as u128 * values as u128 / samples as u128) as usize;
    let mut draw = |stretch| start(stretch) + draws.next_u64() as usize % (start(stretch + 1) - start(stretch));
    let positions = Array::from_fn(samples, |[stretch]| draw(stretch), stream)?;
    let targets = Array::from_fn(shapes.len(), |[number]| sides(&shapes[number]), stream)?;
    let entries = EntriesArgs { pattern, shape: pattern.shape(), block: sides(&pattern.block()) };
    let mut totals = Array::zeros(shapes.len(), stream)?;
    sum_shares(totals.tiles(1), entries, &targets, &positions).run(stream)?;
    let scale = values as f64 / samples.max(1) as f64 / WHOLE as f64;
    Ok(totals.to_vec(stream)?.into_iter().map(|total| (total as f64 * scale).round() as usize).collect())
}
