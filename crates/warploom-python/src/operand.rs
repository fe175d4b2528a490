//! Lends a foreign array to kernels as a vector: in place if it can be, and otherwise through a packed copy.
//!
//! Every function here is given the stream of the [`Call`](crate::call::Call) that took the tensor, and the type that
//! the tensor's kind stands for. Python cannot stop another thread from changing an array during a call; as with NumPy,
//! avoiding that is left to the program.

use warploom::prelude::*;
use warploom::{Error, MAX_RANK, Result};

use crate::dlpack::Tensor;
use crate::layout::Axis;

/// The memory from the lowest element to the highest, and the arguments that make `strided` give the elements.
type Span<T> = (Array<T>, usize, [usize; MAX_RANK], [isize; MAX_RANK]);

impl Tensor {
    fn blame(&self, error: Error) -> Error {
        match error {
            Error::Invalid(cause) => Error::invalid(format!("`{}`: {cause}", self.name)),
            other => other,
        }
    }

    fn adopt<T: Number>(&self, address: usize, axis: Axis, stream: &Stream) -> Result<Array<T>> {
        assert_eq!(size_of::<T>(), self.layout.element_size);
        let pointer = std::ptr::with_exposed_provenance_mut(address);
        // SAFETY: the axis lies within the tensor, whose memory is ordered before the stream and outlives the call.
        // All bits are a valid number. An array that overlaps a written one is copied before that is adopted.
        unsafe { Array::from_raw(pointer, [axis.extent], [axis.stride], stream) }.map_err(|error| self.blame(error))
    }

    fn in_place<T: Number>(&self, stream: &Stream) -> Option<Result<Array<T>>> {
        let axis = self.layout.as_vector().filter(|axis| axis.stride != 0)?;
        Some(self.adopt(self.layout.address, axis, stream))
    }

    fn span<T: Number>(&self, stream: &Stream) -> Result<Span<T>> {
        if self.layout.runs().count() > MAX_RANK {
            return Err(Error::invalid(format!("`{}` has more than {MAX_RANK} unevenly spaced axes", self.name)));
        }
        let (mut shape, mut strides, bytes) = ([1; MAX_RANK], [0; MAX_RANK], self.layout.bytes());
        for (axis, run) in (0..MAX_RANK).rev().zip(self.layout.runs()) {
            (shape[axis], strides[axis]) = (run.extent, run.stride);
        }
        let span = self.adopt(bytes.start, Axis { extent: bytes.len() / size_of::<T>(), stride: 1 }, stream)?;
        Ok((span, (self.layout.address - bytes.start) / size_of::<T>(), shape, strides))
    }

    /// A packed copy of the elements, in row-major order.
    pub fn copied<T: Number>(&self, stream: &Stream) -> Result<Array<T>> {
        if let Some(vector) = self.in_place(stream) {
            return vector?.to_array(stream);
        }
        let (span, offset, shape, strides) = self.span::<T>(stream)?;
        let mut copy = Array::zeros(self.layout.len(), stream)?;
        copy.view_mut().reshaped(shape)?.copy_from(span.view().strided(offset, shape, strides)?, stream)?;
        Ok(copy)
    }

    /// The elements, to be read while those of `written` change.
    pub fn input<T: Number>(&self, written: Option<&Self>, stream: &Stream) -> Result<Array<T>> {
        let is_apart = written.is_none_or(|written| !written.layout.may_overlap(&self.layout));
        is_apart.then(|| self.in_place(stream)).flatten().unwrap_or_else(|| self.copied(stream))
    }

    /// The elements, to be read and written while those of `others` are in use.
    pub fn output<'a, T: Number>(&'a self, others: &[&Self], stream: &Stream) -> Result<Output<'a, T>> {
        let is_apart = others.iter().all(|other| !other.layout.may_overlap(&self.layout));
        if let Some(vector) = self.in_place(stream).filter(|_| is_apart || self.layout.len() == 0) {
            return Ok(Output { vector: vector?, home: None });
        }
        // An array that cannot be written is refused before anything changes.
        let (span, offset, shape, strides) = self.span::<T>(stream)?;
        span.strided(offset, shape, strides).map_err(|error| self.blame(error))?;
        Ok(Output { vector: self.copied(stream)?, home: Some(self) })
    }
}

/// A vector whose new values are the tensor's once it is stored.
#[must_use]
pub struct Output<'a, T: Number> {
    pub vector: Array<T>,
    /// The tensor, if the vector is a copy.
    home: Option<&'a Tensor>,
}

impl<T: Number> Output<'_, T> {
    pub fn store(self, stream: &Stream) -> Result<()> {
        let Some(home) = self.home else { return Ok(()) };
        if let Some(vector) = home.in_place(stream) {
            return vector?.copy_from(&self.vector, stream);
        }
        let (span, offset, shape, strides) = home.span::<T>(stream)?;
        span.strided(offset, shape, strides)?.copy_from(self.vector.view().reshaped(shape)?, stream)
    }
}
