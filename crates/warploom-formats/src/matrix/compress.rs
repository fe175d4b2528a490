//! Brings entries into canonical compressed rows: grouped by row, sorted by column, summed, and padded with zeros.

use std::ops::Range;

use rayon::prelude::*;

use super::values::{Number, zeros};
use super::{Matrix, Structure};
use crate::{Error, Result};

/// Each thread scans all entries for those of its own rows, so more threads than this only add memory traffic.
const MAX_BANDS: usize = 8;

/// The fewest entries that are worth a thread.
const MIN_BAND_ENTRIES: usize = 1 << 14;

/// Consecutive rows with their part of the arrays, for one thread.
struct Band<'a, T> {
    rows: Range<usize>,
    columns: &'a mut [u32],
    values: &'a mut [T],
}

/// Cuts the rows into bands with about the same number of entries, each of `area` values.
fn bands<'a, T>(
    offsets: &[usize],
    mut columns: &'a mut [u32],
    mut values: &'a mut [T],
    area: usize,
) -> Vec<Band<'a, T>> {
    let total = columns.len();
    let count = (total / MIN_BAND_ENTRIES).clamp(1, rayon::current_num_threads().min(MAX_BANDS));
    let boundary = |band: usize| offsets.partition_point(|&offset| offset < total * band / count);
    let cut = |band| {
        let rows = boundary(band)..boundary(band + 1);
        let len = offsets[rows.end] - offsets[rows.start];
        let (own_columns, own_values);
        (own_columns, columns) = std::mem::take(&mut columns).split_at_mut(len);
        (own_values, values) = std::mem::take(&mut values).split_at_mut(len * area);
        Band { rows, columns: own_columns, values: own_values }
    };
    (0..count).map(cut).collect()
}

/// The row offsets, columns and values of `matrix`, whose stored values are `numbers`, by a counting sort.
pub(super) fn by_row<T: Number>(matrix: &Matrix, numbers: &[T]) -> Result<(Vec<usize>, Vec<u32>, Vec<T>)> {
    let rows = matrix.shape[0];
    let keeps_zeros = matrix.structure != Structure::Dense;
    let is_kept = |value: T| keeps_zeros || !value.is_zero();

    let mut offsets = zeros::<usize>(rows + 1)?;
    matrix.for_each_entry(numbers, 0..rows, |row, _, value| offsets[row + 1] += usize::from(is_kept(value)));
    (0..rows).for_each(|row| offsets[row + 1] += offsets[row]);

    let (columns, values) = rayon::join(|| zeros(offsets[rows]), || zeros(offsets[rows]));
    let (mut columns, mut values) = (columns?, values?);
    bands(&offsets, &mut columns, &mut values, 1).into_par_iter().for_each(|band| {
        let first = band.rows.start;
        let mut next: Vec<usize> = offsets[band.rows.clone()].iter().map(|offset| offset - offsets[first]).collect();
        matrix.for_each_entry(numbers, band.rows, |row, column, value| {
            if is_kept(value) {
                let place = &mut next[row - first];
                band.columns[*place] = column as u32;
                band.values[*place] = value;
                *place += 1;
            }
        });
    });
    sort_and_sum(&mut offsets, &mut columns, &mut values, 1)?;
    Ok((offsets, columns, values))
}

/// Sorts each row's blocks, of `area` values each, by column, and sums repeats in the order that they came in.
pub(super) fn sort_and_sum<T: Number>(
    offsets: &mut [usize],
    columns: &mut Vec<u32>,
    values: &mut Vec<T>,
    area: usize,
) -> Result<()> {
    let sorted = bands(offsets, columns, values, area).into_par_iter().map(|band| sort_band(band, offsets, area));
    if sorted.reduce(|| false, |left, right| left | right) {
        sum_repeats(offsets, columns, values, area)?;
    }
    Ok(())
}

/// Returns whether any row repeats a column.
fn sort_band<T: Number>(band: Band<'_, T>, offsets: &[usize], area: usize) -> bool {
    let first = offsets[band.rows.start];
    let (mut order, mut unsorted, mut repeats) = (Vec::new(), Vec::new(), false);
    for row in band.rows {
        let (start, end) = (offsets[row] - first, offsets[row + 1] - first);
        let (columns, values) = (&mut band.columns[start..end], &mut band.values[start * area..end * area]);
        if !columns.is_sorted() {
            order.clear();
            order.extend(columns.iter().zip(0..).map(|(&column, source)| (column, source)));
            order.sort_unstable_by_key(|&(column, source)| (column as u128) << 64 | source as u128);
            unsorted.clear();
            unsorted.extend_from_slice(values);
            for (target, &(column, source)) in order.iter().enumerate() {
                columns[target] = column;
                match area {
                    1 => values[target] = unsorted[source],
                    _ => values[target * area..][..area].copy_from_slice(&unsorted[source * area..][..area]),
                }
            }
        }
        repeats |= columns.windows(2).any(|pair| pair[0] == pair[1]);
    }
    repeats
}

fn sum_repeats<T: Number>(
    offsets: &mut [usize],
    columns: &mut Vec<u32>,
    values: &mut Vec<T>,
    area: usize,
) -> Result<()> {
    let (mut kept, mut start) = (0, 0);
    for row in 0..offsets.len() - 1 {
        for block in start..offsets[row + 1] {
            let column = columns[block];
            if kept > offsets[row] && columns[kept - 1] == column {
                for inside in 0..area {
                    let target = (kept - 1) * area + inside;
                    let sum = values[target].plus(values[block * area + inside]);
                    values[target] = sum.ok_or_else(|| overflow(row, column as usize))?;
                }
            } else {
                columns[kept] = column;
                values.copy_within(block * area..(block + 1) * area, kept * area);
                kept += 1;
            }
        }
        start = std::mem::replace(&mut offsets[row + 1], kept);
    }
    columns.truncate(kept);
    values.truncate(kept * area);
    Ok(())
}

pub(super) fn overflow(row: usize, column: usize) -> Error {
    Error::new(format!("the sum of the repeated entries at [{row}, {column}] does not fit in a 64-bit integer"))
}

/// Zeroes the parts of blocks that overhang the matrix.
pub(super) fn clear_padding<T: Number>(
    shape: [usize; 2],
    [height, width]: [usize; 2],
    offsets: &[usize],
    columns: &[u32],
    values: &mut [T],
) {
    for (block_row, blocks) in offsets.windows(2).enumerate() {
        let rows_inside = shape[0] - block_row * height;
        for block in blocks[0]..blocks[1] {
            let columns_inside = width.min(shape[1] - columns[block] as usize * width);
            if rows_inside < height || columns_inside < width {
                for (row, line) in values[block * height * width..][..height * width].chunks_mut(width).enumerate() {
                    line[if row < rows_inside { columns_inside } else { 0 }..].fill(T::default());
                }
            }
        }
    }
}
