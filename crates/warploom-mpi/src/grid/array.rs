//! A value in each cell of a grid, and the exchange of its ghosts.

use warploom::prelude::*;
use warploom::{Ranges, Result, Zeroable};

use super::halo::Piece;
use super::{Frame, Grid, Region, cells, extents};
use crate::exchange::Exchange;
use crate::vector::stands_for_local;
use crate::{Placed, gather};

#[kernel]
fn place<T: Element, const N: usize>(#[index] index: [usize; N], value: &T, frame: Frame<N>) -> (T, usize) {
    (*value, frame.position(index))
}

/// An array over a [`Grid`]. Each rank has its own cells, and ghosts around them.
///
/// A reference to it is a kernel's argument, and stands for [`local`](Self::local).
///
/// ```no_run
/// use warploom::prelude::*;
/// use warploom_mpi::{Grid, GridArray, GridOptions};
///
/// #[kernel]
/// fn smooth(#[index] i: usize, next: &mut f64, u: View<f64, 1>) {
///     *next = (u[i - 1] + u[i + 1]) / 2.0;
/// }
///
/// warploom_mpi::run(|world| {
///     let ring = Grid::new(world, [1000], GridOptions { periodic: [true], ..GridOptions::default() })?;
///     let (mut u, mut next) = (GridArray::from_fn(&ring, |[i]| i as f64)?, GridArray::zeros(&ring)?);
///     u.exchange_and([..], |u, cells| smooth(&mut next, u).over(cells).run(world.stream()))?;
///     assert_eq!(next.reduce(Sum)?, u.reduce(Sum)?);
///     Ok(())
/// });
/// ```
pub struct GridArray<'w, T, const N: usize> {
    grid: Grid<'w, N>,
    local: Array<T, N>,
    /// Made at the first exchange, since many arrays never have one.
    exchange: Option<Exchange<T>>,
}

