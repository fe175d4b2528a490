//! Coefficients and results, which are where the pointer mode says.

use std::ops::Range;

use warploom::prelude::*;

use crate::handle::Handle;
use crate::memory::{adopt, adopt_apart};
use crate::status::{Result, checked};

pub enum Coefficient<T> {
    Host(T),
    Device(Scalar<T>),
}

impl<T: Element> Coefficient<T> {
    /// The value from before the call, even if it is within memory that the call writes.
    pub unsafe fn new(handle: &Handle, name: &str, pointer: *const T, written: &[Range<usize>]) -> Result<Self> {
        // SAFETY: the crate's contract.
        unsafe {
            if handle.has_scalars_on_host() {
                return Ok(Self::Host(checked(name, pointer)?.read()));
            }
            Ok(Self::Device(adopt_apart(name, pointer, 1, written, &handle.stream)?.reshaped([])?))
        }
    }
}

/// Evaluates `$call` with the named [`Coefficient`]s of one handle as kernel arguments.
macro_rules! with_coefficients {
    ($($name:ident),+ => $call:expr) => {
        match ($(&$name,)+) {
            ($(&$crate::scalar::Coefficient::Host($name),)+) => $call,
            ($($crate::scalar::Coefficient::Device($name),)+) => $call,
            #[allow(unreachable_patterns)]
            _ => unreachable!("a handle has one pointer mode"),
        }
    };
}
pub(crate) use with_coefficients;

/// Copies results to the caller's `place`.
pub unsafe fn deliver<T: Element>(handle: &Handle, name: &str, place: *mut T, results: ArrayView<T>) -> Result {
    let owner = if handle.has_scalars_on_host() { Device::cpu().stream()? } else { handle.stream.clone() };
    // SAFETY: the crate's contract.
    Ok(unsafe { adopt(name, place, results.len(), &owner) }?.copy_from(results, &handle.stream)?)
}
