//! A box that is split over a grid of ranks, with layers of ghost cells around each part.

mod array;
mod halo;
mod ranks;

use std::array::from_fn;
use std::ops::Range;
use std::rc::Rc;

pub use array::GridArray;
use halo::Halo;
use warploom::prelude::*;
use warploom::{Ranges, Result};

use crate::World;
use crate::partition::even_start;

/// A range of each axis.
pub type Region<const N: usize> = [Range<usize>; N];

/// How a [`Grid`] is split and what surrounds each part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridOptions<const N: usize> {
    /// The ghost layers on both sides of each axis; by default one. They may be wider than a rank's part.
    pub ghosts: [usize; N],
    /// Which axes wrap around; by default none. Ghosts beyond the ends of the others are yours to set.
    pub periodic: [bool; N],
    /// The ranks along each axis. Zeros, the default, are chosen so that little is exchanged.
    pub ranks: [usize; N],
    /// Whether ghosts at edges and corners are exchanged; by default they are. A star-shaped stencil needs none.
    pub corners: bool,
}

impl<const N: usize> Default for GridOptions<N> {
    fn default() -> Self {
        Self { ghosts: [1; N], periodic: [false; N], ranks: [0; N], corners: true }
    }
}

/// Tells a kernel where its rank's arrays lie in the whole box.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Frame<const N: usize> {
    /// The global index of local index zero, which may have wrapped below zero.
    origin: [usize; N],
    shape: [usize; N],
}

#[device]
impl<const N: usize> Frame<N> {
    /// The global index of a local one. For a ghost before the start of the box it wraps, and `as isize` is right.
    #[inline(always)]
    pub fn global(&self, local: [usize; N]) -> [usize; N] {
        std::array::from_fn(|axis| local[axis].wrapping_add(self.origin[axis]))
    }

    /// How many cells of the whole box come before an owned one, in row-major order.
    #[inline(always)]
    pub fn position(&self, local: [usize; N]) -> usize {
        let global = self.global(local);
        (0..N).fold(0, |position: usize, axis| position * self.shape[axis] + global[axis])
    }

    /// The extents of the whole box.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }
}

/// The arithmetic of a grid, for any rank. Ranks are numbered through it in row-major order.
#[derive(Clone, Copy)]
struct Split<const N: usize> {
    shape: [usize; N],
    /// With every number of ranks chosen.
    options: GridOptions<N>,
}

impl<const N: usize> Split<N> {
    fn coordinates(&self, rank: usize) -> [usize; N] {
        let ranks = self.options.ranks;
        from_fn(|axis| rank / ranks[axis + 1..].iter().product::<usize>() % ranks[axis])
    }

    fn run(&self, axis: usize, coordinate: usize) -> Range<usize> {
        let start = |coordinate| even_start(self.shape[axis], 1, coordinate, self.options.ranks[axis]);
        start(coordinate)..start(coordinate + 1)
    }

    fn part(&self, rank: usize) -> Region<N> {
        let coordinates = self.coordinates(rank);
        from_fn(|axis| self.run(axis, coordinates[axis]))
    }
}

/// A box of `N` axes, of which each rank owns a part. Clones are the same grid.
///
/// *Global* indices count from the box's corner. Kernels use *local* ones, which count from the corner of this rank's
/// ghosts. See [`GridArray`] for an example.
#[derive(Clone)]
pub struct Grid<'w, const N: usize> {
    world: &'w World,
    split: Split<N>,
    part: Region<N>,
    halo: Rc<Halo<N>>,
}

impl<'w, const N: usize> Grid<'w, N> {
    /// Splits a box. If an axis has fewer cells than ranks, some own nothing. Collective.
    pub fn new(world: &'w World, shape: [usize; N], options: GridOptions<N>) -> Result<Self> {
        const { assert!(N >= 1 && N <= warploom::MAX_RANK, "a grid has from 1 to 6 axes") };
        world.link.check_same("grid", (shape, options))?;
        let padded = |axis: usize| shape[axis].saturating_add(options.ghosts[axis].saturating_mul(2)).max(1);
        if (0..N).map(padded).fold(1, usize::saturating_mul) > 1 << 62 {
            refuse!("a grid of {shape:?} with {:?} ghosts has over 2^62 cells", options.ghosts);
        }
        let Some(ranks) = ranks::choose(shape, &options, world.size()) else {
            refuse!("{} ranks cannot form a grid of {:?}", world.size(), options.ranks);
        };
        let split = Split { shape, options: GridOptions { ranks, ..options } };
        Ok(Self { world, split, part: split.part(world.rank()), halo: Halo::new(&split, world.rank())?.into() })
    }

    /// The ranks.
    pub fn world(&self) -> &'w World {
        self.world
    }

    /// The extents of the whole box.
    pub fn shape(&self) -> [usize; N] {
        self.split.shape
    }

    /// Its options, with the ranks that were chosen.
    pub fn options(&self) -> GridOptions<N> {
        self.split.options
    }

    /// The global indices of this rank's cells.
    pub fn part(&self) -> Region<N> {
        self.part.clone()
    }

    /// The local indices of this rank's cells, to launch over.
    pub fn owned(&self) -> Region<N> {
        self.owned_within(self.part())
    }

    /// The local indices of those of this rank's cells that lie within global bounds. There may be none.
    pub fn owned_within(&self, bounds: impl Ranges<N>) -> Region<N> {
        let bounds = bounds.within(self.shape());
        from_fn(|axis| {
            let (part, Range { start, end }) = (&self.part[axis], bounds[axis].clone());
            let local = |global: usize| global.clamp(part.start, part.end) - part.start + self.options().ghosts[axis];
            local(start)..local(end.max(start))
        })
    }

    /// A kernel's argument that turns local indices into global ones.
    pub fn frame(&self) -> Frame<N> {
        let origin = from_fn(|axis| self.part[axis].start.wrapping_sub(self.options().ghosts[axis]));
        Frame { origin, shape: self.shape() }
    }

    fn local_shape(&self) -> [usize; N] {
        from_fn(|axis| self.part[axis].len() + 2 * self.options().ghosts[axis])
    }

    /// Cuts a region of owned cells into a core that needs no other rank's ghosts, and the slabs around it.
    fn peel(&self, mut core: Region<N>) -> (Region<N>, Vec<Region<N>>) {
        let (GridOptions { ghosts, periodic, .. }, owned, mut slabs) = (self.options(), self.owned(), Vec::new());
        for axis in 0..N {
            let (part, extent, Range { start, end }) = (&self.part[axis], self.shape()[axis], core[axis].clone());
            let depth =
                |has_neighbour| if has_neighbour || (periodic[axis] && part.len() < extent) { ghosts[axis] } else { 0 };
            let low = (owned[axis].start + depth(part.start > 0)).clamp(start, end);
            let high = (owned[axis].end - depth(part.end < extent)).clamp(low, end);
            for side in [start..low, high..end] {
                core[axis] = side;
                slabs.push(core.clone());
            }
            core[axis] = low..high;
        }
        slabs.retain(|slab| cells(slab) > 0);
        (core, slabs)
    }
}

fn extents<const N: usize>(region: &Region<N>) -> [usize; N] {
    region.each_ref().map(|range| range.len())
}

fn cells<const N: usize>(region: &Region<N>) -> usize {
    extents(region).iter().product()
}
