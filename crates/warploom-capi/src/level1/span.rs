//! Where the elements of a vector argument are, and whether any of them share a place.

use std::ops::Range;

use warploom::prelude::*;

use super::{Extent, Vectors};
use crate::arguments::checked;
use crate::handle::Handle;
use crate::memory::overlap;
use crate::status::{Result, fail};

/// Vectors that are not empty. Element `i` is `offset + i * increment` elements past its vector's address.
#[derive(Clone, Copy)]
pub struct Span<T> {
    pub name: &'static str,
    pub address: *mut T,
    pub is_table: bool,
    pub offset: isize,
    pub length: usize,
    pub increment: isize,
    pub count: Option<usize>,
    pub stride: isize,
}

impl<T: Element> Span<T> {
    #[inline]
    pub fn new(vectors: Vectors<T>, extent: Extent) -> Result<Self> {
        let Vectors { name, address, is_table, increment, stride } = vectors;
        if is_table {
            checked(name, address.cast::<*mut T>())?;
        } else {
            checked(name, address)?;
        }
        let (length, count) = (extent.length, extent.count.unwrap_or(1));
        let reach = |items: i64, step: i64| items as u128 * u128::from(step.unsigned_abs().max(1));
        if reach(length, increment) + reach(count, stride) > (isize::MAX as usize / size_of::<T>()) as u128 {
            fail!(InvalidSize, "`{name}` reaches past all memory, with {length} elements at increment {increment}");
        }
        // With a negative increment, BLAS starts at the far end.
        let offset = ((length - 1) * (-increment).max(0)) as isize;
        let (length, count) = (length as usize, extent.count.map(|count| count as usize));
        Ok(Self {
            name,
            address,
            is_table,
            offset,
            length,
            increment: increment as isize,
            count,
            stride: stride as isize,
        })
    }

    /// The first element, unless it is a table.
    pub fn first(self) -> *mut T {
        self.address.wrapping_offset(self.offset)
    }

    pub fn element(self, index: usize) -> Self {
        Self { offset: self.offset + index as isize * self.increment, length: 1, ..self }
    }

    pub fn vector(self, index: usize) -> Self {
        Self { address: self.address.wrapping_offset(index as isize * self.stride), count: None, ..self }
    }

    /// From its lowest byte to its highest. A table's vectors are taken to lie apart from everything else.
    pub fn addresses(self) -> Range<usize> {
        if self.is_table {
            return 0..0;
        }
        let along = (self.length as isize - 1) * self.increment;
        let across = (self.count.unwrap_or(1) as isize - 1) * self.stride;
        let at = |offset| self.first().wrapping_offset(offset).addr();
        at(along.min(0) + across.min(0))..at(along.max(0) + across.max(0) + 1)
    }

    /// Whether an element may belong to both. Of tables, which the host cannot read, only equal ones count.
    pub fn meets(self, other: Self) -> bool {
        if self.is_table || other.is_table {
            return self.address == other.address;
        }
        // Two rows of a matrix that is stored by columns interleave without meeting.
        let (period, size) = (self.increment.unsigned_abs() * size_of::<T>(), size_of::<T>());
        let in_step = self.count.is_none() && period > 0 && self.increment.abs() == other.increment.abs();
        let interleave =
            in_step && (size..=period - size).contains(&(self.address.addr().abs_diff(other.address.addr()) % period));
        !interleave && overlap(&self.addresses(), &other.addresses())
    }

    pub fn repeats_an_element(self) -> bool {
        self.increment == 0 && self.length > 1
    }

    pub fn repeats_across_vectors(self, handle: &Handle) -> bool {
        // SAFETY: the view is never used; making it is the check that no two indices meet.
        self.count.is_some() && !self.is_table && unsafe { self.rows_mut(handle) }.is_err()
    }
}
