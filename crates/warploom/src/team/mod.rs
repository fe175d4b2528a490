//! Teams: many threads on one call of a kernel, in phases that cannot race.
//!
//! Safe code has no thread number, so between phases all threads compute the same values and take the same branches.
//! A phase is the only place where they differ. Its closures are `Fn` and cannot reach the team, so they change nothing
//! that the code around them sees but memory, and it ends in a barrier at which the team votes on faults.

mod builtin;
mod combine;
mod fold;
mod private;
mod thread;

use std::marker::PhantomData;

pub(crate) use builtin::{
    abandon, barrier, block_scratch, block_size, note_tile_read, require_phase, strided, thread_number,
};
pub use private::Private;
pub use thread::Thread;

use crate::lang::{Element, on_gpu};
use crate::parameter::{FromPoint, Point, unravel};
use crate::{Atomics, Coordinates, LaunchIndex, Scatter, Tile, device};

/// The threads that run one call of a kernel together: a block on a GPU, and a single thread on the CPU.
///
/// A kernel takes it as its `#[index]`, and works in *phases*. In a phase the team shares out the calls of a closure,
/// each of which writes only what it is given, and then waits for all of them. What the kernel returns is the team's
/// result, for [`Launch::reduce`](crate::Launch::reduce).
///
/// ```
/// use warploom::prelude::*;
///
/// /// Reverses each chunk of an array, and returns the chunk's sum.
/// #[kernel]
/// fn reverse(#[index] mut team: Team, mut chunk: Tile<u32>, mut copy: Tile<u32>) -> u32 {
///     let length = chunk.len();
///     team.each(&mut copy, |i, x| *x = if i < length { chunk[i] } else { 0 });
///     team.each(&mut chunk, |i, x| *x = copy[length - 1 - i]);
///     team.reduce(length, Sum, |i| copy[i])
/// }
///
/// let stream = Device::best()?.stream()?;
/// let mut x = Array::from_slice(&[1, 2, 3, 4, 5], &stream)?;
/// assert_eq!(reverse(x.tiles(3), Scratch::zeroed(3)).reduce(Max, &stream)?.get()?, 9);
/// assert_eq!(x.to_vec(&stream)?, [3, 2, 1, 5, 4]);
/// # Ok::<(), warploom::Error>(())
/// ```
///
/// # What does not compile
///
/// A phase cannot read the tile that it writes, since another thread may be writing the neighbour:
///
/// ```compile_fail,E0502
/// # use warploom::prelude::*;
/// #[kernel]
/// fn shift(#[index] mut team: Team, mut tile: Tile<f64>) {
///     team.each(&mut tile, |i, x| *x = tile[i + 1]);
/// }
/// ```
///
/// It cannot hold another phase, whose barrier only some threads would reach:
///
/// ```compile_fail,E0501
/// # use warploom::prelude::*;
/// #[kernel]
/// fn nest(#[index] mut team: Team) {
///     team.range(2, |i| if i == 0 { team.range(2, |_| ()) });
/// }
/// ```
///
/// And it cannot change a variable, of which each thread has its own:
///
/// ```compile_fail,E0594
/// # use warploom::prelude::*;
/// #[kernel]
/// fn count(#[index] mut team: Team) {
///     let mut calls = 0;
///     team.range(2, |_| calls += 1);
/// }
/// ```
#[device]
pub struct Team<I = usize> {
    index: I,
}

impl<I: LaunchIndex + Element> LaunchIndex for Team<I> {}

impl<I: LaunchIndex + Element> FromPoint for Team<I> {
    const RANK: usize = if I::RANK > 0 { I::RANK } else { panic!("a team's index has 1 to 6 axes") };
    const LIMITS: (i128, i128) = I::LIMITS;
    const TEAM: bool = true;

    #[inline(always)]
    fn from_point(point: &Point) -> Self {
        Self { index: I::from_point(point) }
    }
}

#[device]
impl<I: Element> Team<I> {
    /// Where the team is in its launch.
    #[inline(always)]
    pub fn index(&self) -> I {
        self.index
    }

    /// Runs `work` in every thread, and then a barrier. This is the way to [`Thread`], with its barriers and shuffles.
    ///
    /// # Safety
    ///
    /// The threads do not race. The result is the same in all of them, and so is each variable that `work` changes,
    /// unless only other calls of `threads` use it afterwards.
    #[inline(always)]
    pub unsafe fn threads<R>(&mut self, work: impl FnOnce(&mut Thread<'_>) -> R) -> R {
        if builtin::reads_between_phases() {
            barrier();
        }
        let mut thread = Thread::new();
        let result = builtin::in_phase(|| work(&mut thread));
        // SAFETY: the whole team is here, since only a phase can divide it.
        unsafe { thread.barrier() };
        result
    }

    /// Calls `visit` with each number below `count`. It can write through [`Atomics`], an
    /// [`Accumulate`](crate::Accumulate) or a [`Scatter`].
    #[inline(always)]
    pub fn range(&mut self, count: usize, visit: impl Fn(usize)) {
        // SAFETY: the closure changes no variable, and safe code in it cannot race.
        unsafe { self.threads(|thread| thread.share(count, visit)) }
    }

    /// Calls `work` in one thread, and gives its result to all.
    #[inline(always)]
    pub fn once<T: Element>(&mut self, work: impl Fn() -> T) -> T {
        // SAFETY: one thread has the value or has failed, and the others get the same bits.
        unsafe {
            self.threads(|thread| {
                let mut value = None;
                thread.share(1, |_| value = Some(work()));
                thread.publish(value)
            })
        }
    }

    /// Calls `visit` with the index of each element of a tile, and the element. For rank 1 the index is a plain number.
    #[inline(always)]
    pub fn each<T: Element, const N: usize>(
        &mut self,
        tile: &mut Tile<'_, T, N>,
        visit: impl Fn(<[usize; N] as Coordinates>::Index, &mut T),
    ) where
        [usize; N]: Coordinates,
    {
        let (cells, shape) = (tile.cells, tile.shape());
        // SAFETY: each index goes to one thread, and nothing else reaches the tile while it is borrowed.
        unsafe {
            self.threads(|thread| {
                let element = |index: [usize; N]| visit(index.to_index(), &mut *cells.address_unchecked(index));
                if on_gpu() {
                    thread.share(cells.len(), |number| element(unravel(number, shape)));
                } else {
                    // Whole rows at a time, which vectorise.
                    strided(0, cells.len(), shape[N - 1], |first| {
                        let mut index = unravel(first, shape);
                        for column in 0..shape[N - 1] {
                            index[N - 1] = column;
                            element(index);
                        }
                    });
                }
            });
        }
    }

    /// Calls `visit` with each number below `count`, and a tile that it may write anywhere, on its word that no two
    /// calls collide.
    #[inline(always)]
    pub fn scatter<T: Element, const N: usize>(
        &mut self,
        count: usize,
        tile: &mut Tile<'_, T, N>,
        visit: impl Fn(usize, Scatter<'_, T, N>),
    ) {
        let cells = tile.cells;
        self.range(count, |number| visit(number, Scatter { cells, borrow: PhantomData }));
    }

    /// Calls `visit` with each number below `count`, and a tile that it may update anywhere, atomically.
    #[inline(always)]
    pub fn atomically<T: Element, const N: usize>(
        &mut self,
        count: usize,
        tile: &mut Tile<'_, T, N>,
        visit: impl Fn(usize, Atomics<'_, T, N>),
    ) {
        let cells = tile.cells;
        self.range(count, |number| visit(number, Atomics { cells, in_tile: true, borrow: PhantomData }));
    }
}
