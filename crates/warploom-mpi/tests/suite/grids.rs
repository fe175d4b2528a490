//! Ghosts against their definition, and the heat example against the one for a single process.

use std::array::from_fn;

use warploom::prelude::*;
use warploom_mpi::{Grid, GridArray, GridOptions, World};
use warploom_testkit::assert_refused;

use crate::launch::Outcome;

#[allow(dead_code)]
#[path = "../../examples/distributed_heat.rs"]
mod distributed_heat;
#[allow(dead_code)]
#[path = "../../../warploom/examples/heat.rs"]
mod heat;

/// Reads the two farthest corners of a cell's neighbourhood, and counts its calls in the lowest digit.
#[kernel]
fn reach(#[index] [i, j]: [usize; 2], next: &mut u64, u: View<u64, 2>, by: [usize; 2]) {
    *next += 1 + 10 * u[[i - by[0], j - by[1]]] + 10_000 * u[[i + by[0], j + by[1]]];
}

/// Every index of a shape, in row-major order.
fn indices<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    let index = move |at: usize| from_fn(|axis| at / shape[axis + 1..].iter().product::<usize>() % shape[axis]);
    (0..shape.iter().product()).map(index)
}

/// Counts a box's cells from 1, and gives 0 beyond its ends.
fn label<const N: usize>(cell: [isize; N], shape: [usize; N], periodic: [bool; N]) -> u64 {
    let step = |position: isize, axis: usize| {
        let extent = shape[axis] as isize;
        (periodic[axis] || (0..extent).contains(&cell[axis])).then(|| position * extent + cell[axis].rem_euclid(extent))
    };
    (0..N).try_fold(0, step).map_or(0, |position| position as u64 + 1)
}

pub fn check_ghosts<const N: usize>(
    world: &World,
    shape: [usize; N],
    ghosts: [usize; N],
    periodic: [bool; N],
    corners: bool,
) -> Outcome {
    let label = |cell: [usize; N]| label(cell.map(|at| at as isize), shape, periodic);
    let whole = Array::from_fn(shape, label, world.stream())?;
    // The choice of its own, all ranks along the last axis, and with four also two along each end.
    let fixed = [
        from_fn(|axis| usize::from(axis + 1 < N)),
        from_fn(|axis| if axis == 0 { 0 } else { 1 + usize::from(axis + 1 == N && world.size() == 4) }),
    ];
    for ranks in [[0; N], fixed[0], fixed[1]] {
        let grid = Grid::new(world, shape, GridOptions { ghosts, periodic, ranks, corners })?;
        let mut u = GridArray::scatter(&grid, Some(whole.view()))?;
        u.exchange()?;
        let owned = grid.owned();
        let expected = |index: [usize; N]| {
            let ghost_axes = (0..N).filter(|&axis| !owned[axis].contains(&index[axis])).count();
            let is_filled = owned.iter().all(|range| !range.is_empty()) && (corners || ghost_axes < 2);
            if is_filled { label(grid.frame().global(index)) } else { 0 }
        };
        let expected: Vec<_> = indices(u.local().shape()).map(expected).collect();
        assert_eq!(u.local().to_vec(world.stream())?, expected, "{shape:?} {:?}", grid.options());
        if let Some(gathered) = u.gather()? {
            assert_eq!(gathered.as_slice()?, whole.to_vec(world.stream())?);
        }
    }
    Ok(())
}

on_ranks! {
    fn ghosts_are_copies_of_their_cells(world) {
        check_ghosts(world, [10], [1], [false], true)?;
        check_ghosts(world, [3], [7], [true], true)?;
        check_ghosts(world, [0], [1], [true], true)?;
        check_ghosts(world, [7, 5], [2, 3], [true, false], true)?;
        check_ghosts(world, [2, 3], [1, 1], [true, true], true)?;
        check_ghosts(world, [9, 9], [0, 2], [true, true], false)?;
        if world.stream().device().is_cpu() {
            check_ghosts(world, [5, 6, 7], [1, 2, 1], [true, false, true], true)?;
            check_ghosts(world, [5, 6, 7], [1, 2, 1], [true, true, true], false)?;
            check_ghosts(world, [3, 2, 2, 1, 2, 3], [1; 6], [true, false, true, true, false, true], true)?;
        }
        let options = GridOptions::default();
        assert_refused(Grid::new(world, [9, 9], GridOptions { ranks: [5, 0], ..options }), "cannot form a grid of [5, 0]");
        assert_refused(Grid::new(world, [1 << 40; 2], options), "over 2^62 cells");
        let wound = GridOptions { ghosts: [1 << 29; 2], periodic: [true; 2], ..options };
        assert_refused(Grid::new(world, [1; 2], wound), "pieces");
    }

    fn an_overlapped_stencil_covers_each_cell_once(world) {
        for (shape, ghosts, periodic) in [([13, 11], [2, 1], [true; 2]), ([3, 9], [2, 3], [false, true])] {
            let ranks = [0, if world.size() == 4 { 2 } else { 1 }];
            let grid = Grid::new(world, shape, GridOptions { ghosts, periodic, ranks, corners: true })?;
            let label = |cell: [usize; 2], sign: isize| {
                label(from_fn(|axis| cell[axis] as isize + sign * ghosts[axis] as isize), shape, periodic)
            };
            let (mut u, mut next) = (GridArray::from_fn(&grid, |cell| label(cell, 0))?, GridArray::zeros(&grid)?);
            u.exchange_and((.., 1..8), |u, cells| reach(&mut next, u, ghosts).over(cells).run(world.stream()))?;

            let inside = |at: [usize; 2]| 1 + 10 * label(at, -1) + 10_000 * label(at, 1);
            let cell = |at: [usize; 2]| if (1..8).contains(&at[1]) { inside(at) } else { 0 };
            let expected: Vec<_> = indices(shape).map(cell).collect();
            let hottest = next.reduce(MaxAt)?;
            assert_eq!((Some(&hottest.value), expected[hottest.position]), (expected.iter().max(), hottest.value));
            if let (Some(whole), Some(row)) = (next.gather()?, next.gather_within((2..3, 1..))?) {
                assert_eq!(whole.as_slice()?, expected);
                assert_eq!(row.as_slice()?, &expected[2 * shape[1] + 1..3 * shape[1]]);
            }
            assert_refused(next.gather_within((.., ..99)), "cannot gather");
        }
    }

    fn heat_has_the_bits_of_one_process(world) {
        let host = Device::cpu().stream()?;
        for (side, steps) in [(23, 12), (3, 2), (1, 1)] {
            let start = distributed_heat::start(world, side)?;
            let (before, after) = (start.gather()?, distributed_heat::advance(start, steps)?.gather()?);
            let Some((before, after)) = before.zip(after) else { continue };
            let bits = |u: &Array<f32, 3>| u.as_slice().map(|u| u.iter().map(|u| u.to_bits()).collect::<Vec<_>>());
            assert_eq!(bits(&after)?, bits(&heat::advance(before, steps, &host)?)?);
            let picture = tempfile::NamedTempFile::new()?;
            let (_, hottest) = heat::simulate(side, steps, picture.path(), &host)?;
            assert_eq!(after.as_slice()?.iter().copied().fold(0.0, f32::max), hottest);
        }
    }
}
