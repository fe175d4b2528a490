//! `Atomics`: an array that any call may update, one whole element at a time.

use std::marker::PhantomData;

use super::cells::view_methods;
use super::{Arguments, Bind, Binding, Cells, Locate, Located, Point, Position, array_arguments};
use crate::atomic::{self, Atomic, AtomicInteger};
use crate::lang::{Element, on_gpu};
use crate::team::require_phase;
use crate::{ArrayViewMut, device};

/// An array that a kernel updates anywhere, atomically. The caller passes `&mut array` or an [`ArrayViewMut`].
///
/// Operations are relaxed, and each that changes an element gives its old value. An index is `[i, j]`, or for rank 1 a
/// plain number; one out of bounds is a fault. If only the sums matter, [`Accumulate`](crate::Accumulate) is faster.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn warmest(station: &u32, reading: &f64, records: Atomics<f64>) {
///     records.max(*station as usize, *reading);
/// }
///
/// let stream = Device::best()?.stream()?;
/// let stations = Array::from_slice(&[0, 1, 0], &stream)?;
/// let readings = Array::from_slice(&[-7.5, 3.0, -2.25], &stream)?;
/// let mut records = Array::filled(2, -50.0, &stream)?;
/// warmest(&stations, &readings, &mut records).run(&stream)?;
/// assert_eq!(records.to_vec(&stream)?, [-2.25, 3.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[device]
#[derive(Clone, Copy)]
pub struct Atomics<'a, T, const N: usize = 1> {
    pub(crate) cells: Cells<T, N>,
    /// Whether the elements are a team's own, so that on the CPU no other thread has them.
    pub(crate) in_tile: bool,
    pub(crate) borrow: PhantomData<&'a T>,
}

view_methods!(Atomics);

#[device]
impl<T: Atomic, const N: usize> Atomics<'_, T, N> {
    /// The address of an element, for the functions of [`atomic`].
    #[inline(always)]
    #[track_caller]
    pub fn address<P: Position<N>>(&self, index: P) -> *mut T {
        self.cells.address(index.coordinates())
    }

    /// Adds. Integers wrap. A float sum is rounded to nearest, but NVIDIA's GPUs flush a subnormal `f32` to zero.
    #[inline(always)]
    #[track_caller]
    pub fn add<P: Position<N>>(&self, index: P, value: T) -> T {
        require_phase();
        let address = self.address(index);
        // SAFETY: the address is an element's, and every access to it is atomic or by this thread.
        unsafe {
            if on_gpu() || !self.in_tile {
                return atomic::add(address, value);
            }
            std::mem::replace(&mut *address, (*address).plus(value))
        }
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    pub fn load<P: Position<N>>(&self, index: P) -> T {
        require_phase();
        // SAFETY: the address is an element's, and every access to it is atomic.
        unsafe { atomic::load(self.address(index) as *const T) }
    }
}

/// Defines methods that are the function of [`atomic`] with the same name, at an index.
macro_rules! updates {
    ($bound:ident: $($(#[$documentation:meta])* $name:ident($($value:ident),*) $(-> $result:ty)?;)*) => {
        #[device]
        impl<T: $bound, const N: usize> Atomics<'_, T, N> {$(
            $(#[$documentation])*
            #[inline(always)]
            #[track_caller]
            pub fn $name<P: Position<N>>(&self, index: P, $($value: T),*) $(-> $result)? {
                require_phase();
                // SAFETY: the address is an element's, and every access to it is atomic.
                unsafe { atomic::$name(self.address(index), $($value),*) }
            }
        )*}
    };
}

updates! {
    Atomic:
    /// Keeps the smaller. As with `f64::min`, a NaN loses.
    min(value) -> T;
    /// Keeps the larger. As with `f64::max`, a NaN loses.
    max(value) -> T;
    /// Replaces an element.
    swap(value) -> T;
    /// Replaces an element if it has the bits of `expected`.
    compare_exchange(expected, value) -> T;
    /// Writes an element.
    store(value);
}

updates! {
    AtomicInteger:
    /// Clears the bits that `value` lacks.
    and(value) -> T;
    /// Sets the bits that `value` has.
    or(value) -> T;
    /// Flips the bits that `value` has.
    xor(value) -> T;
}

// SAFETY: every safe access through it is atomic.
#[device]
unsafe impl<T: Element, const N: usize> Locate for Atomics<'static, T, N> {
    type Value = Self;

    #[inline(always)]
    unsafe fn locate(self, _point: Point, hint: u8) -> Self {
        Atomics { cells: self.cells.specialised(hint), in_tile: false, borrow: PhantomData }
    }
}

array_arguments!(mutable [const N: usize,] N, fn(Atomics<T, N>), fn(Atomics<T, 1>), Updated);

struct Updated<'a, T, const N: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives an `Atomics`.
unsafe impl<T: Element, const N: usize> Binding<fn(Atomics<T, N>)> for Updated<'_, T, N> {}

// SAFETY: it writes an `Atomics` of the array that it declares.
unsafe impl<T: Element, const N: usize> Bind for Updated<'_, T, N> {
    type Parameter = Located<Atomics<'static, T, N>, true>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        Cells::bind_whole(&self.0, true, |cells| Atomics { cells, in_tile: false, borrow: PhantomData }, arguments);
    }
}
