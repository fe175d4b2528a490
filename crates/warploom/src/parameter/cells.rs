//! The bounds check and the address arithmetic behind every view that a kernel indexes.

use super::{Arguments, Role};
use crate::array::span;
use crate::lang::{Element, out_of_bounds};
use crate::{ArrayBase, Storage, device};

/// What a compiled kernel may take for granted about a view.
pub(crate) mod hint {
    /// Its first axis has a stride of one.
    pub const FIRST_UNIT: u8 = 1;
    /// Its last axis has a stride of one.
    pub const LAST_UNIT: u8 = 2;
    /// Its offsets fit an `i32`.
    pub const NARROW: u8 = 4;
    /// Every index that the kernel gives it has been shown to be in bounds.
    pub const PROVEN: u8 = 8;
    /// A CPU computes its rows in a buffer. From a binding, that it could.
    pub const STAGED: u8 = 16;
    /// Each element of a whole array is aligned to 16 bytes. Only rows are staged, so the two share a bit.
    pub const ALIGNED: u8 = STAGED;
    /// The results of a graph's nodes travel by mail.
    pub const MAILED: u8 = 32;
    /// Each block of a GPU adds to copies of its own.
    pub const COPIED: u8 = 128;
    /// Each block of a GPU adds through a cache of its own.
    pub const CACHED: u8 = 64;
    /// For an operand that has no strides, and so suits any loop.
    pub const ANY: u8 = FIRST_UNIT | LAST_UNIT | NARROW;

    #[inline(always)]
    pub fn narrow_if(span: usize) -> u8 {
        if span <= i32::MAX as usize { NARROW } else { 0 }
    }
}

/// Tells a GPU's compiler that a pointer is a multiple of 16.
#[device(intrinsic)]
#[inline(always)]
fn well_aligned<T>(pointer: *mut T) -> *mut T {
    pointer
}

/// Strided elements as device code sees them.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Cells<T, const N: usize> {
    pub pointer: *mut T,
    pub shape: [usize; N],
    pub strides: [isize; N],
    /// A literal, once `specialised`, as is `narrow`.
    pub checked: bool,
    pub narrow: bool,
}

impl<T: Element, const N: usize> Cells<T, N> {
    #[inline(always)]
    pub fn new(pointer: *mut T, shape: [usize; N], strides: [isize; N]) -> Self {
        Self { pointer, shape, strides, checked: true, narrow: false }
    }

    /// The bits of [`hint`] that hold.
    #[inline(always)]
    pub fn hint(&self) -> u8 {
        let unit =
            |axis: usize, bit| if axis >= N || self.strides[axis] == 1 || self.shape[axis] <= 1 { bit } else { 0 };
        let units = unit(0, hint::FIRST_UNIT) | unit(N.wrapping_sub(1), hint::LAST_UNIT);
        units | hint::narrow_if(span(&self.shape, &self.strides))
    }

    /// Binds a whole array as one leaf, a raw struct that wraps its cells.
    #[inline(always)]
    pub fn bind_whole<'a, Raw: Copy, S: Storage>(
        array: &'a ArrayBase<T, N, S>,
        writes: bool,
        wrap: impl FnOnce(Self) -> Raw,
        arguments: &mut Arguments<'a>,
    ) {
        let cells = Self::new(array.pointer(), array.shape(), array.strides());
        arguments.reach(array.usage(writes));
        let offset = arguments.push(wrap(cells));
        let aligned = (size_of::<T>() | cells.pointer.addr()).is_multiple_of(16);
        arguments.finish(offset, cells.hint() | if aligned { hint::ALIGNED } else { 0 }, Role::Whole(N));
    }
}

#[device]
impl<T: Element, const N: usize> Cells<T, N> {
    /// Replaces what a literal `hint` says by literals.
    #[inline(always)]
    pub fn specialised(self, hint: u8) -> Self {
        let mut strides = self.strides;
        #[unroll]
        for axis in 0..N {
            if (axis == 0 && hint & hint::FIRST_UNIT != 0) || (axis + 1 == N && hint & hint::LAST_UNIT != 0) {
                strides[axis] = 1;
            }
        }
        let (checked, narrow) = (hint & hint::PROVEN == 0, hint & hint::NARROW != 0);
        let aligned = const { size_of::<T>().is_multiple_of(16) } && hint & hint::ALIGNED != 0;
        let pointer = if aligned { well_aligned(self.pointer) } else { self.pointer };
        Self { pointer, shape: self.shape, strides, checked, narrow }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        let mut count = 1;
        #[unroll]
        for axis in 0..N {
            count *= self.shape[axis];
        }
        count
    }

    /// The address of an element; a fault if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn address(&self, index: [usize; N]) -> *mut T {
        let mut inside = true;
        #[unroll]
        for axis in 0..N {
            inside &= index[axis] < self.shape[axis];
        }
        if self.checked && !inside {
            out_of_bounds(index, self.shape);
        }
        // SAFETY: the index is in bounds.
        unsafe { self.address_unchecked(index) }
    }

    /// # Safety
    ///
    /// The index is in bounds.
    #[inline(always)]
    pub unsafe fn address_unchecked(&self, index: [usize; N]) -> *mut T {
        let mut offset: isize = 0;
        #[unroll]
        for axis in 0..N {
            offset += index[axis] as isize * self.strides[axis];
        }
        // SAFETY: an index in bounds leads to an element. Keeping only the low half lets a GPU multiply in 32 bits.
        unsafe { self.pointer.offset(if self.narrow { offset as i32 as isize } else { offset }) }
    }
}

/// Gives a view that wraps `cells` its shape, and with `index` also `view[[i, j]]` and, for rank 1, `view[i]`.
macro_rules! view_methods {
    ($view:ident) => {
        #[$crate::device]
        impl<T: Element, const N: usize> $view<'_, T, N> {
            /// The extent of each axis.
            #[inline(always)]
            pub fn shape(&self) -> [usize; N] {
                self.cells.shape
            }

            /// The distance, in elements, between neighbours along each axis.
            #[inline(always)]
            pub fn strides(&self) -> [isize; N] {
                // A kernel may be given a copy with other strides than were surveyed, so they are hidden from proofs.
                std::array::from_fn(|axis| f64::from_bits(self.cells.strides[axis] as u64).to_bits() as isize)
            }

            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.cells.len()
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.cells.len() == 0
            }
        }
    };
    ($view:ident, index) => {
        view_methods!($view);

        #[$crate::device]
        impl<T: Element, const N: usize> $view<'_, T, N> {
            /// An element, without a bounds check.
            ///
            /// # Safety
            ///
            /// The index is in bounds.
            #[inline(always)]
            pub unsafe fn get_unchecked(&self, index: [usize; N]) -> &T {
                // SAFETY: the caller's promise, and nothing else writes the view while it is borrowed.
                unsafe { &*self.cells.address_unchecked(index) }
            }
        }

        #[$crate::device]
        impl<T: Element, const N: usize> std::ops::Index<[usize; N]> for $view<'_, T, N> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                // SAFETY: the address is an element's, and nothing else writes the view while it is borrowed.
                unsafe { &*self.cells.address(index) }
            }
        }

        #[$crate::device]
        impl<T: Element> std::ops::Index<usize> for $view<'_, T, 1> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: usize) -> &T {
                // SAFETY: the address is an element's, and nothing else writes the view while it is borrowed.
                unsafe { &*self.cells.address([index]) }
            }
        }
    };
}
pub(super) use view_methods;
