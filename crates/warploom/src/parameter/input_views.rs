//! `InputViews`: the rows or tiles that a node's predecessors wrote.

use std::marker::PhantomData;
use std::mem::offset_of;

use super::array_arguments;
use super::links::{Links, Predecessors, predecessor_methods};
use super::position::unravel;
use super::row::{Rows, rows_of};
use super::tile::{Chunks, chunks_of};
use super::{Arg, Arguments, Bind, Binding, Cells, Locate, Located, Point, Role, Tile, Tiles, View, ViewMut};
use crate::lang::Element;
use crate::{ArrayViewMut, MAX_RANK, device};

/// The rows or tiles of a node's predecessors in a [`WorkGraph`](crate::WorkGraph), by edge position.
///
/// A kernel takes it in a pair with the node's own part. For `(ViewMut<T, N>, InputViews<T, N>)` the caller passes a
/// mutable array whose first axis is the node. For a team's `(Tile<T, N>, InputViews<T, N>)` it passes
/// [`array.tiles(shape)`](crate::ArrayBase::tiles), whose tiles are the nodes in row-major order.
#[device]
#[derive(Clone, Copy)]
pub struct InputViews<'a, T, const N: usize = 1> {
    predecessors: Predecessors,
    /// One of the two is in use, as the literal `tiled` says.
    rows: Rows<T, N>,
    chunks: Chunks<T, N>,
    tiled: bool,
    hint: u8,
    borrow: PhantomData<&'a T>,
}

predecessor_methods!([T: Element, const N: usize] InputViews<'_, T, N>);

#[device]
impl<'a, T: Element, const N: usize> InputViews<'a, T, N> {
    /// One predecessor's row or tile.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, input: usize) -> View<'a, T, N> {
        let node = self.predecessors.node(input);
        // SAFETY: each node has a part, and a predecessor has finished with its own.
        let cells = unsafe {
            if self.tiled {
                self.chunks.locate(tile_point(self.chunks, node), self.hint).cells
            } else {
                self.rows.locate([node as isize, 0, 0, 0, 0, 0], self.hint).cells
            }
        };
        View { cells: Cells { checked: true, ..cells }, borrow: PhantomData }
    }
}

/// Where the tile with a row-major number is among the tiles.
#[device]
#[inline(always)]
fn tile_point<T: Element, const N: usize>(chunks: Chunks<T, N>, node: usize) -> Point {
    let counts: [usize; N] = std::array::from_fn(|axis| chunks.whole.shape[axis].div_ceil(chunks.tile[axis]));
    let (index, mut point) = (unravel(node, counts), [0; MAX_RANK]);
    #[unroll]
    for axis in 0..N {
        point[axis] = index[axis] as isize;
    }
    point
}

/// The raw struct of a node's own part, which starts as a `Follow` does, and the links to the others'.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Parts<Own> {
    own: Own,
    links: Links,
}

#[inline(always)]
fn bind_parts<Own: Copy>(own: Own, hint: u8, role: Role, arguments: &mut Arguments<'_>) {
    let offset = arguments.push(Parts { own, links: Links::UNSET });
    Links::declare(offset + offset_of!(Parts<Own>, links), None, arguments);
    arguments.finish(offset, hint, role);
}

// SAFETY: a node writes only its own row, and reads only those of nodes that have finished.
#[device]
unsafe impl<T: Element, const N: usize> Locate for Parts<Rows<T, N>> {
    type Value = (ViewMut<'static, T, N>, InputViews<'static, T, N>);

    #[inline(always)]
    unsafe fn locate(self, point: Point, hint: u8) -> (ViewMut<'static, T, N>, InputViews<'static, T, N>) {
        let rows = self.own;
        let chunks = Chunks { pointer: rows.pointer, strides: rows.strides, whole: rows.row, tile: [1; N] };
        // SAFETY: only the graph pattern takes this leaf, and its points are nodes within the array.
        let (own, predecessors) = unsafe { (rows.locate(point, hint), self.links.of(point)) };
        (own, InputViews { predecessors, rows, chunks, tiled: false, hint, borrow: PhantomData })
    }
}

array_arguments!(mutable [const N: usize, const M: usize,] N, fn((ViewMut<T, M>, InputViews<T, M>)), , PassedRows::<_, N, M>);

struct PassedRows<'a, T, const N: usize, const M: usize>(ArrayViewMut<'a, T, N>);

// SAFETY: its parameter gives that pair.
unsafe impl<T: Element, const N: usize, const M: usize> Binding<fn((ViewMut<T, M>, InputViews<T, M>))>
    for PassedRows<'_, T, N, M>
{
}

// SAFETY: it writes the rows of the array that it declares, and has their links filled in.
unsafe impl<T: Element, const N: usize, const M: usize> Bind for PassedRows<'_, T, N, M> {
    type Parameter = Located<Parts<Rows<T, M>>, false>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        const { assert!(N == M + 1, "the array has one axis for the node, and then those of a node's own part") };
        let (rows, hint, role) = rows_of::<T, N, M>(&self.0, arguments);
        bind_parts(rows, hint, role, arguments);
    }
}

// SAFETY: a team writes only its own tile, and reads only those of nodes that have finished.
#[device]
unsafe impl<T: Element, const N: usize> Locate for Parts<Chunks<T, N>> {
    type Value = (Tile<'static, T, N>, InputViews<'static, T, N>);

    #[inline(always)]
    unsafe fn locate(self, point: Point, hint: u8) -> (Tile<'static, T, N>, InputViews<'static, T, N>) {
        let chunks = self.own;
        let rows = Rows { pointer: chunks.pointer, strides: chunks.strides, row: chunks.whole };
        // SAFETY: only the graph pattern takes this leaf, and its points are nodes that have a tile.
        let (own, predecessors) =
            unsafe { (chunks.locate(tile_point(chunks, point[0] as usize), hint), self.links.of(point)) };
        (own, InputViews { predecessors, rows, chunks, tiled: true, hint, borrow: PhantomData })
    }
}

impl<T: Element, const N: usize> Arg<fn((Tile<T, N>, InputViews<T, N>))> for Tiles<'_, T, N> {
    #[inline]
    fn binding(self) -> impl Binding<fn((Tile<T, N>, InputViews<T, N>))> {
        PassedTiles(self)
    }
}

struct PassedTiles<'a, T: Element, const N: usize>(Tiles<'a, T, N>);

// SAFETY: its parameter gives that pair.
unsafe impl<T: Element, const N: usize> Binding<fn((Tile<T, N>, InputViews<T, N>))> for PassedTiles<'_, T, N> {}

// SAFETY: it writes the chunks of the array that it declares, keeps the nodes to those, and has their links filled in.
unsafe impl<T: Element, const N: usize> Bind for PassedTiles<'_, T, N> {
    type Parameter = Located<Parts<Chunks<T, N>>, false>;

    #[inline(always)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let (chunks, hint, mut role) = chunks_of(&self.0, arguments);
        if let Role::Follows(follower) = &mut role {
            let tiles: usize = follower.shape.iter().product();
            if tiles >> 32 != 0 {
                arguments.refuse("is cut into 2^32 tiles or more, which is more than a graph has nodes");
            }
            (follower.rank, follower.shape) = (1, [tiles, 1, 1, 1, 1, 1]);
        }
        bind_parts(chunks, hint, role, arguments);
    }
}
