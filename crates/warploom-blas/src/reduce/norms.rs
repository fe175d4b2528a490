//! The sum of magnitudes, and the Euclidean norm.

use warploom::Result;
use warploom::prelude::*;

use super::reduction;
use crate::Float;
use crate::squares::Squares;

#[device]
#[derive(Default)]
struct Magnitudes;

#[device]
impl<T: Float> Reducer<[T; 1]> for Magnitudes {
    type Accumulator = <T::Wide as Field>::Real;
    type Output = T::Real;
    const ADDS: bool = true;

    #[inline(always)]
    fn identity() -> Self::Accumulator {
        Number::ZERO
    }

    #[inline(always)]
    fn lift([x]: [T; 1], _position: usize) -> Self::Accumulator {
        x.convert::<T::Wide>().l1_norm()
    }

    #[inline(always)]
    fn join(left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
        left + right
    }

    #[inline(always)]
    fn finish(total: Self::Accumulator) -> T::Real {
        total.convert()
    }
}

#[device]
#[derive(Default)]
struct Length;

#[device]
impl<T: Float> Reducer<[T; 1]> for Length {
    type Accumulator = T::Squares;
    type Output = T::Real;

    #[inline(always)]
    fn identity() -> T::Squares {
        Squares::of(0.0)
    }

    #[inline(always)]
    fn lift([x]: [T; 1], _position: usize) -> T::Squares {
        let real = T::Squares::of(x.re().to_f64());
        if T::IS_COMPLEX { real.plus(Squares::of(x.im().to_f64())) } else { real }
    }

    #[inline(always)]
    fn join(left: T::Squares, right: T::Squares) -> T::Squares {
        left.plus(right)
    }

    #[inline(always)]
    fn finish(total: T::Squares) -> T::Real {
        Real::from_f64(total.root())
    }
}

reduction! {
    /// The sum of `abs(re) + abs(im)` over the elements.
    asum, asum_into, asum_batched: fn<T>([x]: [T; 1]) -> T::Real = Magnitudes
}

reduction! {
    /// The Euclidean norm, in one pass. It overflows or underflows only if the result does; a NaN gives NaN.
    nrm2, nrm2_into, nrm2_batched: fn<T>([x]: [T; 1]) -> T::Real = Length
}
