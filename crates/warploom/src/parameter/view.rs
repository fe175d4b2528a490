//! `View` and `&[T]`: an array that every call may read anywhere.

use std::marker::PhantomData;

use super::cells::view_methods;
use super::{Arguments, Bind, Binding, Cells, Locate, Located, Point, array_arguments};
use crate::lang::Element;
use crate::{ArrayView, device};

/// An array as a kernel reads it: `u[[i, j]]`, or `u[i]` for rank 1. An index out of bounds is a fault.
///
/// The caller passes `&array` or an [`ArrayView`], with any strides.
#[device]
#[derive(Clone, Copy)]
pub struct View<'a, T, const N: usize = 1> {
    pub(crate) cells: Cells<T, N>,
    pub(crate) borrow: PhantomData<&'a T>,
}

view_methods!(View, index);

// SAFETY: a view only reads.
#[device]
unsafe impl<T: Element, const N: usize> Locate for View<'static, T, N> {
    type Value = Self;
    const CHECKS: bool = true;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, hint: u8) -> Self {
        View { cells: self.cells.specialised(hint), borrow: PhantomData }
    }
}

array_arguments!(shared [const N: usize,] N, fn(View<T, N>), fn(View<T, 1>), Whole);

struct Whole<'a, T, const N: usize>(ArrayView<'a, T, N>);

// SAFETY: its parameter gives a `View`.
unsafe impl<T: Element, const N: usize> Binding<fn(View<T, N>)> for Whole<'_, T, N> {}

// SAFETY: it writes a `View` of the array that it declares.
unsafe impl<T: Element, const N: usize> Bind for Whole<'_, T, N> {
    type Parameter = Located<View<'static, T, N>, true>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        Cells::bind_whole(&self.0, false, |cells| View { cells, borrow: PhantomData }, arguments);
    }
}

/// Stands for a `&[T]` parameter in [`Arg`](crate::Arg), where `&[T]` itself could also be a `&T`.
pub struct Slice<T>(PhantomData<T>);

#[device]
#[derive(Clone, Copy)]
struct RawSlice<T> {
    cells: Cells<T, 1>,
}

// SAFETY: a shared slice only reads.
#[device]
unsafe impl<T: Element> Locate for RawSlice<T> {
    type Value = &'static [T];

    #[inline(always)]
    unsafe fn locate(self, _point: Point, hint: u8) -> &'static [T] {
        // SAFETY: the binding made sure that the elements are contiguous.
        unsafe { std::slice::from_raw_parts(self.cells.specialised(hint).pointer as *const T, self.cells.shape[0]) }
    }
}

array_arguments!(shared [] 1, fn(Slice<T>), fn(Slice<T>), Contiguous);

struct Contiguous<'a, T>(ArrayView<'a, T>);

// SAFETY: its parameter gives a `&[T]`, which is what the macros write `Slice<T>` for.
unsafe impl<T: Element> Binding<fn(Slice<T>)> for Contiguous<'_, T> {}

// SAFETY: it writes a `RawSlice` of the array that it declares, and refuses gaps.
unsafe impl<T: Element> Bind for Contiguous<'_, T> {
    type Parameter = Located<RawSlice<T>, true>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        if !self.0.is_contiguous() {
            arguments.refuse("is a slice, so its stride must be 1; a `View` takes any stride");
        }
        Cells::bind_whole(&self.0, false, |cells| RawSlice { cells }, arguments);
    }
}
