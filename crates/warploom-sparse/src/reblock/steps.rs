//! Re-blocking in two steps, into arrays that the caller allocates between them.

use warploom::Result;
use warploom::prelude::*;

use super::method::Counted;
use crate::pattern::{check, check_packed};
use crate::{BlockMatrix, Format, Pattern, SparseIndex};

/// A re-blocking that has counted its blocks and written its row offsets, and is ready to fill the other arrays.
pub struct Reblocking<I: SparseIndex = i32> {
    counted: Counted<I>,
    /// Its own copy, which the caller cannot change between the steps.
    row_offsets: Array<I>,
    count: Tally,
}

enum Tally {
    Known(usize),
    /// Whether the count ran to its end. If a fault cut it short, the tables that it left cannot be trusted.
    OnDevice(Scalar<bool>),
}

#[kernel]
fn store_count<I: SparseIndex>(count: &mut I, is_whole: &mut bool, row_offsets: &[I]) {
    *is_whole = true;
    *count = row_offsets[row_offsets.len() - 1] - row_offsets[0];
}

/// A fault makes the launches after it skip, so nothing is written.
#[kernel]
fn check_room<I: SparseIndex>(row_offsets: &[I], is_whole: bool, room: usize) {
    assert!(is_whole, "the count was skipped after a fault, and must be made again");
    let count = (row_offsets[row_offsets.len() - 1] - row_offsets[0]).to_usize();
    assert!(count <= room, "the result has {count} blocks, but there is room for {room}");
}

impl<I: SparseIndex> Reblocking<I> {
    /// Writes the row offsets that `source` has in another format, and waits for its number of blocks.
    ///
    /// `row_offsets` has one element more than [`format.block.grid(shape)`](crate::BlockShape::grid) has rows.
    pub fn count<'a>(
        source: &Pattern<I>,
        format: Format,
        row_offsets: impl Into<ArrayViewMut<'a, I>>,
        stream: &Stream,
    ) -> Result<(Self, usize)> {
        let mut output = row_offsets.into();
        check::offset_count(source.shape(), format.block, output.len())?;
        let (counted, row_offsets, count) = Counted::on_host(source, format, stream)?;
        output.copy_from(&row_offsets, stream)?;
        Ok((Self { counted, row_offsets, count: Tally::Known(count) }, count))
    }

    /// As [`count`](Self::count), but leaves the number of blocks on the device.
    ///
    /// Neither step then waits, unless the matrix is so large that the count might not fit `I`.
    pub fn count_on_device<'a>(
        source: &Pattern<I>,
        format: Format,
        row_offsets: impl Into<ArrayViewMut<'a, I>>,
        count: impl Into<ArrayViewMut<'a, I, 0>>,
        stream: &Stream,
    ) -> Result<Self> {
        let mut output = row_offsets.into();
        check::offset_count(source.shape(), format.block, output.len())?;
        let (counted, row_offsets) = Counted::on_device(source, format, stream)?;
        let mut is_whole = Scalar::zeros([], stream)?;
        store_count(count.into(), &mut is_whole, &row_offsets).run(stream)?;
        output.copy_from(&row_offsets, stream)?;
        Ok(Self { counted, row_offsets, count: Tally::OnDevice(is_whole) })
    }

    /// Writes the block columns and the values of `source`, which has the pattern that was counted.
    ///
    /// The arrays may be longer than needed, and the rest is left alone. If they are too short, nothing is written;
    /// with the count on the device, that error is a fault.
    pub fn fill<'a, T: Number>(
        &self,
        source: &'a BlockMatrix<T, I>,
        columns: impl Into<ArrayViewMut<'a, I>>,
        values: impl Into<ArrayViewMut<'a, T>>,
        stream: &Stream,
    ) -> Result<()> {
        let (counted, offsets, columns) = (&self.counted, self.row_offsets.view(), columns.into());
        counted.check_source(source.pattern())?;
        check_packed(columns.view(), "block columns", source.device())?;
        let transfer = counted.transfer((source.values(), source.layout()), (values.into(), counted.format.layout))?;
        let room = columns.len().min(transfer.target.len() / counted.format.block.area());
        let blocks = match self.count {
            Tally::Known(count) if count > room => {
                refuse!("the result has {count} blocks, but there is room for {room}")
            }
            Tally::Known(count) => count,
            Tally::OnDevice(ref is_whole) => check_room(offsets, is_whole, room).run(stream).map(|()| room)?,
        };
        // SAFETY: the offsets came with the count, and the room was just checked.
        unsafe { counted.write_all(offsets, columns.sliced(0..blocks)?, transfer, stream) }
    }
}
