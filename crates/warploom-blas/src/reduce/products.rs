//! Dot products.

use std::marker::PhantomData;

use warploom::Result;
use warploom::prelude::*;

use super::reduction;
use crate::Float;

/// Sums products in the precision of `Output`, the first factor conjugated or not.
#[device]
#[derive(Default)]
struct Products<Output, const CONJUGATE: bool>(PhantomData<Output>);

#[device]
impl<T: Field, Output: Float, const CONJUGATE: bool> Reducer<[T; 2]> for Products<Output, CONJUGATE> {
    type Accumulator = Output::Wide;
    type Output = Output;
    const ADDS: bool = true;

    #[inline(always)]
    fn identity() -> Output::Wide {
        Output::Wide::ZERO
    }

    #[inline(always)]
    fn lift([x, y]: [T; 2], _position: usize) -> Output::Wide {
        let x: Output::Wide = x.convert();
        (if CONJUGATE { x.conj() } else { x }) * y.convert()
    }

    #[inline(always)]
    fn join(left: Output::Wide, right: Output::Wide) -> Output::Wide {
        left + right
    }

    #[inline(always)]
    fn finish(total: Output::Wide) -> Output {
        total.convert()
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
