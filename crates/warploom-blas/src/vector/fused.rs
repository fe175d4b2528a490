//! The operations on many vectors at once. One launch takes up to eight of them, so each is read once.

use warploom::prelude::*;
use warploom::{Pending, Result};

use super::Input;
use crate::batch::{check_lengths, check_one_each};

const MOST_AT_ONCE: usize = 8;

/// Calls a function with a count from 1 to [`MOST_AT_ONCE`] as its last generic argument.
macro_rules! with_count {
    ($count:expr, $function:ident::<$($generic:tt),*>$arguments:tt) => {
        match $count {
            1 => $function::<$($generic,)* 1>$arguments,
            2 => $function::<$($generic,)* 2>$arguments,
            3 => $function::<$($generic,)* 3>$arguments,
            4 => $function::<$($generic,)* 4>$arguments,
            5 => $function::<$($generic,)* 5>$arguments,
            6 => $function::<$($generic,)* 6>$arguments,
            7 => $function::<$($generic,)* 7>$arguments,
            _ => $function::<$($generic,)* 8>$arguments,
        }
    };
}

mod kernels {
    use warploom::prelude::*;

    /// `KEEPS` says whether the sum starts from `own * z`.
    #[kernel]
    pub fn linear_combination<T: Real, const KEEPS: bool, const K: usize>(own: T, c: [T; K], xs: [&T; K], z: &mut T) {
        let mut sum = if KEEPS { own * *z + c[0] * *xs[0] } else { c[0] * *xs[0] };
        #[unroll]
        for j in 1..K {
            sum += c[j] * *xs[j];
        }
        *z = sum;
    }

    #[kernel]
    pub fn scale_add_multi<T: Real, const K: usize>(a: [T; K], x: &T, ys: [&T; K], mut zs: [&mut T; K]) {
        let (x, ys): (T, [T; K]) = (*x, std::array::from_fn(|j| *ys[j]));
        #[unroll]
        for j in 0..K {
            *zs[j] = a[j] * x + ys[j];
        }
    }

    #[kernel]
    pub fn scale_add_multi_in_place<T: Real, const K: usize>(a: [T; K], x: &T, mut zs: [&mut T; K]) {
        let x = *x;
        #[unroll]
        for j in 0..K {
            *zs[j] += a[j] * x;
        }
    }

    #[kernel]
    pub fn dot_multi<T: Real, const K: usize>(x: &T, ys: [&T; K]) -> [T; K] {
        std::array::from_fn(|j| *x * *ys[j])
    }
}

/// The next `K` items, which are known to exist.
fn take<Item, const K: usize>(mut items: impl Iterator<Item = Item>) -> [Item; K] {
    std::array::from_fn(|_| items.next().expect("they were counted"))
}

/// `z = c[0] * xs[0] + c[1] * xs[1] + ...`. With no terms, `z` becomes zero.
pub fn linear_combination<'a, T: Real>(
    c: &[T],
    xs: &[Input<T>],
    z: impl Into<ArrayViewMut<'a, T>>,
    stream: &Stream,
) -> Result<()> {
    let mut z = z.into();
    check_one_each("linear_combination", "c", c.len(), xs.len())?;
    check_lengths("linear_combination", "xs", xs.iter().map(|x| x.vector()), z.len(), stream)?;
    let terms = c.iter().zip(xs).filter_map(|(&c, x)| Some((c, x.vector()?)));
    let mut own = c.iter().zip(xs).filter(|(_, x)| x.vector().is_none()).map(|(&c, _)| c).reduce(|sum, c| sum + c);
    let count = terms.clone().count();
    if count == 0 {
        return match own {
            Some(own) => super::scale(own, Input::Output, z, stream),
            None => z.fill(T::ZERO, stream),
        };
    }
    let terms = &mut { terms };
    for done in (0..count).step_by(MOST_AT_ONCE) {
        match own.replace(T::ONE) {
            Some(own) => with_count!(count - done, combine::<T, true>(own, terms, &mut z, stream)),
            None => with_count!(count - done, combine::<T, false>(T::ZERO, terms, &mut z, stream)),
        }?;
    }
    Ok(())
}

