//! Indices that are a plain number for rank 1 and an array otherwise, and their row-major numbering.

use crate::device;
use crate::lang::{Element, on_gpu};

/// An index into `N` axes: `[i, j]`, or for rank 1 also a plain `i`.
#[device]
pub trait Position<const N: usize>: Copy {
    /// One number an axis.
    fn coordinates(self) -> [usize; N];
}

#[device]
impl Position<1> for usize {
    #[inline(always)]
    fn coordinates(self) -> [usize; 1] {
        [self]
    }
}

#[device]
impl<const N: usize> Position<N> for [usize; N] {
    #[inline(always)]
    fn coordinates(self) -> [usize; N] {
        self
    }
}

/// The coordinates of an element of a [`Tile`](crate::Tile), which has 1 to 6 axes.
#[device]
pub trait Coordinates: Copy {
    /// What a phase's closure is given: `usize` for rank 1, and otherwise the array.
    type Index: Element;

    /// Converts to that.
    fn to_index(self) -> Self::Index;
}

#[device]
impl Coordinates for [usize; 1] {
    type Index = usize;

    #[inline(always)]
    fn to_index(self) -> usize {
        self[0]
    }
}

macro_rules! coordinates {
    ($($rank:literal)*) => {$(
        #[device]
        impl Coordinates for [usize; $rank] {
            type Index = Self;

            #[inline(always)]
            fn to_index(self) -> Self {
                self
            }
        }
    )*};
}

coordinates!(2 3 4 5 6);

/// The index with a row-major number. On a GPU, a shape of several axes has fewer than 2^32 elements.
#[device]
#[inline(always)]
pub(crate) fn unravel<const N: usize>(number: usize, shape: [usize; N]) -> [usize; N] {
    let (mut index, mut rest) = ([0; N], number);
    #[unroll]
    for step in 1..N {
        let extent = shape[N - step];
        let quotient = if on_gpu() { (rest as u32 / extent as u32) as usize } else { rest / extent };
        index[N - step] = rest - quotient * extent;
        rest = quotient;
    }
    index[0] = rest;
    index
}

/// The strides of a row-major array whose last axis has the stride `unit`.
#[device]
#[inline(always)]
pub(crate) fn packed_strides<const N: usize>(shape: [usize; N], unit: usize) -> [isize; N] {
    let (mut strides, mut stride) = ([0; N], unit);
    #[unroll]
    for step in 0..N {
        strides[N - 1 - step] = stride as isize;
        stride = stride.wrapping_mul(shape[N - 1 - step]);
    }
    strides
}
