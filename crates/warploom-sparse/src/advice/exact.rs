//! Counts the blocks that a pattern has in other shapes.

use warploom::prelude::*;
use warploom::{Error, Result};

use crate::{BlockShape, Pattern, ReblockPlan, Reblocking, SparseIndex};

/// The device has been checked, so the only refusal left is an overflow of the index type.
fn unless_too_many<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Invalid(_)) => Ok(None),
        result => result.map(Some),
    }
}

/// The number of blocks in each shape, or `usize::MAX` if `I` cannot hold it.
///
/// Merging rows is most of a count, so shapes of one height share that step.
pub(super) fn block_counts<I: SparseIndex>(
    pattern: &Pattern<I>,
    shapes: &[BlockShape],
    stream: &Stream,
) -> Result<Vec<usize>> {
    let (mut order, mut counts) = (Vec::from_iter(0..shapes.len()), vec![usize::MAX; shapes.len()]);
    order.sort_by_key(|&number| shapes[number].rows());
    for numbers in order.chunk_by(|&left, &right| shapes[left].rows() == shapes[right].rows()) {
        let (block, mut merged) = (shapes[numbers[0]], None);
        if numbers.len() > 2 && block.rows() > pattern.block().rows() {
            let taller = BlockShape::new(block.rows(), pattern.block().columns());
            let plan = taller.and_then(|taller| ReblockPlan::new(pattern, taller.into(), stream));
            merged = unless_too_many(plan)?.map(|plan| plan.pattern().clone());
        }
        let source = merged.as_ref().unwrap_or(pattern);
        let mut row_offsets = Array::zeros(block.grid(pattern.shape())[0] + 1, stream)?;
        for &number in numbers {
            let counted = unless_too_many(Reblocking::count(source, shapes[number].into(), &mut row_offsets, stream))?;
            counts[number] = counted.map_or(usize::MAX, |(_, count)| count);
        }
    }
    Ok(counts)
}
