//! An operation's output, and its inputs, which may be that output or overlap it.

use std::ops::Range;

use warploom::prelude::*;
use warploom_blas::vector::Input;

use crate::arguments::size;
use crate::handle::Handle;
use crate::memory::{Lent, addresses};
use crate::status::Result;

pub struct Target<'a> {
    address: *mut f64,
    length: usize,
    handle: &'a Handle,
}

/// An input, or `None` for the output itself.
pub struct Operand<'a>(Option<Lent<'a, f64>>);

impl Operand<'_> {
    pub fn get(&self) -> Input<'_, f64> {
        self.0.as_ref().map_or(Input::Output, |lent| lent.view().into())
    }
}

impl<'a> Target<'a> {
    pub fn new(handle: &'a Handle, n: i64, address: *mut f64) -> Result<Self> {
        Ok(Self { address, length: size("n", n)?, handle })
    }

    pub fn addresses(&self) -> Range<usize> {
        addresses(self.address, self.length)
    }

    pub unsafe fn view(&self) -> Result<ArrayViewMut<'a, f64>> {
        // SAFETY: the crate's contract.
        unsafe { self.handle.write("z", self.address, self.length) }
    }

    pub unsafe fn input(&self, name: &str, address: *const f64) -> Result<Operand<'a>> {
        // SAFETY: the crate's contract.
        unsafe { self.input_among(name, address, &[self.addresses()]) }
    }

    /// An input of an operation that writes all of `written`.
    pub unsafe fn input_among(&self, name: &str, address: *const f64, written: &[Range<usize>]) -> Result<Operand<'a>> {
        // SAFETY: the crate's contract.
        let adopted = || unsafe { self.handle.read_apart(name, address, self.length, written) };
        Ok(Operand((address != self.address.cast_const()).then(adopted).transpose()?))
    }
}

pub unsafe fn read<'a>(handle: &'a Handle, name: &str, address: *const f64, n: i64) -> Result<ArrayView<'a, f64>> {
    // SAFETY: the crate's contract.
    unsafe { handle.read(name, address, size("n", n)?) }
}
