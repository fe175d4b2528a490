//! An input that may be the operation's own output.

use warploom::prelude::*;
use warploom::{ArrayBase, Storage};

/// A vector that an operation reads. Arrays, views and host slices convert into it.
#[derive(Clone, Copy)]
pub enum Input<'a, T> {
    /// A vector that the operation does not write.
    Vector(ArrayView<'a, T>),
    /// The output, as it was before the operation.
    Output,
}

impl<'a, T> Input<'a, T> {
    pub(super) fn vector(self) -> Option<ArrayView<'a, T>> {
        match self {
            Self::Vector(view) => Some(view),
            Self::Output => None,
        }
    }
}

impl<'a, T: Element> From<ArrayView<'a, T>> for Input<'a, T> {
    fn from(view: ArrayView<'a, T>) -> Self {
        Self::Vector(view)
    }
}

impl<'a, T: Element, S: Storage> From<&'a ArrayBase<T, 1, S>> for Input<'a, T> {
    fn from(array: &'a ArrayBase<T, 1, S>) -> Self {
        Self::Vector(array.view())
    }
}

impl<'a, T: Element> From<&'a [T]> for Input<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        Self::Vector(slice.into())
    }
}
