//! The ways of folding what a kernel returns into one value.

mod arithmetic;
mod extreme;
mod logical;
mod tuple;

pub use arithmetic::{Max, Min, Product, Sum};
pub use extreme::{Extreme, MaxAt, MinAt};
pub use logical::{All, Any, BitAnd, BitOr, BitXor, Count};

use crate::device;
use crate::lang::Element;

/// Folds the values of type `T` that a kernel returns. Its `impl` is marked `#[device]`.
///
/// Values are joined in a fixed order that is not theirs, so `join` must be associative and commutative, up to
/// rounding; a scan keeps their order, and needs only the first. A tuple of reducers folds a tuple of values.
/// An accumulator may take up to 1024 bytes.
///
/// ```
/// use warploom::prelude::*;
///
/// /// The root of the sum of squares.
/// #[device]
/// struct Length;
///
/// #[device]
/// impl Reducer<f32> for Length {
///     type Accumulator = f64;
///     type Output = f32;
///
///     fn identity() -> f64 {
///         0.0
///     }
///
///     fn lift(value: f32, _position: usize) -> f64 {
///         value as f64 * value as f64
///     }
///
///     fn join(left: f64, right: f64) -> f64 {
///         left + right
///     }
///
///     fn finish(total: f64) -> f32 {
///         total.sqrt() as f32
///     }
/// }
/// ```
#[device]
pub trait Reducer<T: Element> {
    /// What is carried while folding.
    type Accumulator: Element;
    /// The result.
    type Output: Element;

    /// Whether [`lift`](Self::lift) uses its position. Points are then taken in row-major order, whatever the layout.
    const READS_POSITION: bool = false;

    /// Whether [`join`](Self::join) is plain addition, which an atomic policy can leave to the hardware.
    const ADDS: bool = false;

    /// What joins with anything and leaves it as it is.
    fn identity() -> Self::Accumulator;

    /// The accumulator of one value. `position` counts points from the start of the launch's range, in row-major order.
    fn lift(value: T, position: usize) -> Self::Accumulator;

    /// Combines two accumulators.
    fn join(left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator;

    /// Makes the result, once, on the device.
    fn finish(total: Self::Accumulator) -> Self::Output;
}

/// Defines a reducer whose accumulator and result are the values' own type.
macro_rules! plain_reducer {
    (
        $(#[$documentation:meta])* $name:ident [$($generics:tt)*] $value:ident,
        adds: $adds:literal, [$($identity:tt)*], |$left:ident, $right:ident| $($join:tt)*
    ) => {
        $(#[$documentation])*
        #[device]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        #[device]
        impl<$($generics)*> Reducer<$value> for $name {
            type Accumulator = $value;
            type Output = $value;
            const ADDS: bool = $adds;

            #[inline(always)]
            fn identity() -> $value {
                $($identity)*
            }

            #[inline(always)]
            fn lift(value: $value, _position: usize) -> $value {
                value
            }

            #[inline(always)]
            fn join($left: $value, $right: $value) -> $value {
                $($join)*
            }

            #[inline(always)]
            fn finish(total: $value) -> $value {
                total
            }
        }
    };
}
use plain_reducer;
