//! `Scatter`: an array that any call may write, on the kernel's word that no two collide.

use std::marker::PhantomData;

use super::cells::view_methods;
use super::{Arguments, Bind, Binding, Cells, Locate, Located, Point, array_arguments};
use crate::lang::Element;
use crate::{ArrayViewMut, device};

/// An array that a kernel reads and writes anywhere. Bounds are checked; collisions are the kernel's to rule out.
///
/// The caller passes `&mut array` or an [`ArrayViewMut`].
#[device]
#[derive(Clone, Copy)]
pub struct Scatter<'a, T, const N: usize = 1> {
    pub(crate) cells: Cells<T, N>,
    pub(crate) borrow: PhantomData<&'a T>,
}

view_methods!(Scatter);

#[device]
impl<T: Element, const N: usize> Scatter<'_, T, N> {
    /// The address of an element.
    #[inline(always)]
    #[track_caller]
    pub fn address(&self, index: [usize; N]) -> *mut T {
        self.cells.address(index)
    }

    /// The address of an element, without a bounds check.
    ///
    /// # Safety
    ///
    /// The index is in bounds.
    #[inline(always)]
    pub unsafe fn address_unchecked(&self, index: [usize; N]) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { self.cells.address_unchecked(index) }
    }

    /// Reads an element.
    ///
    /// # Safety
    ///
    /// No other call of the launch writes it, unless the two are synchronised.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(&self, index: [usize; N]) -> T {
        // SAFETY: the caller's promise.
        unsafe { *self.cells.address(index) }
    }

    /// Writes an element.
    ///
    /// # Safety
    ///
    /// No other call of the launch reads or writes it, unless the two are synchronised.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(&self, index: [usize; N], value: T) {
        // SAFETY: the caller's promise.
        unsafe { *self.cells.address(index) = value };
    }
}

// SAFETY: every access through it is unsafe.
#[device]
unsafe impl<T: Element, const N: usize> Locate for Scatter<'static, T, N> {
    type Value = Self;
    const CHECKS: bool = true;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, hint: u8) -> Self {
        Scatter { cells: self.cells.specialised(hint), borrow: PhantomData }
    }
}

array_arguments!(mutable [const N: usize,] N, fn(Scatter<T, N>), fn(Scatter<T, 1>), Scattered);

struct Scattered<'a, T, const N: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives a `Scatter`.
unsafe impl<T: Element, const N: usize> Binding<fn(Scatter<T, N>)> for Scattered<'_, T, N> {}

// SAFETY: it writes a `Scatter` of the array that it declares.
unsafe impl<T: Element, const N: usize> Bind for Scattered<'_, T, N> {
    type Parameter = Located<Scatter<'static, T, N>, true>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        Cells::bind_whole(&self.0, true, |cells| Scatter { cells, borrow: PhantomData }, arguments);
    }
}
