//! `ViewMut` and `&mut [T]`: the trailing axes of an array, which belong to one call.

use std::marker::PhantomData;
use std::ops::IndexMut;

use super::cells::view_methods;
use super::element::{following, offset_at};
use super::staged::{STAGED_FIELDS, Stageable};
use super::{
    Arguments, Bind, Binding, Cells, Locate, Located, Ownership, Parameter, Point, Role, array_arguments, hint,
};
use crate::array::span;
use crate::lang::Element;
use crate::{ArrayViewMut, MAX_RANK, device};

/// The part of an array that belongs to one call, to be indexed and written like a small array of its own.
///
/// The caller passes a mutable array with `N` more axes than the launch has. The leading ones follow the index.
#[device]
pub struct ViewMut<'a, T, const N: usize = 1> {
    pub(crate) cells: Cells<T, N>,
    pub(crate) borrow: PhantomData<&'a mut T>,
}

/// One call's own run of elements, with any stride: the fields of a cell, or a row of a matrix.
pub type Row<'a, T> = ViewMut<'a, T, 1>;

view_methods!(ViewMut, index);

#[device]
impl<T: Element, const N: usize> IndexMut<[usize; N]> for ViewMut<'_, T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        // SAFETY: the address is an element's, and this view is the only way to it.
        unsafe { &mut *self.cells.address(index) }
    }
}

#[device]
impl<T: Element> IndexMut<usize> for ViewMut<'_, T, 1> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: the address is an element's, and this view is the only way to it.
        unsafe { &mut *self.cells.address([index]) }
    }
}

/// It starts as a `Follow` does.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Rows<T, const M: usize> {
    pub pointer: *mut T,
    pub strides: [isize; MAX_RANK],
    pub row: Cells<T, M>,
}

// SAFETY: the indices of a mutable view never meet, so neither do the rows of different points.
#[device]
unsafe impl<T: Element, const M: usize> Locate for Rows<T, M> {
    type Value = ViewMut<'static, T, M>;

    #[inline(always)]
    unsafe fn locate(self, point: Point, hint: u8) -> ViewMut<'static, T, M> {
        let mut cells = self.row.specialised(hint);
        // SAFETY: the point is within the leading axes.
        cells.pointer = unsafe { self.pointer.offset(offset_at(self.strides, point)) };
        ViewMut { cells, borrow: PhantomData }
    }
}

#[inline(always)]
fn bind_rows<'a, T: Element, const N: usize, const M: usize>(
    array: &'a ArrayViewMut<T, N>,
    more_hints: u8,
    arguments: &mut Arguments<'a>,
) {
    let (rows, hint, role) = rows_of::<T, N, M>(array, arguments);
    let offset = arguments.push(rows);
    arguments.finish(offset, hint | more_hints, role);
}

/// Declares the array, and gives its leaf's raw struct, hint and role.
#[inline(always)]
pub(super) fn rows_of<'a, T: Element, const N: usize, const M: usize>(
    array: &'a ArrayViewMut<T, N>,
    arguments: &mut Arguments<'a>,
) -> (Rows<T, M>, u8, Role) {
    const { assert!(M >= 1 && M <= N, "the array has fewer axes than each call owns of it") };
    let (shape, strides) = (array.shape(), array.strides());
    let (follow, role) = following(array, N - M, true, Ownership::Row);
    let own = |axis| N - M + axis;
    let row = Cells::<T, M>::new(
        array.pointer(),
        std::array::from_fn(|axis| shape[own(axis)]),
        std::array::from_fn(|axis| strides[own(axis)]),
    );
    arguments.reach(array.usage(true));
    let hint = row.hint() & !hint::NARROW | hint::narrow_if(span(&shape, &strides));
    (Rows { pointer: array.pointer(), strides: follow.strides, row }, hint, role)
}

array_arguments!(mutable [const N: usize, const M: usize,] N, fn(ViewMut<T, M>), , Owning::<_, N, M>);

struct Owning<'a, T, const N: usize, const M: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives a `ViewMut`.
unsafe impl<T: Element, const N: usize, const M: usize> Binding<fn(ViewMut<T, M>)> for Owning<'_, T, N, M> {}

// SAFETY: it writes the `Rows` of the array that it declares.
unsafe impl<T: Element, const N: usize, const M: usize> Bind for Owning<'_, T, N, M> {
    type Parameter = Stageable<T, M>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let fits = Self::Parameter::STAGEABLE == 1 && STAGED_FIELDS.contains(&self.0.shape()[N - 1]);
        bind_rows::<T, N, M>(&self.0, if fits && self.0.device().is_cpu() { hint::STAGED } else { 0 }, arguments);
    }
}

/// Stands for a `&mut [T]` parameter in [`Arg`](crate::Arg), where `&mut [T]` itself could also be a `&mut T`.
pub struct SliceMut<T>(PhantomData<T>);

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct SliceRows<T> {
    rows: Rows<T, 1>,
}

// SAFETY: as for `Rows`.
#[device]
unsafe impl<T: Element> Locate for SliceRows<T> {
    type Value = &'static mut [T];

    #[inline(always)]
    unsafe fn locate(self, point: Point, hint: u8) -> &'static mut [T] {
        // SAFETY: the caller's promise, and the binding made sure that each row is contiguous.
        unsafe {
            let row = self.rows.locate(point, hint);
            std::slice::from_raw_parts_mut(row.cells.pointer, row.cells.shape[0])
        }
    }
}

array_arguments!(mutable [const N: usize,] N, fn(SliceMut<T>), , OwningSlices);

struct OwningSlices<'a, T, const N: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives a `&mut [T]`, which is what the macros write `SliceMut<T>` for.
unsafe impl<T: Element, const N: usize> Binding<fn(SliceMut<T>)> for OwningSlices<'_, T, N> {}

// SAFETY: it writes the `Rows` of the array that it declares, which is all that `SliceRows` is, and refuses gaps.
unsafe impl<T: Element, const N: usize> Bind for OwningSlices<'_, T, N> {
    type Parameter = Located<SliceRows<T>, false>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        if self.0.strides().last() != Some(&1) && self.0.shape().last() > Some(&1) {
            arguments.refuse("is a slice, so the stride of its last axis must be 1; a `Row` takes any stride");
        }
        bind_rows::<T, N, 1>(&self.0, 0, arguments);
    }
}
