//! Coefficients and results, which are where the pointer mode says.

use std::ops::Range;

use warploom::prelude::*;

use crate::arguments::checked;
use crate::handle::Handle;
use crate::memory::{Lent, adopt};
use crate::status::Result;

pub enum Coefficient<'a, T> {
    Host(T),
    Device(Lent<'a, T>),
}

impl<'a, T: Element> Coefficient<'a, T> {
    /// The value from before the call, even if it is within memory that the call writes.
    pub unsafe fn new(handle: &'a Handle, name: &str, pointer: *const T, written: &[Range<usize>]) -> Result<Self> {
        // SAFETY: the crate's contract.
        unsafe {
            if handle.has_scalars_on_host() {
                return Ok(Self::Host(checked(name, pointer)?.read()));
            }
            Ok(Self::Device(handle.read_apart(name, pointer, 1, written)?))
        }
    }
}

/// Evaluates `$call` with the named [`Coefficient`]s of one handle as kernel arguments.
macro_rules! with_coefficients {
    ($($name:ident),+ => $call:expr) => {
        match ($(&$name,)+) {
            ($(&$crate::scalar::Coefficient::Host($name),)+) => $call,
            ($($crate::scalar::Coefficient::Device($name),)+) => {
                $(let $name = $name.view().reshaped([])?;)+
                $call
            }
            #[allow(unreachable_patterns)]
            _ => unreachable!("a handle has one pointer mode"),
        }
    };
}
pub(crate) use with_coefficients;

/// Copies results to the caller's `place`.
pub unsafe fn deliver<T: Element>(handle: &Handle, name: &str, place: *mut T, results: ArrayView<T>) -> Result {
    // SAFETY: the crate's contract.
    Ok(unsafe { adopt(name, place, results.len(), &handle.scalar_stream()?) }?.copy_from(results, &handle.stream)?)
}
