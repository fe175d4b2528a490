//! The types of data and of coefficients, and the precision in which they meet.

use warploom::prelude::*;

use crate::squares::{ScaledSquares, Squares};

/// A type of data: `f16`, `bf16`, `f32`, `f64`, `c32` or `c64`.
pub trait Float: Field {
    /// What it is computed in: `f32` for the 16-bit types, which are rounded once when stored, and otherwise itself.
    type Compute: Field;

    #[doc(hidden)]
    type Squares: Squares;
}

/// Data that a coefficient of type `A` can multiply: one of its own type, an `f32` if it is a 16-bit type, or a real
/// one if it is complex.
#[diagnostic::on_unimplemented(message = "`{Self}` data cannot be multiplied by a coefficient of type `{A}`")]
pub trait Scale<A: Field>: Float {}

macro_rules! floats {
    ($($data:ty: $compute:ty, $squares:ty $(, also by $coefficient:ty)?;)*) => {$(
        impl Float for $data {
            type Compute = $compute;
            type Squares = $squares;
        }

        $(impl Scale<$coefficient> for $data {})?
    )*};
}

floats! {
    f16: f32, f64, also by f32;
    bf16: f32, f64, also by f32;
    f32: f32, f64;
    f64: f64, ScaledSquares;
    c32: c32, f64, also by f32;
    c64: c64, ScaledSquares, also by f64;
}

impl<T: Float> Scale<T> for T {}

/// The nearest number of another real type.
#[device]
#[inline(always)]
pub(crate) fn cast<From: Real, To: Real>(value: From) -> To {
    if const { size_of::<From>() == 8 || size_of::<To>() == 8 } {
        To::from_f64(value.to_f64())
    } else {
        To::from_f32(value.to_f32())
    }
}

/// The nearest number of another type, part by part.
#[device]
#[inline(always)]
pub(crate) fn convert<From: Field, To: Field>(value: From) -> To {
    To::from_parts(cast(value.re()), cast(value.im()))
}

/// The same number in the type that it is computed in.
#[device]
#[inline(always)]
pub(crate) fn widen<T: Float>(value: T) -> T::Compute {
    convert(value)
}

/// The product, not yet rounded to `T`. A real coefficient multiplies each part, so one infinite part makes no NaN.
#[device]
#[inline(always)]
pub(crate) fn times<A: Field, T: Float>(coefficient: A, value: T) -> T::Compute {
    if A::IS_COMPLEX {
        convert::<A, T::Compute>(coefficient) * widen(value)
    } else {
        widen(value).scale(cast(coefficient.re()))
    }
}
