//! An operation's output, and its inputs, which may be that output or overlap it.

use std::ops::Range;

use warploom::prelude::*;
use warploom_blas::vector::Input;

use crate::handle::Handle;
use crate::memory::{addresses, adopt, adopt_apart};
use crate::status::{Result, size};

pub struct Target<'a> {
    address: *mut f64,
    length: usize,
    stream: &'a Stream,
}

/// An input, or `None` for the output itself.
pub struct Operand(Option<Array<f64>>);

impl Operand {
    pub fn get(&self) -> Input<'_, f64> {
        self.0.as_ref().map_or(Input::Output, Input::from)
    }
}

impl<'a> Target<'a> {
    pub fn new(handle: &'a Handle, n: i64, address: *mut f64) -> Result<Self> {
        Ok(Self { address, length: size("n", n)?, stream: &handle.stream })
    }

    pub fn addresses(&self) -> Range<usize> {
        addresses(self.address, self.length)
    }

    pub unsafe fn array(&self) -> Result<Array<f64>> {
        // SAFETY: the crate's contract.
        unsafe { adopt("z", self.address, self.length, self.stream) }
    }

    pub unsafe fn input(&self, name: &str, address: *const f64) -> Result<Operand> {
        // SAFETY: the crate's contract.
        unsafe { self.input_among(name, address, &[self.addresses()]) }
    }

    /// An input of an operation that writes all of `written`.
    pub unsafe fn input_among(&self, name: &str, address: *const f64, written: &[Range<usize>]) -> Result<Operand> {
        // SAFETY: the crate's contract.
        let adopted = || unsafe { adopt_apart(name, address, self.length, written, self.stream) };
        Ok(Operand((address != self.address.cast_const()).then(adopted).transpose()?))
    }
}

pub unsafe fn read(handle: &Handle, name: &str, address: *const f64, n: i64) -> Result<Array<f64>> {
    // SAFETY: the crate's contract.
    unsafe { adopt(name, address, size("n", n)?, &handle.stream) }
}
