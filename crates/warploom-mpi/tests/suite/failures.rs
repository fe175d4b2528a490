//! One rank fails in some way, and the job ends with its message.

use warploom::prelude::*;
use warploom_mpi::{Grid, GridArray, GridOptions, World};

use crate::launch::{Outcome, fail, succeed};

#[kernel]
fn shift(#[index] i: usize, next: &mut f64, u: View<f64, 1>, by: usize) {
    *next = u[i + by];
}

fn step_out_of_bounds_on_rank_1(world: &World) -> Outcome {
    let grid = Grid::new(world, [30], GridOptions::default())?;
    let (mut u, mut next) = (GridArray::zeros(&grid)?, GridArray::zeros(&grid)?);
    for step in 0.. {
        let by = if (step, world.rank()) == (3, 1) { 100 } else { 1 };
        u.exchange_and([..], |u, cells| shift(&mut next, u, by).over(cells).run(world.stream()))?;
    }
    Ok(())
}

mod a_fault_during_an_exchange {
    macro_rules! on {
        ($($device:ident $ranks:literal)*) => {$(
            #[test]
            fn $device() {
                let message = "error: rank 1: kernel `shift` read `u` out of bounds";
                super::fail(stringify!($device), $ranks, super::step_out_of_bounds_on_rank_1, message);
            }
        )*};
    }
    on!(cpu 3 emulated32 3 gpu 2);
}

#[test]
fn a_fault_that_nobody_reads() {
    let work = |world: &World| {
        let (u, mut next) = (Array::zeros(2, world.stream())?, Array::zeros(2, world.stream())?);
        Ok(shift(&mut next, &u, world.rank()).run(world.stream())?)
    };
    fail("emulated32", 2, work, "error: rank 1: kernel `shift`");
}

#[test]
fn an_early_return() {
    let work = |world: &World| {
        let value: u32 = ["1", "2", "three", "4"][world.rank()].parse()?;
        Ok(world.combine(value, Sum).map(drop)?)
    };
    fail("cpu", 4, work, "error: rank 2: invalid digit");
}

#[test]
fn a_panic_while_messages_travel() {
    let work = |world: &World| {
        let mut u = GridArray::<f64, 2>::zeros(&Grid::new(world, [9, 9000], GridOptions::default())?)?;
        loop {
            u.exchange_and([..; 2], |_, _| if world.is_root() { panic!("no more coffee") } else { Ok(()) })?;
        }
    };
    fail("cpu", 2, work, "error: rank 0: panicked: no more coffee");
}

#[test]
fn a_failure_of_all_is_printed_once() {
    let printed = fail("cpu", 4, |_| Err("no input".into()), "error: rank 0: no input");
    assert!(printed.matches("no input").count() <= 1 && !printed.contains("MPI_ABORT"), "{printed}");
}

#[test]
fn a_grid_that_differs() {
    let work = |world: &World| {
        let grid = Grid::new(world, [10 + world.rank() / 2], GridOptions::default())?;
        Ok(GridArray::filled(&grid, 1)?.reduce(Sum).map(drop)?)
    };
    fail("cpu", 3, work, "error: rank 2: all ranks need the same grid, but rank 0 has ([10]");
}

#[test]
fn calls_that_differ() {
    let work = |world: &World| {
        Ok(if world.is_root() { world.combine(true, All).map(drop) } else { world.combine(7_u8, Max).map(drop) }?)
    };
    fail("cpu", 2, work, "is in another collective call");
}

#[test]
fn an_agreed_error_reaches_all_and_may_be_handled() {
    succeed("cpu", &[3], |world| {
        let error = world.agree(if world.rank() == 1 { Err("bad mesh") } else { Ok(()) }).unwrap_err();
        assert_eq!(error.to_string(), "rank 1: bad mesh");
        assert_eq!(world.combine(1, Sum).unwrap_err().to_string(), "rank 1: bad mesh");
        Ok(())
    });
}
