//! State that lasts from one phase to the next in a GPU thread's registers.

use std::marker::PhantomData;

use warploom_codegen::{Constant, Type};

use super::Team;
use super::builtin::{require_threads, strided};
use crate::lang::{DeviceType, Element, on_gpu};
use crate::parameter::unravel;
use crate::{Coordinates, Tile, ViewMut, device};

/// One value for each of `N` work items, which only that item's calls can reach. [`Team::private`] makes it.
///
/// On a GPU an item is a thread, which keeps its value in registers. On the CPU the one thread has them all.
pub struct Private<T, const N: usize>([T; N]);

// SAFETY: a GPU thread holds only its own item. Device code has no other way into it than `fill` and `item`, and it
// is no `Element`, so its bytes never pass between devices.
unsafe impl<T: Element, const N: usize> DeviceType for Private<T, N> {
    fn describe() -> Type {
        <[T; 1]>::describe()
    }

    fn constant(&self) -> Constant {
        unreachable!("only a team makes one")
    }
}

/// To the translator, a slice is any aggregate of its arguments.
#[device(builtin = Slice)]
#[inline(always)]
fn fill<T: Element, const N: usize>(value: T) -> Private<T, N> {
    Private([value; N])
}

#[device(builtin = Cast)]
#[inline(always)]
fn items<T: Element, const N: usize>(private: &mut Private<T, N>) -> &mut [T] {
    &mut private.0
}

/// The value of an item, which on a GPU is this thread's.
///
/// # Safety
///
/// The item is below `N`.
#[device]
#[inline(always)]
unsafe fn item<T: Element, const N: usize>(private: &mut Private<T, N>, item: usize) -> &mut T {
    // SAFETY: the caller's promise.
    unsafe { items(private).get_unchecked_mut(if on_gpu() { 0 } else { item }) }
}

#[device]
impl<I: Element> Team<I> {
    /// Gives each of `N` work items a value of its own, as in `team.private::<f32, 256>(0.0)`.
    ///
    /// The team then has `N` threads, unless it is [asked](crate::Launch::team_size) for more.
    ///
    /// Together the values take at most 128 KB, so that a CPU thread's stack holds them in a debug build too:
    ///
    /// ```compile_fail,E0080
    /// # use warploom::prelude::*;
    /// #[kernel]
    /// fn hoard(#[index] team: Team) {
    ///     let _values = team.private::<[f64; 512], 1024>([0.0; 512]);
    /// }
    /// # hoard().over(1).run(&Device::cpu().stream().unwrap()).unwrap();
    /// ```
    #[inline(always)]
    pub fn private<T: Element, const N: usize>(&self, value: T) -> Private<T, N> {
        require_threads(
            const {
                assert!(N >= 1 && N <= 1024, "a team has 1 to 1024 work items");
                assert!(N * size_of::<T>() <= 128 << 10, "private values take at most 128 KB together; use scratch");
                N
            },
        );
        fill::<T, N>(value)
    }

    /// Calls `visit` with the number of each work item, and its value.
    #[inline(always)]
    pub fn update<S: Element, const ITEMS: usize>(
        &mut self,
        private: &mut Private<S, ITEMS>,
        visit: impl Fn(usize, &mut S),
    ) {
        // SAFETY: there is a thread for each item, and only phases reach what differs between them.
        unsafe {
            self.threads(|thread| {
                let (first, step) = (thread.id(), if on_gpu() { ITEMS } else { 1 });
                thread.attempt(|| strided(first, ITEMS, step, |number| visit(number, item(private, number))));
            });
        }
    }

    /// As [`each`](Self::each), with a work item's value too. Elements are dealt to the items in turn, in row-major
    /// order, and an item visits its own in that order.
    #[inline(always)]
    pub fn each_with<T: Element, S: Element, const N: usize, const ITEMS: usize>(
        &mut self,
        tile: &mut Tile<'_, T, N>,
        private: &mut Private<S, ITEMS>,
        visit: impl Fn(<[usize; N] as Coordinates>::Index, &mut T, &mut S),
    ) where
        [usize; N]: Coordinates,
    {
        let cells = tile.cells;
        self.update(private, |number, own| {
            strided(number, cells.len(), ITEMS, |position| {
                let index = unravel(position, cells.shape);
                // SAFETY: each index goes to one item, and nothing else reaches the tile while it is borrowed.
                visit(index.to_index(), unsafe { &mut *cells.address_unchecked(index) }, own);
            });
        });
    }

    /// Cuts a tile into a `grid` of blocks of one shape, and gives each work item its block, in row-major order, with
    /// its value. Blocks are clipped to the tile, so some may be empty.
    #[inline(always)]
    #[track_caller]
    pub fn each_block<T: Element, S: Element, const N: usize, const ITEMS: usize>(
        &mut self,
        tile: &mut Tile<'_, T, N>,
        private: &mut Private<S, ITEMS>,
        grid: [usize; N],
        block: [usize; N],
        visit: impl Fn(ViewMut<'_, T, N>, &mut S),
    ) {
        let (whole, mut blocks) = (tile.cells, 1usize);
        #[unroll]
        for axis in 0..N {
            blocks = blocks.saturating_mul(grid[axis]);
        }
        let items = ITEMS;
        assert!(blocks == items, "a grid of {grid:?} does not have a block for each of {items} items");
        self.update(private, |number, own| {
            let (mut cells, mut start, mut inside) = (whole, unravel(number, grid), true);
            #[unroll]
            for axis in 0..N {
                start[axis] = start[axis].saturating_mul(block[axis]);
                cells.shape[axis] = block[axis].min(whole.shape[axis].saturating_sub(start[axis]));
                inside &= start[axis] < whole.shape[axis];
            }
            if inside {
                // SAFETY: the index is in bounds. Blocks do not overlap, and nothing else reaches the borrowed tile.
                cells.pointer = unsafe { whole.address_unchecked(start) };
            }
            visit(ViewMut { cells, borrow: PhantomData }, own);
        });
    }
}
