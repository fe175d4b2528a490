//! Memory on which kernels are run only to have them compiled.

use warploom::prelude::*;

use crate::status::Result;

/// What a GPU's allocations start on. A kernel may be compiled for its arrays' alignment.
const ALIGNMENT: usize = 256;

/// Allocations on one stream's device, which last as long as this.
pub struct Spare {
    stream: Stream,
    arrays: Vec<Array<u8>>,
}

impl Spare {
    pub fn new(stream: Stream) -> Self {
        Self { stream, arrays: Vec::new() }
    }

    pub fn zeros<T>(&mut self, length: usize) -> Result<*mut T> {
        let bytes = length.saturating_mul(size_of::<T>()).saturating_add(ALIGNMENT);
        let mut array = Array::<u8>::zeros(bytes, &self.stream)?;
        let start = array.as_raw_mut(&self.stream)?;
        self.arrays.push(array);
        Ok(start.map_addr(|start| start.next_multiple_of(ALIGNMENT)).cast())
    }

    /// The addresses of `count` vectors of `length` elements that follow each other.
    pub fn table<T>(&mut self, first: *mut T, length: usize, count: usize) -> Result<*mut *mut T> {
        let place = self.zeros::<u64>(count)?;
        let addresses: Vec<_> = (0..count).map(|vector| first.wrapping_add(vector * length) as u64).collect();
        // SAFETY: it was just allocated, with this length.
        unsafe { Array::from_raw(place, [count], [1], &self.stream) }?.copy_from_slice(&addresses, &self.stream)?;
        Ok(place.cast())
    }
}
