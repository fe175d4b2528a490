//! The types of data and of coefficients, and the precision in which they meet.

use warploom::prelude::*;

use crate::squares::{ScaledSquares, Squares};

/// A type of data: `f16`, `bf16`, `f32`, `f64`, `c32` or `c64`.
///
/// It is computed in [`Field::Wide`], so a 16-bit type is rounded only once, when it is stored.
pub trait Float: Field {
    #[doc(hidden)]
    type Squares: Squares;
}

/// Data that a coefficient of type `A` can multiply: one of its own type, an `f32` if it is a 16-bit type, or a real
/// one if it is complex.
#[diagnostic::on_unimplemented(message = "`{Self}` data cannot be multiplied by a coefficient of type `{A}`")]
pub trait Scale<A: Field>: Float {}

macro_rules! floats {
    ($($data:ty: squares in $squares:ty $(, also scaled by $coefficient:ty)?;)*) => {$(
        impl Float for $data {
            type Squares = $squares;
        }

        $(impl Scale<$coefficient> for $data {})?
    )*};
}

floats! {
    f16: squares in f64, also scaled by f32;
    bf16: squares in f64, also scaled by f32;
    f32: squares in f64;
    f64: squares in ScaledSquares;
    c32: squares in f64, also scaled by f32;
    c64: squares in ScaledSquares, also scaled by f64;
}

impl<T: Float> Scale<T> for T {}

/// The product, not yet rounded to `T`. A real coefficient multiplies each part, so one infinite part makes no NaN.
#[device]
#[inline(always)]
pub(crate) fn times<A: Field, T: Field>(coefficient: A, value: T) -> T::Wide {
    let (coefficient, value) = (coefficient.convert::<T::Wide>(), value.convert::<T::Wide>());
    if A::IS_COMPLEX { coefficient * value } else { value.scale(coefficient.re()) }
}
