//! Where the element of the greatest or the least magnitude is.

use std::marker::PhantomData;

use warploom::prelude::*;
use warploom::{Error, Extreme, MaxAt, MinAt, Result, Zeroable};

use super::batched::reduce_each;
use crate::precision::widen;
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

type Magnitude<T> = <<T as Float>::Compute as Field>::Real;

/// Gives magnitudes to `Search`, which is `MaxAt` or `MinAt`, and keeps the position that it finds.
#[device]
struct Find<Search, P>(PhantomData<(Search, P)>);

#[device]
impl<T: Float, Search, P: Position> Reducer<[T; 1]> for Find<Search, P>
where
    Search: Reducer<Magnitude<T>, Accumulator = Extreme<Magnitude<T>>>,
{
    type Accumulator = Extreme<Magnitude<T>>;
    type Output = P;
    const READS_POSITION: bool = true;

    #[inline(always)]
    fn identity() -> Self::Accumulator {
        Search::identity()
    }

    #[inline(always)]
    fn lift([x]: [T; 1], position: usize) -> Self::Accumulator {
        Search::lift(widen(x).l1_norm(), position)
    }

    #[inline(always)]
    fn join(left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
        Search::join(left, right)
    }

    #[inline(always)]
    fn finish(total: Self::Accumulator) -> P {
        P::new(Integer::from_usize(if total.position == usize::MAX { 0 } else { total.position + P::FIRST }))
    }
}

fn check_fits<P: Position>(operation: &str, length: usize) -> Result<()> {
    if length.saturating_sub(1) + P::FIRST <= P::Integer::HIGHEST.to_usize() {
        return Ok(());
    }
    let integer = std::any::type_name::<P::Integer>();
    Err(Error::invalid(format!("{operation}: `{integer}` cannot index {length} elements; use 64-bit indices")))
}

macro_rules! search {
    ($(#[$documentation:meta])* $name:ident, $into:ident, $batched:ident = $search:ty) => {
        super::elements_kernel!($name([x]; 1));

        $(#[$documentation])*
        pub fn $name<'a, T: Float>(x: impl Into<ArrayView<'a, T>>, stream: &Stream) -> Result<Option<usize>> {
            let found = $name::$name(x.into()).reduce(Find::<$search, OneBased<usize>>(PhantomData), stream)?.get()?;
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
            $name::$name(x).reduce_into(Find::<$search, P>(PhantomData), result, stream)
        }

        #[doc = concat!("[`", stringify!($name), "`] for each vector of a batch. It does not wait, and can be recorded.")]
        pub fn $batched<'a, T: Float, P: Position>(
            xs: impl Batch<T>,
            results: impl Into<ArrayViewMut<'a, P>>,
            stream: &Stream,
        ) -> Result<()> {
            check_fits::<P>(stringify!($batched), xs.count_and_length()[1])?;
            reduce_each::<T, Find<$search, P>, 1>(stringify!($batched), (xs, xs), results.into(), stream)
        }
    };
}

search! {
    /// The index of the first NaN, or else of the first element with the greatest `abs(re) + abs(im)`.
    iamax, iamax_into, iamax_batched = MaxAt
}

search! {
    /// The index of the first NaN, or else of the first element with the least `abs(re) + abs(im)`.
    iamin, iamin_into, iamin_batched = MinAt
}
