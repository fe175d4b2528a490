//! Which blocks of a matrix are stored: checked once, never changed, and shared between matrices.

pub(crate) mod check;

use std::fmt;
use std::sync::Arc;

use warploom::Result;
use warploom::prelude::*;

use crate::product::Schedules;
use crate::{Base, BlockShape, SparseIndex};

/// The stored blocks of a matrix, in compressed rows.
///
/// Its row offsets never fall, and each row's block columns rise and lie inside the matrix. It knows the matrix's true
/// shape, over which the last blocks of a row or column may hang. A clone shares the arrays.
#[derive(Clone)]
pub struct Pattern<I: SparseIndex = i32>(Arc<Parts<I>>);

struct Parts<I: SparseIndex> {
    shape: [usize; 2],
    block: BlockShape,
    base: Base,
    offsets: Offsets<I>,
    columns: Array<I>,
    schedules: Schedules,
}

impl<I: SparseIndex> Pattern<I> {
    /// Checks the arrays on their device, waits for the verdict, and keeps them without a copy.
    ///
    /// `shape` counts values, not blocks. To wrap foreign memory, adopt it with [`Array::from_raw`].
    pub fn new(
        shape: [usize; 2],
        block: BlockShape,
        base: Base,
        row_offsets: Array<I>,
        columns: Array<I>,
        stream: &Stream,
    ) -> Result<Self> {
        check::arrays(shape, block, base, [row_offsets.view(), columns.view()], stream)?;
        let (offsets, columns) = (check::offsets(row_offsets, base, columns.len(), stream)?, columns.detached(stream)?);
        let pattern = Self(Arc::new(Parts { shape, block, base, offsets, columns, schedules: Schedules::default() }));
        check::columns(&pattern, stream)?;
        Ok(pattern)
    }

    /// Copies host arrays to the stream's device and checks them.
    pub fn from_slices(
        shape: [usize; 2],
        block: BlockShape,
        base: Base,
        row_offsets: &[I],
        columns: &[I],
        stream: &Stream,
    ) -> Result<Self> {
        let (row_offsets, columns) = (Array::from_slice(row_offsets, stream)?, Array::from_slice(columns, stream)?);
        Self::new(shape, block, base, row_offsets, columns, stream)
    }

    /// As [`Pattern::new`], but checks only sizes, and so launches nothing and does not wait.
    ///
    /// # Safety
    ///
    /// [`Pattern::new`] would accept the arrays. A launch that is skipped after a fault writes nothing, so wait for
    /// the kernels that fill them.
    pub unsafe fn new_unchecked(
        shape: [usize; 2],
        block: BlockShape,
        base: Base,
        row_offsets: Array<I>,
        columns: Array<I>,
        stream: &Stream,
    ) -> Result<Self> {
        check::arrays(shape, block, base, [row_offsets.view(), columns.view()], stream)?;
        let (row_offsets, columns) = (row_offsets.detached(stream)?, columns.detached(stream)?);
        // SAFETY: the caller's promise, and they are contiguous and in no recording.
        let offsets = unsafe { Offsets::new_unchecked(row_offsets, base.offset(), columns.len()) };
        Ok(Self(Arc::new(Parts { shape, block, base, offsets, columns, schedules: Schedules::default() })))
    }

    /// The matrix's true rows and columns, without padding.
    pub fn shape(&self) -> [usize; 2] {
        self.0.shape
    }

    /// The shape of every block.
    pub fn block(&self) -> BlockShape {
        self.0.block
    }

    /// Where the row offsets and block columns count from.
    pub fn base(&self) -> Base {
        self.0.base
    }

    /// The number of rows of blocks.
    pub fn block_rows(&self) -> usize {
        self.0.offsets.rows()
    }

    /// The number of columns of blocks.
    pub fn block_columns(&self) -> usize {
        self.block().grid(self.shape())[1]
    }

    /// The number of stored blocks.
    pub fn block_count(&self) -> usize {
        self.0.columns.len()
    }

    /// The number of values in the stored blocks, padding included.
    pub fn value_count(&self) -> usize {
        self.block_count() * self.block().area()
    }

    /// Where each block row starts in [`columns`](Self::columns), and where the last ends. They include the base.
    pub fn row_offsets(&self) -> ArrayView<'_, I> {
        self.0.offsets.view()
    }

    /// The row offsets as a checked type. `offsets().cut(values).blocks(area)` gives each call of a kernel the values
    /// of one block row to write.
    pub fn offsets(&self) -> &Offsets<I> {
        &self.0.offsets
    }

    /// The block column of each stored block. They include the base.
    pub fn columns(&self) -> ArrayView<'_, I> {
        self.0.columns.view()
    }

    /// Where the arrays are.
    pub fn device(&self) -> &Device {
        self.0.offsets.device()
    }

    /// Whether the two are clones of one pattern. Equal patterns that were built apart are not.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// How its products have been shared out.
    pub(crate) fn schedules(&self) -> &Schedules {
        &self.0.schedules
    }

    /// The pattern on the stream's device: a clone if it is there already, otherwise a copy.
    pub fn to_device(&self, stream: &Stream) -> Result<Self> {
        if self.device() == stream.device() {
            return Ok(self.clone());
        }
        let (row_offsets, columns) = (self.row_offsets().to_array(stream)?, self.columns().to_array(stream)?);
        Self::new(self.shape(), self.block(), self.base(), row_offsets, columns, stream)
    }
}

impl<I: SparseIndex> fmt::Debug for Pattern<I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, columns], count, block) = (self.shape(), self.block_count(), self.block());
        write!(formatter, "Pattern({rows} x {columns}, {count} blocks of {block}, on {})", self.device())
    }
}

/// Refuses an array of a matrix that has gaps or is on another device.
pub(crate) fn check_packed<T: Element>(array: ArrayView<T>, name: &str, device: &Device) -> Result<()> {
    if array.device() != device {
        refuse!("the {name} are on {}, but must be on {device}", array.device());
    }
    if !array.is_contiguous() {
        refuse!("the {name} have a stride of {}, but must be contiguous", array.strides()[0]);
    }
    Ok(())
}
