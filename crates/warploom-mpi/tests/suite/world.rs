//! Communicators, threads, long messages, and buffers that go straight from a device.

use std::process::Command;

use warploom::prelude::*;
use warploom_mpi::mpi::topology::Color;
use warploom_mpi::mpi::traits::*;
use warploom_mpi::{Setup, World, mpi};

use crate::launch::{Outcome, expect_success, is_rank, succeed};

#[test]
fn it_runs_on_the_callers_communicator_and_leaves_its_messages_alone() {
    if !is_rank() {
        return expect_success(4, &[]);
    }
    let universe = mpi::initialize().unwrap();
    let rank = universe.world().rank();
    let half = universe.world().split_by_color(Color::with_value(rank % 2)).unwrap();
    let partner = half.process_at_rank(1 - half.rank());
    mpi::request::scope(|scope| {
        let mine = partner.immediate_send(scope, &rank);
        for _ in 0..2 {
            let setup = Setup { communicator: Some(&half), device: Some("cpu") };
            let found = setup.run(|world| Ok((world.size(), world.combine(rank, Sum)?)));
            assert_eq!(found, (2, 2 + 2 * (rank % 2)));
        }
        assert_eq!(partner.receive::<i32>().0, rank ^ 2);
        mine.wait();
    });
}

#[test]
fn ranks_share_the_cores() {
    succeed("cpu", &[1, 2, 3], |world| {
        let cores = std::thread::available_parallelism()?.get();
        assert_eq!(rayon::current_num_threads(), (cores / world.size()).max(1));
        Ok(())
    });
}

#[test]
fn a_message_may_have_over_two_billion_elements() {
    succeed("cpu", &[2], |world| {
        let mut bytes = vec![0_u8; (1 << 31) + 5];
        let marks = [0, (1 << 30) - 1, 1 << 30, (1 << 31) - 1, 1 << 31, (1 << 31) + 4];
        if world.rank() == 1 {
            (1..).zip(marks).for_each(|(mark, at)| bytes[at] = mark);
        }
        world.broadcast(&mut bytes, 1)?;
        assert_eq!(marks.map(|at| bytes[at]), [1, 2, 3, 4, 5, 6]);
        Ok(())
    });
}

/// Runs `work` under an MPI that says it takes device memory, both with that offer accepted and declined.
fn with_a_willing_mpi(device: &str, work: fn(&World) -> Outcome) {
    if is_rank() {
        return succeed(device, &[], work);
    } else if warploom_testkit::device(device).is_none() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("yes.cpp"), folder.path().join("yes.so"));
    std::fs::write(&source, "extern \"C\" int MPIX_Query_cuda_support() { return 1; }").unwrap();
    assert!(Command::new("c++").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status().unwrap().success());
    for pinned in ["0", "1"] {
        expect_success(2, &[("LD_PRELOAD", library.to_str().unwrap()), ("WARPLOOM_MPI_PINNED", pinned)]);
    }
}

mod buffers_go_straight_from_the_device_if_mpi_says_that_they_can {
    use std::env::var;

    use warploom::Platform;

    /// Its memory is the host's, so any MPI can take it.
    #[test]
    fn emulated32() {
        super::with_a_willing_mpi("emulated32", |world| {
            assert_eq!(world.takes_device_memory(), var("WARPLOOM_MPI_PINNED")? == "0");
            crate::grids::check_ghosts(world, [7, 5], [2, 1], [true, false], true)?;
            crate::matrices::check_product(world, [23, 23], [2, 2])
        });
    }

    /// The library may not live up to its word, so nothing is sent.
    #[test]
    fn gpu() {
        super::with_a_willing_mpi("gpu", |world| {
            if world.stream().device().properties().is_some_and(|gpu| gpu.platform == Platform::Cuda) {
                assert_eq!(world.takes_device_memory(), var("WARPLOOM_MPI_PINNED")? == "0");
            }
            Ok(())
        });
    }
}
