//! Moves block rows between ranks, by way of the host.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, Format, Pattern, SparseIndex};

use crate::{Partition, World};

/// The blocks of `side` that make up a run of an aligned partition.
pub(super) fn in_blocks(run: Range<usize>, side: usize) -> Range<usize> {
    run.start.div_ceil(side)..run.end.div_ceil(side)
}

/// A pattern's row offsets, counted from zero.
pub(super) fn offsets_of<I: SparseIndex>(pattern: &Pattern<I>, stream: &Stream) -> Result<Vec<usize>> {
    let offsets = pattern.row_offsets().to_vec(stream)?;
    Ok(offsets.into_iter().map(|offset| offset.to_usize() - pattern.base().offset()).collect())
}

/// The row offsets for rows of these lengths.
pub(super) fn offsets_for<I: SparseIndex>(lengths: impl IntoIterator<Item = usize>, base: Base) -> Result<Vec<I>> {
    let (mut offsets, mut end) = (vec![I::from_usize(base.offset())], base.offset());
    for length in lengths {
        end += length;
        offsets.push(I::from_usize(end));
    }
    if end as u64 > I::HIGHEST.to_u64() {
        refuse!("{end} blocks on one rank are too many for `{}`; use 64-bit indices", std::any::type_name::<I>());
    }
    Ok(offsets)
}

/// The shape and format of rank 0's matrix.
pub(super) fn announce<T: Field, I: SparseIndex>(
    world: &World,
    whole: Option<&BlockMatrix<T, I>>,
) -> Result<([usize; 2], Format)> {
    if world.is_root() && whole.is_none() {
        refuse!("rank 0 must have the matrix to scatter");
    }
    let (shape, Format { block, layout, base }) = whole.map_or(([0; 2], Format::CSR), |a| (a.shape(), a.format()));
    let mut facts = [(shape, block.rows(), block.columns(), layout == Order::RowMajor, base == Base::Zero)];
    world.broadcast(&mut facts, 0)?;
    let [(shape, height, width, is_row_major, is_from_zero)] = facts;
    let format = Format::blocks(height, width)?.with_base(if is_from_zero { Base::Zero } else { Base::One });
    Ok((shape, format.with_layout(if is_row_major { Order::RowMajor } else { Order::ColumnMajor })))
}

/// This rank's rows under `to`, given its rows under `from`. Both are aligned to the blocks.
pub(super) fn moved<T: Field, I: SparseIndex>(
    local: &BlockMatrix<T, I>,
    from: &Partition<'_>,
    to: &Partition<'_>,
) -> Result<BlockMatrix<T, I>> {
    let (world, format) = (from.world(), local.format());
    let (own, stream) = (in_blocks(from.own(), format.block.rows()), world.stream());
    let offsets = offsets_of(local.pattern(), stream)?;
    let lengths: Vec<_> = offsets.windows(2).map(|ends| ends[1] - ends[0]).collect();
    let rows_for = |rank| {
        let theirs = in_blocks(to.of(rank), format.block.rows());
        [theirs.start, theirs.end].map(|row| row.clamp(own.start, own.end) - own.start)
    };
    let slots_for = |rank| rows_for(rank).map(|row| offsets[row]);

    let offsets = offsets_for(deal(world, &lengths, rows_for)?, format.base)?;
    let columns = deal(world, &local.pattern().columns().to_vec(stream)?, slots_for)?;
    let values =
        deal(world, &local.values().to_vec(stream)?, |rank| slots_for(rank).map(|at| at * format.block.area()))?;
    BlockMatrix::from_slices([to.own().len(), local.shape()[1]], format, &offsets, &columns, &values, stream)
}

/// Sends each rank the elements between its two `ends`, and joins what arrives.
fn deal<E: Element>(world: &World, elements: &[E], ends: impl Fn(usize) -> [usize; 2]) -> Result<Vec<E>> {
    let parcels: Vec<_> = (0..world.size()).map(ends).map(|[start, end]| &elements[start..end]).collect();
    Ok(world.link.deliver(&parcels)?.concat())
}
