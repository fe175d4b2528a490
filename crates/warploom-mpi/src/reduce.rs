//! Reductions over all ranks, with any of Warploom's reducers.

use std::marker::PhantomData;

use warploom::prelude::*;
use warploom::{Kernel, Launch, Result};

use crate::World;

/// Makes a reducer take each value's position from the kernel, which returns `(value, position)`.
///
/// A launch counts positions within its own rank. With `Placed(MaxAt)`, a kernel gives its place in the whole.
#[device]
#[derive(Clone, Copy, Debug, Default)]
pub struct Placed<R>(pub R);

#[device]
impl<T: Element, R: Reducer<T>> Reducer<(T, usize)> for Placed<R> {
    type Accumulator = R::Accumulator;
    type Output = R::Output;
    const ADDS: bool = R::ADDS;

    #[inline(always)]
    fn identity() -> R::Accumulator {
        R::identity()
    }

    #[inline(always)]
    fn lift(placed: (T, usize), _position: usize) -> R::Accumulator {
        R::lift(placed.0, placed.1)
    }

    #[inline(always)]
    fn join(left: R::Accumulator, right: R::Accumulator) -> R::Accumulator {
        R::join(left, right)
    }

    #[inline(always)]
    fn finish(total: R::Accumulator) -> R::Output {
        R::finish(total)
    }
}

/// Stops at the accumulator, which can still be joined with other ranks'.
#[device]
struct Unfinished<R>(PhantomData<R>);

#[device]
impl<T: Element, R: Reducer<T>> Reducer<T> for Unfinished<R> {
    type Accumulator = R::Accumulator;
    type Output = R::Accumulator;
    const ADDS: bool = R::ADDS;

    #[inline(always)]
    fn identity() -> R::Accumulator {
        R::identity()
    }

    #[inline(always)]
    fn lift(value: T, position: usize) -> R::Accumulator {
        R::lift(value, position)
    }

    #[inline(always)]
    fn join(left: R::Accumulator, right: R::Accumulator) -> R::Accumulator {
        R::join(left, right)
    }

    #[inline(always)]
    fn finish(total: R::Accumulator) -> R::Accumulator {
        total
    }
}

impl World {
    /// Runs each rank's launch, and folds what all their calls return. Collective.
    ///
    /// Every rank gets the same bits, and so does every run with the same ranks and devices.
    ///
    /// # Errors
    ///
    /// A reducer that reads positions must be wrapped in [`Placed`].
    pub fn reduce<K: Kernel, R: Reducer<K::Output>>(
        &self,
        launch: Launch<K, impl Policy>,
        _reducer: R,
    ) -> Result<R::Output> {
        if R::READS_POSITION {
            refuse!("a launch's positions are its own rank's; return `(value, position)`, and reduce with `Placed`");
        }
        self.finish::<K::Output, R>(launch.reduce(Unfinished::<R>(PhantomData), self.stream())?.get()?)
    }

    /// Folds one host value from each rank, as [`reduce`](Self::reduce) would. Its position is its rank. Collective.
    pub fn combine<T: Element, R: Reducer<T>>(&self, value: T, _reducer: R) -> Result<R::Output> {
        self.finish::<T, R>(R::lift(value, self.rank()))
    }

    /// Replaces each element by its sum over all ranks, as an [`Operator`](warploom_solve::Operator)'s `sum_across`
    /// must. It waits for the stream. Collective.
    pub fn sum_in_place<T: Number>(&self, mut sums: ArrayViewMut<'_, T>, stream: &Stream) -> Result<()> {
        if self.size() == 1 {
            return Ok(());
        }
        let mut totals = sums.to_vec(stream)?;
        self.link.join(&mut totals, |left, right| left + right)?;
        sums.copy_from_slice(&totals, stream)
    }

    fn finish<T: Element, R: Reducer<T>>(&self, own: R::Accumulator) -> Result<R::Output> {
        let mut total = [own];
        self.link.join(&mut total, R::join)?;
        Ok(R::finish(total[0]))
    }
}
