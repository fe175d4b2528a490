//! The operations that compute each element of the output from the same element of the inputs.

use warploom::Result;
use warploom::prelude::*;

use super::Input;
use super::formula::{Formula, binary, unary};

macro_rules! formulas {
    ($($name:ident[$($coefficient:ident),*; $count:literal] |$x:pat_param, $y:pat_param, $z:ident| -> $verdict:ty $body:block)*) => {$(
        #[device]
        #[derive(Clone, Copy)]
        struct $name<T>([T; $count]);

        #[device]
        impl<T: Real> Formula<T> for $name<T> {
            type Verdict = $verdict;

            #[inline(always)]
            #[allow(clippy::unused_unit)]
            fn apply(self, $x: T, $y: T, $z: &mut T) -> $verdict {
                let [$($coefficient),*] = self.0;
                $body
            }
        }
    )*};
}

formulas! {
    LinearSum[a, b; 2] |x, y, z| -> () { *z = a * x + b * y; }
    Product[; 0] |x, y, z| -> () { *z = x * y; }
    Quotient[; 0] |x, y, z| -> () { *z = x / y; }
    Scaled[c; 1] |x, _, z| -> () { *z = c * x; }
    Absolute[; 0] |x, _, z| -> () { *z = x.abs(); }
    Inverse[; 0] |x, _, z| -> () { *z = x.recip(); }
    Shifted[b; 1] |x, _, z| -> () { *z = x + b; }
    Compared[c; 1] |x, _, z| -> () { *z = if x.abs() >= c { T::ONE } else { T::ZERO }; }
    TestedInverse[; 0] |x, _, z| -> bool {
        *z = if x == T::ZERO { *z } else { x.recip() };
        x != T::ZERO
    }
    Constraint[; 0] |c, x, m| -> bool {
        let signed = if c < T::ZERO { -x } else { x };
        let (strict, loose) = (c.abs() > T::from_f32(1.5), c.abs() > T::from_f32(0.5));
        let broken = (strict & (signed <= T::ZERO)) | (loose & (signed < T::ZERO));
        *m = if broken { T::ONE } else { T::ZERO };
        !broken
    }
}

/// `z = a * x + b * y`.
pub fn linear_sum<'a, T: Real>(
    a: T,
    x: impl Into<Input<'a, T>>,
    b: T,
    y: impl Into<Input<'a, T>>,
    z: impl Into<ArrayViewMut<'a, T>>,
    stream: &Stream,
) -> Result<()> {
    binary(LinearSum([a, b]), [x.into(), y.into()], z.into(), stream)
}

/// `z[i] = c`.
pub fn fill<'a, T: Real>(c: T, z: impl Into<ArrayViewMut<'a, T>>, stream: &Stream) -> Result<()> {
    z.into().fill(c, stream)
}

/// Defines the functions that differ only in their formula. `$parameter`s come in order, before the output.
macro_rules! operations {
    ($($(#[$documentation:meta])* $name:ident($($parameter:ident: $ty:ty),*) -> $verdict:ty = $run:ident($formula:expr, $inputs:expr);)*) => {$(
        $(#[$documentation])*
        pub fn $name<'a, T: Real>($($parameter: $ty,)* z: impl Into<ArrayViewMut<'a, T>>, stream: &Stream) -> Result<$verdict> {
            $run($formula, $inputs, z.into(), stream)
        }
    )*};
}

operations! {
    /// `z[i] = x[i] * y[i]`.
    product(x: impl Into<Input<'a, T>>, y: impl Into<Input<'a, T>>) -> () = binary(Product([]), [x.into(), y.into()]);
    /// `z[i] = x[i] / y[i]`.
    quotient(x: impl Into<Input<'a, T>>, y: impl Into<Input<'a, T>>) -> () = binary(Quotient([]), [x.into(), y.into()]);
    /// `z = c * x`.
    scale(c: T, x: impl Into<Input<'a, T>>) -> () = unary(Scaled([c]), x.into());
    /// `z[i] = abs(x[i])`.
    abs(x: impl Into<Input<'a, T>>) -> () = unary(Absolute([]), x.into());
    /// `z[i] = 1 / x[i]`.
    inverse(x: impl Into<Input<'a, T>>) -> () = unary(Inverse([]), x.into());
    /// `z[i] = x[i] + b`.
    add_constant(x: impl Into<Input<'a, T>>, b: T) -> () = unary(Shifted([b]), x.into());
    /// `z[i]` is 1 if `abs(x[i]) >= c`, and otherwise 0.
    compare(c: T, x: impl Into<Input<'a, T>>) -> () = unary(Compared([c]), x.into());
    /// `z[i] = 1 / x[i]` where `x[i]` is not zero; the rest of `z` stays. Says whether `x` has no zero.
    inverse_test(x: impl Into<Input<'a, T>>) -> bool = unary(TestedInverse([]), x.into());
    /// `z[i]` is 1 if `x[i]` breaks its constraint, and otherwise 0. Says whether none is broken.
    ///
    /// A `c[i]` of 2 asks for `x[i] > 0`, 1 for `x[i] >= 0`, -1 for `x[i] <= 0`, -2 for `x[i] < 0`, and 0 for nothing.
    constraint_mask(c: impl Into<Input<'a, T>>, x: impl Into<Input<'a, T>>) -> bool =
        binary(Constraint([]), [c.into(), x.into()]);
}
