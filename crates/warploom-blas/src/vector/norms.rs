//! The operations that make one number for the host.

use warploom::Result;
use warploom::prelude::*;

pub(super) mod kernels {
    use warploom::prelude::*;

    #[kernel]
    pub fn max_norm<T: Real>(x: &T) -> T {
        x.abs()
    }

    #[kernel]
    pub fn min<T: Real>(x: &T) -> T {
        *x
    }

    #[kernel]
    pub fn min_quotient<T: Real>(numerators: &T, denominators: &T) -> T {
        let quotient = *numerators / *denominators;
        if *denominators == T::ZERO { T::INFINITY } else { quotient }
    }

    #[kernel]
    pub fn weighted_square<T: Real>(x: &T, w: &T) -> T {
        (*x * *w).norm_sqr()
    }

    #[kernel]
    pub fn masked_weighted_square<T: Real>(x: &T, w: &T, id: &T) -> T {
        let square = (*x * *w).norm_sqr();
        if *id > T::ZERO { square } else { T::ZERO }
    }
}

pub(super) fn root_mean<T: Real>(sum: T, count: usize) -> T {
    T::from_f64((sum.to_f64() / count.max(1) as f64).sqrt())
}

/// Defines functions whose arguments are all vectors.
macro_rules! norms {
    ($($(#[$documentation:meta])* fn $name:ident($($vector:ident),+; $stream:ident) $body:block)*) => {$(
        $(#[$documentation])*
        pub fn $name<'a, T: Real>($($vector: impl Into<ArrayView<'a, T>>,)+ $stream: &Stream) -> Result<T> {
            $(let $vector: ArrayView<T> = $vector.into();)+
            $body
        }
    )*};
}

norms! {
    /// The greatest magnitude: NaN if there is one, and 0 for an empty vector.
    fn max_norm(x; stream) {
        let greatest = kernels::max_norm(x).reduce(Max, stream)?.get()?;
        Ok(if x.is_empty() { T::ZERO } else { greatest })
    }

    /// The least element: NaN if there is one, and infinity for an empty vector.
    fn min(x; stream) {
        kernels::min(x).reduce(Min, stream)?.get()
    }

    /// The least `numerators[i] / denominators[i]` whose denominator is not zero; if none is, the greatest finite value.
    fn min_quotient(numerators, denominators; stream) {
        let least = kernels::min_quotient(numerators, denominators).reduce(Min, stream)?.get()?;
        Ok(if least == T::INFINITY { T::MAX } else { least })
    }

    /// The sum of `(x[i] * w[i])²`.
    fn weighted_square_sum(x, w; stream) {
        kernels::weighted_square(x, w).reduce(Sum, stream)?.get()
    }

    /// The sum of `(x[i] * w[i])²` where `id[i] > 0`.
    fn weighted_square_sum_masked(x, w, id; stream) {
        kernels::masked_weighted_square(x, w, id).reduce(Sum, stream)?.get()
    }

    /// The root of [`weighted_square_sum`].
    fn wl2_norm(x, w; stream) {
        Ok(weighted_square_sum(x, w, stream)?.sqrt())
    }

    /// The root of [`weighted_square_sum`] over the length.
    fn wrms_norm(x, w; stream) {
        Ok(root_mean(weighted_square_sum(x, w, stream)?, x.len()))
    }

    /// The root of [`weighted_square_sum_masked`] over the whole length.
    fn wrms_norm_masked(x, w, id; stream) {
        Ok(root_mean(weighted_square_sum_masked(x, w, id, stream)?, x.len()))
    }
}
