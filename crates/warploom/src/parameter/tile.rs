//! `Tile`: the elements that belong to one team, and the cutting of an array into such chunks.

use std::marker::PhantomData;
use std::ops::Index;

use super::cells::view_methods;
use super::element::following;
use super::{Arg, Arguments, Bind, Binding, Cells, Locate, Located, Ownership, Point, Position, Role};
use crate::lang::Element;
use crate::team::note_tile_read;
use crate::{ArrayBase, ArrayViewMut, MAX_RANK, Shape, StorageMut, device};

/// Why a tile of several axes is refused: its elements are numbered in 32 bits.
pub(super) const TOO_LARGE: &str = "is a tile of 2^32 elements or more";

/// The elements that belong to one [`Team`](crate::Team). Any of its code reads them, as `tile[i]` or `tile[[i, j]]`;
/// only a phase writes them.
///
/// The caller passes [`array.tiles(shape)`](ArrayBase::tiles), a [`Scratch`](crate::Scratch), or rows
/// [cut by offsets](crate::Offsets::cut).
#[device]
pub struct Tile<'a, T, const N: usize = 1> {
    pub(crate) cells: Cells<T, N>,
    pub(super) origin: [usize; N],
    pub(super) borrow: PhantomData<&'a mut T>,
}

view_methods!(Tile);

#[device]
impl<T: Element, const N: usize> Tile<'_, T, N> {
    /// Where its first element is in the array that it was cut from; zeros for scratch.
    #[inline(always)]
    pub fn origin(&self) -> [usize; N] {
        self.origin
    }

    /// The address of an element, for [`Team::threads`](crate::Team::threads).
    #[inline(always)]
    #[track_caller]
    pub fn address(&self, index: [usize; N]) -> *mut T {
        self.cells.address(index)
    }

    /// The address of an element, without a bounds check.
    ///
    /// # Safety
    ///
    /// The index is in bounds.
    #[inline(always)]
    pub unsafe fn address_unchecked(&self, index: [usize; N]) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { self.cells.address_unchecked(index) }
    }

    #[inline(always)]
    #[track_caller]
    fn element<P: Position<N>>(&self, index: P) -> &T {
        note_tile_read();
        // SAFETY: a phase that writes the tile borrows it mutably, and a barrier lies between that and any read.
        unsafe { &*self.cells.address(index.coordinates()) }
    }
}

#[device]
impl<T: Element, const N: usize> Index<[usize; N]> for Tile<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        self.element(index)
    }
}

#[device]
impl<T: Element> Index<usize> for Tile<'_, T, 1> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        self.element(index)
    }
}

/// A mutable array in chunks, one for each team. [`ArrayBase::tiles`] makes it, and a kernel takes it as a [`Tile`].
#[derive(Debug)]
pub struct Tiles<'a, T: Element, const N: usize = 1> {
    array: ArrayViewMut<'a, T, N>,
    tile: [usize; N],
}

impl<'a, T: Element, const N: usize> Tiles<'a, T, N> {
    /// As [`ArrayBase::tiles`], for a view that is given up.
    pub fn new(array: impl Into<ArrayViewMut<'a, T, N>>, tile: impl Shape<N>) -> Self {
        Self { array: array.into(), tile: tile.extents() }
    }
}

impl<T: Element, const N: usize, S: StorageMut> ArrayBase<T, N, S> {
    /// Cuts it into chunks of a shape, one for each team of a launch. Those at the far edges are clipped.
    pub fn tiles(&mut self, tile: impl Shape<N>) -> Tiles<'_, T, N> {
        Tiles::new(self.view_mut(), tile)
    }
}

/// It starts as a `Follow` does, whose strides only tell planning which axis is the fastest.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Chunks<T, const N: usize> {
    pub pointer: *mut T,
    pub strides: [isize; MAX_RANK],
    pub whole: Cells<T, N>,
    pub tile: [usize; N],
}

// SAFETY: chunks do not overlap, and the indices of a mutable view never meet.
#[device]
unsafe impl<T: Element, const N: usize> Locate for Chunks<T, N> {
    type Value = Tile<'static, T, N>;

    #[inline(always)]
    unsafe fn locate(self, point: Point, hint: u8) -> Tile<'static, T, N> {
        let (mut cells, mut origin) = (self.whole.specialised(hint), [0; N]);
        #[unroll]
        for axis in 0..N {
            origin[axis] = point[axis] as usize * self.tile[axis];
            cells.shape[axis] = self.tile[axis].min(cells.shape[axis] - origin[axis]);
        }
        // SAFETY: the point is a chunk's, and no chunk is empty.
        cells.pointer = unsafe { cells.address_unchecked(origin) };
        Tile { cells, origin, borrow: PhantomData }
    }
}

impl<T: Element, const N: usize> Arg<fn(Tile<T, N>)> for Tiles<'_, T, N> {
    #[inline]
    fn binding(self) -> impl Binding<fn(Tile<T, N>)> {
        Chunked(self)
    }
}

struct Chunked<'a, T: Element, const N: usize>(Tiles<'a, T, N>);

// SAFETY: its parameter gives a `Tile`.
unsafe impl<T: Element, const N: usize> Binding<fn(Tile<T, N>)> for Chunked<'_, T, N> {}

// SAFETY: it writes the `Chunks` of the array that it declares, and keeps the index to those that there are.
unsafe impl<T: Element, const N: usize> Bind for Chunked<'_, T, N> {
    type Parameter = Located<Chunks<T, N>, false>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let (chunks, hint, role) = chunks_of(&self.0, arguments);
        let offset = arguments.push(chunks);
        arguments.finish(offset, hint, role);
    }
}

/// Checks and declares the tiles, and gives their leaf's raw struct, hint and role.
#[inline(always)]
pub(super) fn chunks_of<'a, T: Element, const N: usize>(
    Tiles { array, tile }: &'a Tiles<'_, T, N>,
    arguments: &mut Arguments<'a>,
) -> (Chunks<T, N>, u8, Role) {
    const { assert!(N >= 1, "a tile has 1 to 6 axes") };
    let whole = Cells::new(array.pointer(), array.shape(), array.strides());
    if tile.contains(&0) {
        arguments.refuse("is cut into tiles with an extent of 0");
    } else if N > 1 && tile.iter().zip(whole.shape).map(|(&tile, all)| tile.min(all)).product::<usize>() >> 32 != 0 {
        arguments.refuse(TOO_LARGE);
    }
    let (follow, mut role) = following(array, N, true, Ownership::Row);
    if let Role::Follows(follower) = &mut role {
        follower.shape.iter_mut().zip(tile).for_each(|(extent, &tile)| *extent = extent.div_ceil(tile.max(1)));
    }
    arguments.reach(array.usage(true));
    arguments.claim_for_team();
    (Chunks { pointer: whole.pointer, strides: follow.strides, whole, tile: *tile }, whole.hint(), role)
}
