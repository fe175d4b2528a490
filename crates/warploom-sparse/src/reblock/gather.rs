//! The values of a re-blocking on a GPU that keeps no pairs: each target value looks up its own source.

use warploom::Result;
use warploom::prelude::*;

use super::geometry::{Geometry, Strides, Transfer};
use crate::divider::Divider;
use crate::search::row_holding;
use crate::{Pattern, PatternView, SparseIndex};

/// The neighbouring blocks in which a thread fills one place, so that it seldom searches for their rows.
const STRETCH: usize = 8;

/// `line` is the length of a target block's rows or, `by_columns`, of its columns.
#[kernel]
fn gather<T: Number, I: SparseIndex>(
    #[index] [stretch, place]: [usize; 2],
    target: Scatter<T>,
    offsets: &[I],
    columns: &[I],
    source: PatternView<I>,
    values: &[T],
    geometry: Geometry,
    from: Strides,
    area: usize,
    line: Divider,
    by_columns: bool,
) {
    let (base, major) = (offsets[0], line.quotient(place as u32) as usize);
    let minor = place - major * line.divisor as usize;
    let count = (offsets[offsets.len() - 1] - base).to_usize();
    let ([i, j], mut row) = (if by_columns { [minor, major] } else { [major, minor] }, 0);
    for slot in stretch * STRETCH..count.min(stretch * STRETCH + STRETCH) {
        row = row_holding(slot + base.to_usize(), row, offsets);
        let down = row * geometry.rows.target.divisor as usize + i;
        let across = (columns[slot] - base).to_usize() * geometry.columns.target.divisor as usize + j;
        let mut value = T::ZERO;
        if (down < geometry.rows.extent) & (across < geometry.columns.extent) {
            let (feeder, column) = (geometry.rows.source_at(down), geometry.columns.source_at(across));
            if let Some(found) = source.find(feeder, column) {
                let inside = (down - feeder * geometry.rows.source.divisor as usize) * from.down as usize
                    + (across - column * geometry.columns.source.divisor as usize) * from.across as usize;
                value = values[found * from.block as usize + inside];
            }
        }
        // SAFETY: no other call has this place in this block.
        unsafe { target.write([slot * area + place], value) };
    }
}

/// Writes the values of the target that has these row offsets and block columns.
pub(super) fn write_values<T: Number, I: SparseIndex>(
    source: &Pattern<I>,
    geometry: &Geometry,
    [offsets, columns]: [ArrayView<I>; 2],
    Transfer { source: values, from, target, to }: Transfer<T>,
    stream: &Stream,
) -> Result<()> {
    let (area, by_columns) = (to.block as usize, to.across != 1);
    let line = if by_columns { geometry.rows.target } else { geometry.columns.target };
    let launch = gather(target, offsets, columns, source, values, *geometry, from, area, line, by_columns);
    launch.over([columns.len().div_ceil(STRETCH), area]).run(stream)
}
