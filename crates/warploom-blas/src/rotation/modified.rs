//! Modified Givens rotations, which keep their scale apart and so need no square root.
//!
//! A parameter is `[flag, h11, h21, h12, h22]`. With a flag of -1 all four entries count; with 0 the diagonal is 1;
//! with 1, `h12` is 1 and `h21` is -1; and with -2 the matrix is the identity.

use warploom::Result;
use warploom::prelude::*;

use crate::BatchMut;
use crate::batch::check_one_each;

/// What [`rotmg`] gives.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModifiedGivens<T> {
    /// The new scale of the first row.
    pub d1: T,
    /// The new scale of the second row.
    pub d2: T,
    /// The new first component.
    pub x1: T,
    /// `[flag, h11, h21, h12, h22]`, for [`rotm`]. The entries that the flag implies are 0.
    pub param: [T; 5],
}

/// The matrix of a parameter that is not the identity, as `[h11, h21, h12, h22]`.
#[device]
#[inline(always)]
fn matrix<T: Real>([flag, h11, h21, h12, h22]: [T; 5]) -> [T; 4] {
    let (h11, h22) = if flag == T::ZERO { (T::ONE, T::ONE) } else { (h11, h22) };
    let (h21, h12) = if flag > T::ZERO { (-T::ONE, T::ONE) } else { (h21, h12) };
    [h11, h21, h12, h22]
}

/// Brings a scale within 2^±24, and gives it with the factor that its row takes instead. Zero and infinity stay.
#[device]
fn moderated<T: Real>(mut scale: T) -> (T, T) {
    let (step, mut factor) = (T::from_f32(4096.0), T::ONE);
    while scale != T::ZERO && scale.abs() <= (step * step).recip() {
        (scale, factor) = (scale * step * step, factor / step);
    }
    while scale.abs() < T::INFINITY && scale.abs() >= step * step {
        (scale, factor) = (scale / step / step, factor * step);
    }
    (scale, factor)
}

/// Builds the modified rotation that zeroes the second part of `(√d1 * x1, √d2 * y1)`, on the host or inside a kernel.
#[device]
pub fn rotmg<T: Real>(d1: T, d2: T, x1: T, y1: T) -> ModifiedGivens<T> {
    let (zero, one) = (T::ZERO, T::ONE);
    let impossible = ModifiedGivens { d1: zero, d2: zero, x1: zero, param: [-one, zero, zero, zero, zero] };
    let (p1, p2) = (d1 * x1, d2 * y1);
    if d1 < zero {
        return impossible;
    } else if p2 == zero {
        return ModifiedGivens { d1, d2, x1, param: [-one - one, zero, zero, zero, zero] };
    }
    let plain = if (p1 * x1).abs() > (p2 * y1).abs() {
        let (h21, h12) = (-y1 / x1, p2 / p1);
        let u = one - h12 * h21;
        if u <= zero {
            return impossible;
        }
        ModifiedGivens { d1: d1 / u, d2: d2 / u, x1: x1 * u, param: [zero, zero, h21, h12, zero] }
    } else if p2 * y1 < zero {
        return impossible;
    } else {
        let (h11, h22) = (p1 / p2, x1 / y1);
        let u = one + h11 * h22;
        ModifiedGivens { d1: d2 / u, d2: d1 / u, x1: y1 * u, param: [one, h11, zero, zero, h22] }
    };
    let ((d1, first), (d2, second)) = (moderated(plain.d1), moderated(plain.d2));
    if first == one && second == one {
        return plain;
    }
    let [h11, h21, h12, h22] = matrix(plain.param);
    ModifiedGivens { d1, d2, x1: plain.x1 * first, param: [-one, h11 * first, h21 * second, h12 * first, h22 * second] }
}

mod kernels {
    use warploom::prelude::*;

    #[device]
    #[inline(always)]
    fn rotated<T: Real>(x: T, y: T, param: [T; 5]) -> (T, T) {
        let [h11, h21, h12, h22] = super::matrix(param);
        if param[0] == T::from_f32(-2.0) { (x, y) } else { (h11 * x + h12 * y, h21 * x + h22 * y) }
    }

    #[kernel]
    pub fn rotm<T: Real>(x: &mut T, y: &mut T, param: [T; 5]) {
        (*x, *y) = rotated(*x, *y, param);
    }

    #[kernel]
    pub fn rotm_each<T: Real>(#[index] [vector, _]: [usize; 2], xs: &mut T, ys: &mut T, params: View<T, 2>) {
        (*xs, *ys) = rotated(*xs, *ys, std::array::from_fn(|entry| params[[vector, entry]]));
    }

    #[kernel]
    #[allow(clippy::too_many_arguments)]
    pub fn rotmg<T: Real>(
        d1: &mut T,
        d2: &mut T,
        x1: &mut T,
        y1: &T,
        flag: &mut T,
        h11: &mut T,
        h21: &mut T,
        h12: &mut T,
        h22: &mut T,
    ) {
        let built = super::rotmg(*d1, *d2, *x1, *y1);
        (*d1, *d2, *x1, *flag) = (built.d1, built.d2, built.x1, built.param[0]);
        if flag.abs() == T::ONE {
            (*h11, *h22) = (built.param[1], built.param[4]);
        }
        if *flag == T::ZERO || *flag == -T::ONE {
            (*h21, *h12) = (built.param[2], built.param[3]);
        }
    }
}

/// Applies the matrix of `param`, which is `[flag, h11, h21, h12, h22]`, to each pair `(x[i], y[i])`.
#[inline]
pub fn rotm<T: Real>(
    x: impl Arg<fn(&mut T)>,
    y: impl Arg<fn(&mut T)>,
    param: impl Arg<fn([T; 5])>,
    stream: &Stream,
) -> Result<()> {
    kernels::rotm(x, y, param).run(stream)
}

/// [`rotm`] with a parameter for each pair of vectors: the rows of `params`.
pub fn rotm_each<'a, T: Real>(
    xs: impl BatchMut<T>,
    ys: impl BatchMut<T>,
    params: impl Into<ArrayView<'a, T, 2>>,
    stream: &Stream,
) -> Result<()> {
    let params = params.into();
    let [count, entries] = params.shape();
    check_one_each("rotm_each", "params", count, xs.count_and_length()[0])?;
    if entries != 5 {
        refuse!("rotm_each: the rows of `params` have {entries} entries, not 5");
    }
    kernels::rotm_each(xs, ys, params).run(stream)
}

/// [`rotmg`] on the device, for scalars or arrays of one shape. The entries of `param` that the flag implies are left
/// as they are.
pub fn rotmg_in_place<T: Real>(
    d1: impl Arg<fn(&mut T)>,
    d2: impl Arg<fn(&mut T)>,
    x1: impl Arg<fn(&mut T)>,
    y1: impl Arg<fn(&T)>,
    param: [impl Arg<fn(&mut T)>; 5],
    stream: &Stream,
) -> Result<()> {
    let [flag, h11, h21, h12, h22] = param;
    kernels::rotmg(d1, d2, x1, y1, flag, h11, h21, h12, h22).run(stream)
}
