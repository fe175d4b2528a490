//! Where the element of the greatest or the least magnitude is.

use std::marker::PhantomData;

use warploom::prelude::*;
use warploom::{Extreme, MaxAt, Result, Zeroable};

use super::batched::reduce_each;
use crate::{Batch, Float};

/// How an index is written on a device: as any integer that counts from 0, or as a [`OneBased`] one.
///
/// An empty vector gives 0 either way.
#[device]
pub trait Position: Element {
    /// The integer that holds it.
    type Integer: Integer;
    /// What the first element is called.
    const FIRST: usize;

    /// Wraps the integer.
    fn new(number: Self::Integer) -> Self;
}

#[device]
impl<I: Integer> Position for I {
    type Integer = I;
    const FIRST: usize = 0;

    fn new(number: I) -> I {
        number
    }
}

/// An index that counts from 1, as BLAS' do. It has the layout of `I`.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct OneBased<I>(pub I);

// SAFETY: its one field is.
unsafe impl<I: Zeroable> Zeroable for OneBased<I> {}

#[device]
impl<I: Integer> Position for OneBased<I> {
    type Integer = I;
    const FIRST: usize = 1;

    fn new(number: I) -> Self {
        OneBased(number)
    }
}

/// An integer that is greatest for the element that is wanted. The bits of a magnitude rise with it, up to infinity.
#[device]
#[inline(always)]
fn rank<T: Float, const GREATEST: bool>(x: T) -> u64 {
    let magnitude = x.convert::<T::Wide>().l1_norm().abs();
    if const { size_of::<T::Real>() == 8 } {
        rank_of_bits::<u64, GREATEST>(magnitude.to_f64().to_bits(), const { f64::INFINITY.to_bits() })
    } else {
        rank_of_bits::<u32, GREATEST>(magnitude.to_f32().to_bits(), const { f32::INFINITY.to_bits() })
    }
}

/// Every NaN ranks just above the rest.
#[device]
#[inline(always)]
fn rank_of_bits<I: Integer, const GREATEST: bool>(bits: I, infinity: I) -> u64 {
    (if GREATEST { bits } else { infinity.wrapping_sub(bits) }).lesser(infinity + I::ONE).to_u64()
}

/// Keeps the position of the first element of the greatest rank.
#[device]
struct Find<P, const GREATEST: bool>(PhantomData<P>);

#[device]
impl<T: Float, P: Position, const GREATEST: bool> Reducer<[T; 1]> for Find<P, GREATEST> {
    type Accumulator = Extreme<u64>;
    type Output = P;
    const READS_POSITION: bool = true;

    #[inline(always)]
    fn identity() -> Extreme<u64> {
        <MaxAt as Reducer<u64>>::identity()
    }

    #[inline(always)]
    fn lift([x]: [T; 1], position: usize) -> Extreme<u64> {
        Extreme { value: rank::<T, GREATEST>(x), position }
    }

    #[inline(always)]
    fn join(left: Extreme<u64>, right: Extreme<u64>) -> Extreme<u64> {
        <MaxAt as Reducer<u64>>::join(left, right)
    }

    #[inline(always)]
    fn finish(total: Extreme<u64>) -> P {
        P::new(Integer::from_usize(if total.position == usize::MAX { 0 } else { total.position + P::FIRST }))
    }
}

/// The rank of a type narrower than `f64` leaves this many bits of a word for a position.
const POSITION_BITS: u32 = 33;
const LAST_POSITION: u64 = (1 << POSITION_BITS) - 1;

/// [`Find`] in a single word, which holds the rank and then the position counted from the far end.
#[device]
struct FindPacked<P, const GREATEST: bool>(PhantomData<P>);

#[device]
impl<T: Float, P: Position, const GREATEST: bool> Reducer<[T; 1]> for FindPacked<P, GREATEST> {
    type Accumulator = u64;
    type Output = P;
    const READS_POSITION: bool = true;

    #[inline(always)]
    fn identity() -> u64 {
        0
    }

    #[inline(always)]
    fn lift([x]: [T; 1], position: usize) -> u64 {
        (rank::<T, GREATEST>(x) << POSITION_BITS) | (position as u64 ^ LAST_POSITION)
    }

    #[inline(always)]
    fn join(left: u64, right: u64) -> u64 {
        left.max(right)
    }

    #[inline(always)]
    fn finish(total: u64) -> P {
        P::new(Integer::from_usize(if total == 0 { 0 } else { (!total & LAST_POSITION) as usize + P::FIRST }))
    }
}

/// Evaluates `$body` with the quickest reducer for the elements of `$x`.
macro_rules! with_finder {
    ($x:ident, $position:ty, $greatest:literal, |$finder:ident| $body:expr) => {
        if const { size_of::<T::Real>() < 8 } && $x.len() as u64 <= LAST_POSITION {
            let $finder = FindPacked::<$position, $greatest>(PhantomData);
            $body
        } else {
            let $finder = Find::<$position, $greatest>(PhantomData);
            $body
        }
    };
}

fn check_fits<P: Position>(operation: &str, length: usize) -> Result<()> {
    if length.saturating_sub(1) + P::FIRST <= P::Integer::HIGHEST.to_usize() {
        return Ok(());
    }
    let integer = std::any::type_name::<P::Integer>();
    refuse!("{operation}: `{integer}` cannot index {length} elements; use 64-bit indices")
}

macro_rules! search {
    ($(#[$documentation:meta])* $name:ident, $into:ident, $batched:ident; greatest: $greatest:literal) => {
        super::elements_kernel!($name([x]; 1));

        $(#[$documentation])*
        pub fn $name<'a, T: Float>(x: impl Into<ArrayView<'a, T>>, stream: &Stream) -> Result<Option<usize>> {
            let x = x.into();
            let found = with_finder!(x, OneBased<usize>, $greatest, |finder| $name::$name(x).reduce(finder, stream))?.get()?;
            Ok(found.0.checked_sub(1))
        }

        #[doc = concat!("[`", stringify!($name), "`] that leaves its result on the device. It does not wait, and can be recorded.")]
        pub fn $into<'a, T: Float, P: Position>(
            x: impl Into<ArrayView<'a, T>>,
            result: impl Into<ArrayViewMut<'a, P, 0>>,
            stream: &Stream,
        ) -> Result<()> {
            let x = x.into();
            check_fits::<P>(stringify!($name), x.len())?;
            with_finder!(x, P, $greatest, |finder| $name::$name(x).reduce_into(finder, result, stream))
        }

        #[doc = concat!("[`", stringify!($name), "`] for each vector of a batch. It does not wait, and can be recorded.")]
        pub fn $batched<'a, T: Float, P: Position>(
            xs: impl Batch<T>,
            results: impl Into<ArrayViewMut<'a, P>>,
            stream: &Stream,
        ) -> Result<()> {
            check_fits::<P>(stringify!($batched), xs.count_and_length()[1])?;
            reduce_each::<T, Find<P, $greatest>, 1>(stringify!($batched), (xs, xs), results.into(), stream)
        }
    };
}

search! {
    /// The index of the first NaN, or else of the first element with the greatest `abs(re) + abs(im)`.
    iamax, iamax_into, iamax_batched; greatest: true
}

search! {
    /// The index of the first NaN, or else of the first element with the least `abs(re) + abs(im)`.
    iamin, iamin_into, iamin_batched; greatest: false
}