stands_for_local!([T: Element, const N: usize] GridArray<'_, T, N>, N);

impl<'w, T: Element, const N: usize> GridArray<'w, T, N> {
    /// One value in all cells and ghosts.
    pub fn filled(grid: &Grid<'w, N>, value: T) -> Result<Self> {
        let local = Array::filled(grid.local_shape(), value, grid.world.stream())?;
        Ok(Self { grid: grid.clone(), local, exchange: None })
    }

    /// Its grid.
    pub fn grid(&self) -> &Grid<'w, N> {
        &self.grid
    }

    /// This rank's cells and ghosts, by local index.
    pub fn local(&self) -> ArrayView<'_, T, N> {
        self.local.view()
    }

    /// The same, to write.
    pub fn local_mut(&mut self) -> ArrayViewMut<'_, T, N> {
        self.local.view_mut()
    }

    /// Folds all ranks' cells, without ghosts. Positions are row-major in the whole box. Collective.
    pub fn reduce<R: Reducer<T>>(&self, reducer: R) -> Result<R::Output> {
        let launch = place::<T, N>(&self.local, self.grid.frame()).over(self.grid.owned());
        self.grid.world.reduce(launch, Placed(reducer))
    }

    /// Makes each ghost a copy of the cell that it stands for. Collective.
    pub fn exchange(&mut self) -> Result<()> {
        self.exchange_during(|_| Ok(()))
    }

    /// Exchanges the ghosts, and has `compute` cover this rank's cells within the global `bounds`. Collective.
    ///
    /// `compute` gets the local array and some local indices. It is called for the cells that are at least the ghosts'
    /// width from any other rank's while the messages travel, and then for each slab around those. No call is empty.
    pub fn exchange_and(
        &mut self,
        bounds: impl Ranges<N>,
        mut compute: impl FnMut(ArrayView<'_, T, N>, Region<N>) -> Result<()>,
    ) -> Result<()> {
        let (core, slabs) = self.grid.peel(self.grid.owned_within(bounds));
        self.exchange_during(|local| if cells(&core) > 0 { compute(local, core) } else { Ok(()) })?;
        slabs.into_iter().try_for_each(|slab| compute(self.local.view(), slab))
    }

    fn exchange_during(&mut self, work: impl FnOnce(ArrayView<'_, T, N>) -> Result<()>) -> Result<()> {
        let Self { grid: Grid { world, halo, .. }, local, exchange } = self;
        let stream = world.stream();
        let exchange = match exchange {
            Some(exchange) => exchange,
            None => exchange.insert(Exchange::new(
                world,
                halo.sends.iter().map(|piece| (piece.to, cells(&piece.source))),
                halo.receives.iter().map(|piece| (piece.from, cells(&piece.target))),
            )?),
        };
        let mut rest = exchange.outgoing.array.view_mut();
        for Piece { source, .. } in &halo.sends {
            let packed;
            (packed, rest) = rest.split_at(0, cells(source))?;
            packed.reshaped(extents(source))?.copy_from(local.slice(source.clone())?, stream)?;
        }
        exchange.during(world, stream, || {
            halo.wraps.iter().try_for_each(|piece| wrap(local.view_mut(), piece, stream))?;
            work(local.view())
        })?;
        let mut rest = exchange.incoming.array.view();
        for Piece { target, .. } in &halo.receives {
            let packed;
            (packed, rest) = rest.split_at(0, cells(target))?;
            local.slice_mut(target.clone())?.copy_from(packed.reshaped(extents(target))?, stream)?;
        }
        Ok(())
    }
}

/// Copies cells to ghosts of the same array.
fn wrap<T: Element, const N: usize>(local: ArrayViewMut<'_, T, N>, piece: &Piece<N>, stream: &Stream) -> Result<()> {
    let (mut source, mut target) = (piece.source.clone(), piece.target.clone());
    let axis = (0..N).find(|&axis| source[axis] != target[axis]).expect("ghosts lie beside the cells");
    let is_upward = source[axis].start < target[axis].start;
    let upper = if is_upward { &mut target[axis] } else { &mut source[axis] };
    let (below, above) = local.split_at(axis, upper.start)?;
    *upper = 0..upper.len();
    let (from, to) = if is_upward { (below, above) } else { (above, below) };
    to.sliced(target)?.copy_from(from.slice(source)?, stream)
}

impl<'w, T: Element + Zeroable, const N: usize> GridArray<'w, T, N> {
    /// Zeros in all cells and ghosts.
    pub fn zeros(grid: &Grid<'w, N>) -> Result<Self> {
        Ok(Self { grid: grid.clone(), local: Array::zeros(grid.local_shape(), grid.world.stream())?, exchange: None })
    }

    /// Computes this rank's cells on the host, from their global indices. Ghosts are zero.
    pub fn from_fn(grid: &Grid<'w, N>, mut cell: impl FnMut([usize; N]) -> T) -> Result<Self> {
        let (mut array, stream) = (Self::zeros(grid)?, grid.world.stream());
        let global = |index: [usize; N]| cell(std::array::from_fn(|axis| grid.part[axis].start + index[axis]));
        array
            .local
            .slice_mut(grid.owned())?
            .copy_from(&Array::from_fn(extents(&grid.part), global, stream)?, stream)?;
        Ok(array)
    }

    /// Deals out an array that rank 0 has, on any device. The others' `whole` is ignored. Ghosts are zero. Collective.
    pub fn scatter(grid: &Grid<'w, N>, whole: Option<ArrayView<'_, T, N>>) -> Result<Self> {
        let mut array = Self::zeros(grid)?;
        let own = array.local.slice_mut(grid.owned())?;
        gather::scatter(grid.world, whole, grid.shape(), |rank| grid.split.part(rank), own)?;
        Ok(array)
    }

    /// The whole box in rank 0's host memory, and nothing on the others. Collective.
    pub fn gather(&self) -> Result<Option<Array<T, N>>> {
        self.gather_within([const { .. }; N])
    }

    /// As [`gather`](Self::gather), but only the cells within global bounds, such as a plane to draw. Collective.
    pub fn gather_within(&self, bounds: impl Ranges<N>) -> Result<Option<Array<T, N>>> {
        let (grid, shape) = (&self.grid, self.grid.shape());
        let bounds = bounds.within(shape);
        grid.world.link.check_same("bounds", &bounds)?;
        if bounds.iter().zip(shape).any(|(range, extent)| range.start > range.end || range.end > extent) {
            refuse!("cannot gather {bounds:?} from a grid of {shape:?}");
        }
        let part = |rank| {
            let part = grid.split.part(rank);
            std::array::from_fn(|axis| {
                let inside = |at: usize| at.clamp(bounds[axis].start, bounds[axis].end) - bounds[axis].start;
                inside(part[axis].start)..inside(part[axis].end)
            })
        };
        gather::gather(grid.world, extents(&bounds), part, self.local.slice(grid.owned_within(bounds.clone()))?)
    }
}