fn combine<T: Real, const KEEPS: bool, const K: usize>(
    own: T,
    terms: &mut dyn Iterator<Item = (T, ArrayView<T>)>,
    z: &mut ArrayViewMut<T>,
    stream: &Stream,
) -> Result<()> {
    let terms: [_; K] = take(terms);
    kernels::linear_combination::<T, KEEPS, K>(own, terms.map(|term| term.0), terms.map(|term| term.1), z).run(stream)
}

/// `zs[j] = a[j] * x + ys[j]` for each `j`. A `ys[j]` that is [`Input::Output`] is `zs[j]`.
pub fn scale_add_multi<'a, T: Real>(
    a: &[T],
    x: impl Into<ArrayView<'a, T>>,
    ys: &[Input<T>],
    zs: &mut [ArrayViewMut<T>],
    stream: &Stream,
) -> Result<()> {
    let x = x.into();
    check_one_each("scale_add_multi", "a", a.len(), zs.len())?;
    check_one_each("scale_add_multi", "ys", ys.len(), zs.len())?;
    check_lengths("scale_add_multi", "ys", ys.iter().map(|y| y.vector()), x.len(), stream)?;
    check_lengths("scale_add_multi", "zs", zs.iter().map(|z| Some(z.view())), x.len(), stream)?;
    let apart = ys.iter().filter_map(|y| y.vector()).count();
    for (in_place, count) in [(false, apart), (true, ys.len() - apart)] {
        let terms = a.iter().zip(ys).zip(zs.iter_mut()).map(|((&a, y), z)| (a, y.vector(), z.view_mut()));
        let terms = &mut terms.filter(|(_, y, _)| y.is_none() == in_place);
        for done in (0..count).step_by(MOST_AT_ONCE) {
            with_count!(count - done, scale_add::<T>(x, terms, stream))?;
        }
    }
    Ok(())
}

/// Either all terms have a `y`, or none has.
fn scale_add<T: Real, const K: usize>(
    x: ArrayView<T>,
    terms: &mut dyn Iterator<Item = (T, Option<ArrayView<T>>, ArrayViewMut<T>)>,
    stream: &Stream,
) -> Result<()> {
    let terms: [_; K] = take(terms);
    let (a, ys) = (terms.each_ref().map(|term| term.0), terms.each_ref().map(|term| term.1));
    let zs = terms.map(|term| term.2);
    match ys[0] {
        Some(_) => kernels::scale_add_multi::<T, K>(a, x, take::<_, K>(ys.into_iter().flatten()), zs).run(stream),
        None => kernels::scale_add_multi_in_place::<T, K>(a, x, zs).run(stream),
    }
}

/// Adds arrays entry by entry.
#[device]
struct Sums;

#[device]
impl<T: Real, const K: usize> Reducer<[T; K]> for Sums {
    type Accumulator = [T; K];
    type Output = [T; MOST_AT_ONCE];

    #[inline(always)]
    fn identity() -> [T; K] {
        [T::ZERO; K]
    }

    #[inline(always)]
    fn lift(value: [T; K], _position: usize) -> [T; K] {
        value
    }

    #[inline(always)]
    fn join(left: [T; K], right: [T; K]) -> [T; K] {
        std::array::from_fn(|j| left[j] + right[j])
    }

    #[inline(always)]
    fn finish(total: [T; K]) -> [T; MOST_AT_ONCE] {
        std::array::from_fn(|j| if j < K { total[j] } else { T::ZERO })
    }
}

/// The dot product of `x` with each of `ys`.
pub fn dot_multi<'a, T: Real>(x: impl Into<ArrayView<'a, T>>, ys: &[ArrayView<T>], stream: &Stream) -> Result<Vec<T>> {
    let x = x.into();
    check_lengths("dot_multi", "ys", ys.iter().copied().map(Some), x.len(), stream)?;
    let launches = ys.chunks(MOST_AT_ONCE).map(|ys| with_count!(ys.len(), dots::<T>(x, ys, stream)));
    let totals = launches.collect::<Result<Vec<_>>>()?.into_iter().map(Pending::get).collect::<Result<Vec<_>>>()?;
    Ok(totals.as_flattened()[..ys.len()].to_vec())
}

fn dots<T: Real, const K: usize>(
    x: ArrayView<T>,
    ys: &[ArrayView<T>],
    stream: &Stream,
) -> Result<Pending<[T; MOST_AT_ONCE]>> {
    kernels::dot_multi::<T, K>(x, take::<_, K>(ys.iter().copied())).reduce(Sums, stream)
}
