//! Cuts a pattern into tasks of nearly equal work, once, and remembers them.

use std::sync::{Arc, Mutex, PoisonError};

use warploom::Result;
use warploom::prelude::*;

use super::spread::even_part;
use crate::{Pattern, SparseIndex};

/// The most that a task holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Capacity {
    pub rows: usize,
    pub slots: usize,
    /// The teams that share it.
    pub bands: usize,
}

/// Some whole block rows, or a *piece* of one that is too long for a task.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Task {
    pub first_row: usize,
    pub first_slot: usize,
    pub rows: u32,
    pub slots: u32,
}

/// A block row that is in pieces, and the tasks that they are.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LongRow {
    pub row: usize,
    pub first_piece: usize,
    pub pieces: usize,
}

/// Tasks that hold each block row and each block of a pattern once.
pub(super) struct Schedule {
    /// The pieces, and then the others.
    pub tasks: Array<Task>,
    /// The row of each piece.
    pub long_rows: Array<LongRow>,
    /// A GPU's counts of finished pieces, which each launch leaves at zero.
    pub done: Mutex<Array<u64>>,
}

/// A pattern's schedules. There are few, since only a matrix's type and layout change the capacity.
#[derive(Default)]
pub(crate) struct Schedules(Mutex<Vec<(Capacity, Arc<Schedule>)>>);

impl Schedule {
    /// The pattern's schedule for this capacity. Making one waits for the row offsets.
    pub fn of<I: SparseIndex>(pattern: &Pattern<I>, capacity: Capacity, stream: &Stream) -> Result<Arc<Self>> {
        let mut known = pattern.schedules().0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, schedule)) = known.iter().find(|entry| entry.0 == capacity) {
            return Ok(schedule.clone());
        }
        // A recording cannot be read from, but a pattern never changes, so any stream reads the same.
        let stream = if stream.is_recording() { &stream.device().stream()? } else { stream };
        let offsets = pattern.row_offsets().to_vec(stream)?;
        let base = pattern.base().offset();
        let (tasks, long_rows) = cut(pattern.block_rows(), |row| offsets[row].to_usize() - base, capacity);
        let schedule = Arc::new(Self {
            tasks: Array::from_slice(&tasks, stream)?,
            done: Mutex::new(Array::zeros(long_rows.len() * capacity.bands, stream)?),
            long_rows: Array::from_slice(&long_rows, stream)?,
        });
        known.push((capacity, schedule.clone()));
        Ok(schedule)
    }
}

/// Fills each task in turn with as many rows as fit. `start` gives a row's first slot.
fn cut(rows: usize, start: impl Fn(usize) -> usize, capacity: Capacity) -> (Vec<Task>, Vec<LongRow>) {
    let (mut pieces, mut whole, mut long_rows, mut row) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while row < rows {
        let first = start(row);
        let fitting = (row + 1..=rows).take(capacity.rows).take_while(|&end| start(end) - first <= capacity.slots);
        let count = fitting.count();
        let (next_row, rows) = (row + count.max(1), count.max(1) as u32);
        let end = start(next_row);
        let task = |first_slot, slots: usize| Task { first_row: row, first_slot, rows, slots: slots as u32 };
        if count > 0 {
            whole.push(task(first, end - first));
        } else {
            let (length, first_piece) = (even_part(end - first, capacity.slots), pieces.len());
            pieces.extend((first..end).step_by(length).map(|slot| task(slot, length.min(end - slot))));
            long_rows.resize(pieces.len(), LongRow { row, first_piece, pieces: pieces.len() - first_piece });
        }
        row = next_row;
    }
    pieces.append(&mut whole);
    (pieces, long_rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_full_and_long_rows_are_cut_evenly() {
        let offsets = [0, 2, 4, 13, 13, 13, 13, 14];
        let (tasks, long_rows) = cut(7, |row| offsets[row], Capacity { rows: 3, slots: 4, bands: 1 });
        let tasks: Vec<_> = tasks.iter().map(|task| (task.first_row, task.rows, task.first_slot, task.slots)).collect();
        assert_eq!(tasks, [(2, 1, 4, 3), (2, 1, 7, 3), (2, 1, 10, 3), (0, 2, 0, 4), (3, 3, 13, 0), (6, 1, 13, 1)]);
        assert_eq!(long_rows, [LongRow { row: 2, first_piece: 0, pieces: 3 }; 3]);
    }
}
