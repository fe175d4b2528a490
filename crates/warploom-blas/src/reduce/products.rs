//! Dot products.

use std::marker::PhantomData;

use warploom::Result;
use warploom::prelude::*;

use super::reduction;
use crate::Float;
use crate::precision::convert;

/// Sums products in the precision of `Output`, the first factor conjugated or not.
#[device]
#[derive(Default)]
struct Products<Output, const CONJUGATE: bool>(PhantomData<Output>);

#[device]
impl<T: Field, Output: Float, const CONJUGATE: bool> Reducer<[T; 2]> for Products<Output, CONJUGATE> {
    type Accumulator = Output::Compute;
    type Output = Output;
    const ADDS: bool = true;

    #[inline(always)]
    fn identity() -> Output::Compute {
        Output::Compute::ZERO
    }

    #[inline(always)]
    fn lift([x, y]: [T; 2], _position: usize) -> Output::Compute {
        let x: Output::Compute = convert(x);
        (if CONJUGATE { x.conj() } else { x }) * convert(y)
    }

    #[inline(always)]
    fn join(left: Output::Compute, right: Output::Compute) -> Output::Compute {
        left + right
    }

    #[inline(always)]
    fn finish(total: Output::Compute) -> Output {
        convert(total)
    }
}

reduction! {
    /// The sum of `x[i] * y[i]`. Every run on one device gives the same bits, unless the stream's policy is atomic.
    dot, dot_into, dot_batched: fn<T>([x, y]: [T; 2]) -> T = Products<T, false>
}

reduction! {
    /// The sum of `conj(x[i]) * y[i]`. For real data it is [`dot`].
    dotc, dotc_into, dotc_batched: fn<T>([x, y]: [T; 2]) -> T = Products<T, true>
}

reduction! {
    /// The dot product of `f32` data, computed in `f64`: BLAS' `dsdot`.
    dot_wide, dot_wide_into, dot_wide_batched: fn([x, y]: [f32; 2]) -> f64 = Products<f64, false>
}
