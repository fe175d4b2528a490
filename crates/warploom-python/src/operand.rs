//! Lends a foreign array to kernels: as it lies, or as a vector, which takes a packed copy unless it is evenly spaced.
//!
//! Every function here is given the stream of the [`Call`](crate::call::Call) that took the tensor, and the type that
//! the tensor's kind stands for. Python cannot stop another thread from changing an array during a call; as with NumPy,
//! avoiding that is left to the program.

use warploom::prelude::*;
use warploom::{Error, Foreign, MAX_RANK, Result};

use crate::dlpack::Tensor;
use crate::layout::Axis;

/// An array of any rank, whose leading axes may have one index.
pub type Whole<'a, T> = ArrayView<'a, T, MAX_RANK>;
pub type WholeMut<'a, T> = ArrayViewMut<'a, T, MAX_RANK>;

impl Tensor {
    fn blame(&self, error: Error) -> Error {
        match error {
            Error::Invalid(cause) => Error::invalid(format!("`{}`: {cause}", self.name)),
            other => other,
        }
    }

    fn pointer<T>(&self) -> *mut T {
        assert_eq!(size_of::<T>(), self.layout.element_size);
        std::ptr::with_exposed_provenance_mut(self.layout.address)
    }

    fn shape_and_strides(&self) -> Result<([usize; MAX_RANK], [isize; MAX_RANK])> {
        let (mut shape, mut strides) = ([1; MAX_RANK], [0; MAX_RANK]);
        let Some(unused) = MAX_RANK.checked_sub(self.layout.axes.len()) else {
            return Err(Error::invalid(format!("`{}` has more than {MAX_RANK} unevenly spaced axes", self.name)));
        };
        for (number, axis) in (unused..).zip(&self.layout.axes) {
            (shape[number], strides[number]) = (axis.extent, axis.stride);
        }
        Ok((shape, strides))
    }

    /// The elements where they lie. No kernel may be given this with a written array that may overlap it.
    pub fn whole<'a, T: Number>(&self, memory: &'a Foreign) -> Result<Whole<'a, T>> {
        let (shape, strides) = self.shape_and_strides()?;
        // SAFETY: the tensor's memory is ordered before the stream and outlives the call. All bits are a valid number.
        unsafe { memory.view(self.pointer::<T>(), shape, strides) }.map_err(|error| self.blame(error))
    }

    /// The same, to be written. No kernel may be given this with another array that may overlap it.
    pub fn whole_mut<'a, T: Number>(&self, memory: &'a Foreign) -> Result<WholeMut<'a, T>> {
        let (shape, strides) = self.shape_and_strides()?;
        // SAFETY: as for `whole`.
        unsafe { memory.view_mut(self.pointer::<T>(), shape, strides) }.map_err(|error| self.blame(error))
    }

    fn in_place<T: Number>(&self, stream: &Stream) -> Option<Result<Array<T>>> {
        let Axis { extent, stride } = self.layout.as_vector().filter(|axis| axis.stride != 0)?;
        // SAFETY: as for `whole`. An array that overlaps a written one is copied before that is adopted.
        Some(unsafe { Array::from_raw(self.pointer(), [extent], [stride], stream) }.map_err(|error| self.blame(error)))
    }

    /// A packed copy of the elements, in row-major order.
    pub fn copied<T: Number>(&self, stream: &Stream) -> Result<Array<T>> {
        let memory = Foreign::new(stream);
        let elements = self.whole::<T>(&memory)?;
        // SAFETY: the copy writes every element, or the array is dropped.
        let mut copy = unsafe { Array::uninitialized(elements.len(), stream) }?;
        copy.view_mut().reshaped(elements.shape())?.copy_from(elements, stream)?;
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
        self.whole_mut::<T>(&Foreign::new(stream))?;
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
        let memory = Foreign::new(stream);
        let mut elements = home.whole_mut::<T>(&memory)?;
        elements.copy_from(self.vector.view().reshaped(elements.shape())?, stream)
    }
}
