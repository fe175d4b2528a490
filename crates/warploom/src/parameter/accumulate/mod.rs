//! `Accumulate`: an array that any call may add to, through copies that are private to a block or a CPU thread.

mod block;
mod piece;
mod recent;

use std::marker::PhantomData;
use std::mem::offset_of;

use block::Cache;
pub(crate) use block::{CACHE_SLOTS, Placement};
use piece::Piece;
use recent::{Recent, add_later};

use super::cells::view_methods;
use super::position::{packed_strides, unravel};
use super::{Arg, Arguments, Bind, Binding, Cells, Position};
use crate::atomic::Summand;
use crate::lang::{Element, on_gpu};
use crate::team::require_phase;
use crate::{ArrayViewMut, device};

/// An array that a kernel only adds to. The caller passes `&mut array` or an [`ArrayViewMut`].
///
/// Where it pays, calls add to private copies, which are added to the array before the launch ends; so it stays fast
/// when many calls meet at one element. The order of a sum of floats varies from run to run.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn count(letter: &u8, counts: Accumulate<u32>) {
///     counts.add((*letter - b'a') as usize, 1);
/// }
///
/// let stream = Device::best()?.stream()?;
/// let mut counts = Array::zeros(3, &stream)?;
/// count(&Array::from_slice(b"abacab", &stream)?, &mut counts).run(&stream)?;
/// assert_eq!(counts.to_vec(&stream)?, [3, 2, 1]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[device]
#[derive(Clone, Copy)]
pub struct Accumulate<'a, T, const N: usize = 1> {
    cells: Cells<T, N>,
    /// What a CPU's thread has in place of a copy. Without it, no other thread has these cells.
    recent: Option<Recent<T>>,
    /// What a GPU's block has in place of a copy of a large array.
    cache: Option<Cache<T>>,
    borrow: PhantomData<&'a T>,
}

view_methods!(Accumulate);

#[device]
impl<T: Summand, const N: usize> Accumulate<'_, T, N> {
    /// Adds to an element. Integers wrap. An index out of bounds is a fault.
    #[inline(always)]
    #[track_caller]
    pub fn add<P: Position<N>>(&self, index: P, value: T) {
        require_phase();
        let address = self.cells.address(index.coordinates());
        // SAFETY: the address is an element's, and every access to it is atomic or by this thread.
        unsafe {
            if on_gpu() {
                match self.cache {
                    Some(cache) => cache.add(address, value),
                    None => T::add_to(address, value),
                }
            } else {
                match self.recent {
                    Some(recent) => add_later(recent, address, value),
                    None => *address = (*address).plus(value),
                }
            }
        }
    }
}

/// An array of which the launch's plan may give each block copies.
#[derive(Clone, Copy)]
pub(crate) struct Copyable {
    pub leaf: usize,
    pub length: usize,
    pub element_bytes: usize,
    /// The offset of its [`Placement`] in the arguments.
    pub placement: usize,
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Target<T, const N: usize> {
    cells: Cells<T, N>,
    placement: Placement,
}

#[device]
impl<T: Summand, const N: usize> Target<T, N> {
    /// A view of the row-major copy at `pointer`.
    #[inline(always)]
    fn copy_at(&self, pointer: *mut T, stride: usize) -> Cells<T, N> {
        Cells { pointer, strides: packed_strides(self.cells.shape, stride), ..self.cells }
    }

    /// Adds a copy's element to the array's.
    ///
    /// # Safety
    ///
    /// The number is an element's.
    #[inline(always)]
    unsafe fn merge(&self, number: usize, sum: T) {
        if sum != T::ZERO {
            // SAFETY: the caller's promise, and every access to the array is atomic.
            unsafe { T::add_to(self.cells.address_unchecked(unravel(number, self.cells.shape)), sum) };
        }
    }
}

/// Implements [`Arg`] for one way of passing a mutable array.
macro_rules! summed {
    ($([$($generics:tt)*] $argument:ty, $rank:tt;)*) => {$(
        impl<T: Summand, $($generics)*> Arg<fn(Accumulate<T, $rank>)> for $argument {
            #[inline]
            fn binding(self) -> impl Binding<fn(Accumulate<T, $rank>)> {
                Summed(Into::<ArrayViewMut<T, $rank>>::into(self))
            }
        }
    )*};
}

summed! {
    [const N: usize, S: crate::StorageMut] &mut crate::ArrayBase<T, N, S>, N;
    [const N: usize] ArrayViewMut<'_, T, N>, N;
    [] &mut [T], 1;
    [] &mut Vec<T>, 1;
}

struct Summed<'a, T, const N: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives an `Accumulate`.
unsafe impl<T: Summand, const N: usize> Binding<fn(Accumulate<T, N>)> for Summed<'_, T, N> {}

// SAFETY: it writes the `Target` of the array that it declares.
unsafe impl<T: Summand, const N: usize> Bind for Summed<'_, T, N> {
    type Parameter = Piece<T, N>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        const { assert!(N >= 1, "one sum is a reduction, or an array of one element") };
        let leaf = arguments.operands.len();
        Cells::bind_whole(&self.0, true, |cells| Target { cells, placement: Placement::default() }, arguments);
        if let Some(operand) = arguments.operands.get(leaf) {
            let placement = operand.offset + offset_of!(Target<T, N>, placement);
            let copyable = Copyable { leaf, length: self.0.len(), element_bytes: size_of::<T>(), placement };
            // An array past the few that there is room to list is added to directly.
            let _ = arguments.sharing.copyable.try_push(copyable);
        }
    }
}
