//! Scaling, adding, copying and swapping: the operations that treat each element on its own.

use warploom::Result;
use warploom::prelude::*;

use crate::batch::check_one_each;
use crate::{Batch, BatchMut, Scale};

mod kernels {
    use warploom::prelude::*;

    use crate::Float;
    use crate::precision::times;

    #[device]
    #[inline(always)]
    fn scaled<T: Float, A: Field>(alpha: A, x: T) -> T {
        if alpha == A::ONE { x } else { times(alpha, x).convert() }
    }

    #[device]
    #[inline(always)]
    fn added<T: Float, A: Field>(alpha: A, x: T, y: T) -> T {
        if alpha == A::ZERO { y } else { (times(alpha, x) + y.convert()).convert() }
    }

    #[kernel]
    pub fn scal<T: Float, A: Field>(alpha: A, x: &mut T) {
        *x = scaled(alpha, *x);
    }

    #[kernel]
    pub fn scal_each<T: Float, A: Field>(#[index] [vector, _]: [usize; 2], alphas: View<A, 1>, xs: &mut T) {
        *xs = scaled(alphas[vector], *xs);
    }

    #[kernel]
    pub fn axpy<T: Float, A: Field>(alpha: A, x: &T, y: &mut T) {
        *y = added(alpha, *x, *y);
    }

    #[kernel]
    pub fn axpy_each<T: Float, A: Field>(#[index] [vector, _]: [usize; 2], alphas: View<A, 1>, xs: &T, ys: &mut T) {
        *ys = added(alphas[vector], *xs, *ys);
    }

    #[kernel]
    pub fn copy<T: Element>(x: &T, y: &mut T) {
        *y = *x;
    }

    #[kernel]
    pub fn swap<T: Element>(x: &mut T, y: &mut T) {
        std::mem::swap(x, y);
    }
}

/// `x = alpha * x`, for a vector or a whole batch.
///
/// An `alpha` of 1 leaves every bit as it is. One of 0 multiplies, so NaN and infinity give NaN.
///
/// ```
/// use warploom::prelude::*;
///
/// let stream = Device::best()?.stream()?;
/// let mut data = Array::filled(8, f16::ONE, &stream)?;
/// // From offset 1, two vectors that are 4 apart, each of 2 elements at increment 2.
/// let batch = data.view_mut().strided(1, [2, 2], [4, 2])?;
/// warploom_blas::scal(&Scalar::new(3.0_f32, &stream)?, batch, &stream)?;
/// assert_eq!(data.to_vec(&stream)?, [1.0, 3.0, 1.0, 3.0, 1.0, 3.0, 1.0, 3.0].map(f16::from_f32));
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline]
pub fn scal<T: Scale<A>, A: Field>(alpha: impl Arg<fn(A)>, x: impl Arg<fn(&mut T)>, stream: &Stream) -> Result<()> {
    kernels::scal(alpha, x).run(stream)
}

/// [`scal`] with a coefficient for each vector.
pub fn scal_each<'a, T: Scale<A>, A: Field>(
    alphas: impl Into<ArrayView<'a, A>>,
    xs: impl BatchMut<T>,
    stream: &Stream,
) -> Result<()> {
    let alphas = alphas.into();
    check_one_each("scal_each", "alphas", alphas.len(), xs.count_and_length()[0])?;
    kernels::scal_each(alphas, xs).run(stream)
}

/// `y = alpha * x + y`, for vectors or whole batches. An `alpha` of 0 leaves `y` as it is, even if `x` holds NaN.
#[inline]
pub fn axpy<T: Scale<A>, A: Field>(
    alpha: impl Arg<fn(A)>,
    x: impl Arg<fn(&T)>,
    y: impl Arg<fn(&mut T)>,
    stream: &Stream,
) -> Result<()> {
    kernels::axpy(alpha, x, y).run(stream)
}

/// [`axpy`] with a coefficient for each pair of vectors.
pub fn axpy_each<'a, T: Scale<A>, A: Field>(
    alphas: impl Into<ArrayView<'a, A>>,
    xs: impl Batch<T>,
    ys: impl BatchMut<T>,
    stream: &Stream,
) -> Result<()> {
    let alphas = alphas.into();
    check_one_each("axpy_each", "alphas", alphas.len(), ys.count_and_length()[0])?;
    kernels::axpy_each(alphas, xs, ys).run(stream)
}

/// `y = x`, for vectors or whole batches on one device.
#[inline]
pub fn copy<T: Element>(x: impl Arg<fn(&T)>, y: impl Arg<fn(&mut T)>, stream: &Stream) -> Result<()> {
    kernels::copy(x, y).run(stream)
}

/// Exchanges the contents of two vectors or whole batches.
#[inline]
pub fn swap<T: Element>(x: impl Arg<fn(&mut T)>, y: impl Arg<fn(&mut T)>, stream: &Stream) -> Result<()> {
    kernels::swap(x, y).run(stream)
}
