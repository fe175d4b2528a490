//! Givens rotations, real and complex.

use warploom::Result;
use warploom::prelude::*;

use crate::{Float, Scale};

/// The rotation that takes `(a, b)` to `(r, 0)`.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Givens<T: Field> {
    /// The cosine.
    pub c: T::Real,
    /// The sine.
    pub s: T,
    /// What `a` becomes.
    pub r: T,
    /// What BLAS leaves in `b`: for real data one number from which `c` and `s` can be rebuilt, and otherwise `b`.
    pub z: T,
}

/// Builds a Givens rotation as reference BLAS does, on the host or inside a kernel.
///
/// ```
/// let rotation = warploom_blas::rotg(3.0, 4.0);
/// assert_eq!((rotation.c, rotation.s, rotation.r), (0.6, 0.8, 5.0));
/// ```
#[device]
pub fn rotg<T: Float>(a: T, b: T) -> Givens<T> {
    if b == T::ZERO {
        return Givens { c: T::Real::ONE, s: T::ZERO, r: a, z: T::ZERO };
    }
    let (size_a, size_b) = (a.norm(), b.norm());
    let length = size_a.hypot(size_b);
    if T::IS_COMPLEX {
        let phase = if a == T::ZERO { T::ONE } else { phase(a) };
        return Givens { c: size_a / length, s: phase * b.conj().unscale(length), r: phase.scale(length), z: b };
    }
    let r = length.copysign(if size_a > size_b { a.re() } else { b.re() });
    let (c, s) = (if a == T::ZERO { T::Real::ZERO } else { a.re() / r }, b.re() / r);
    let unless_steep = if c == T::Real::ZERO { T::Real::ONE } else { c.recip() };
    Givens {
        c,
        s: T::from_real(s),
        r: T::from_real(r),
        z: T::from_real(if size_a > size_b { s } else { unless_steep }),
    }
}

/// `value / abs(value)`, which stays accurate where the magnitude itself is subnormal.
#[device]
fn phase<T: Field>(value: T) -> T {
    let near_one = value.unscale(value.re().abs().greater(value.im().abs()));
    near_one.unscale(near_one.norm())
}

mod kernels {
    use warploom::prelude::*;

    use crate::Float;
    use crate::precision::times;

    #[kernel]
    pub fn rot<T: Float, A: Field>(x: &mut T, y: &mut T, c: A::Real, s: A) {
        (*x, *y) = ((times(c, *x) + times(s, *y)).convert(), (times(c, *y) - times(s.conj(), *x)).convert());
    }

    #[kernel]
    pub fn rotg<T: Float>(a: &mut T, b: &mut T, c: &mut T::Real, s: &mut T) {
        let rotation = super::rotg(*a, *b);
        (*a, *b, *c, *s) = (rotation.r, rotation.z, rotation.c, rotation.s);
    }
}

/// `(x, y) = (c * x + s * y, c * y - conj(s) * x)`, for vectors or whole batches.
#[inline]
pub fn rot<T: Scale<A>, A: Field>(
    x: impl Arg<fn(&mut T)>,
    y: impl Arg<fn(&mut T)>,
    c: impl Arg<fn(A::Real)>,
    s: impl Arg<fn(A)>,
    stream: &Stream,
) -> Result<()> {
    kernels::rot::<T, A>(x, y, c, s).run(stream)
}

/// [`rotg`] on the device, for scalars or arrays of one shape. `a` becomes `r`, and `b` becomes `z`.
pub fn rotg_in_place<T: Float>(
    a: impl Arg<fn(&mut T)>,
    b: impl Arg<fn(&mut T)>,
    c: impl Arg<fn(&mut T::Real)>,
    s: impl Arg<fn(&mut T)>,
    stream: &Stream,
) -> Result<()> {
    kernels::rotg::<T>(a, b, c, s).run(stream)
}
