//! A fault in one thread ends its team, and a launch that cannot run is refused before it writes.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::on_every_device;

use crate::assert_fails;

/// A sum whose join faults on reaching 13 exactly.
#[device]
struct Wary;

#[device]
impl Reducer<u32> for Wary {
    type Accumulator = u32;
    type Output = u32;

    fn identity() -> u32 {
        0
    }

    fn lift(value: u32, _: usize) -> u32 {
        value
    }

    fn join(left: u32, right: u32) -> u32 {
        assert!(left + right != 13, "an unlucky sum");
        left + right
    }

    fn finish(total: u32) -> u32 {
        total
    }
}

/// Team 2 faults at the place numbered `place`, mostly in a single thread. `x` has one element, which is 1.
#[kernel]
fn stumble(#[index] mut team: Team, mut out: Tile<u32>, x: &[u32], place: usize) -> u32 {
    let place = if team.index() == 2 { place } else { usize::MAX };
    let read = |here: usize, i: usize| x[(here == place && i == 0) as usize];
    team.range(100, |i| assert!(read(0, i ^ 77) == 1));
    let one = team.once(|| read(1, 0)) * read(2, 0);
    let hundred = team.reduce(100, Sum, |i| read(3, i));
    team.reduce(100, Wary, |i| if place == 4 && i < 2 { 6 + i as u32 } else { 0 });
    // SAFETY: all threads make the same calls, and use nothing that is shuffled.
    unsafe {
        team.threads(|thread| {
            let (id, last) = (thread.id(), thread.count() - 1);
            thread.attempt(|| assert!(read(5, id) == 1));
            thread.ballot(true);
            thread.barrier_any(id == last);
        });
    }
    team.each(&mut out, |_, out| *out = one);
    hundred
}

/// One thread ends on its own, between meetings.
#[kernel]
fn desert(#[index] mut team: Team, x: &[u32], deserter: usize) -> u32 {
    // SAFETY: all threads that are left make the same calls, and use nothing that is shuffled.
    unsafe {
        team.threads(|thread| {
            let value = x[(thread.id() == deserter % thread.count()) as usize];
            thread.shuffle(value, 0);
            thread.barrier();
        });
    }
    1
}

#[kernel]
fn fill(#[index] mut team: Team, mut out: Tile<u32>, stage: Tile<f64, 2>) {
    team.each(&mut out, |_, out| *out = 1 + stage.len() as u32);
}

#[kernel]
fn write_between_phases(#[index] _team: Team, out: &mut u32) {
    *out += 1;
}

#[kernel]
fn add_between_phases(#[index] _team: Team, out: Atomics<u32>) {
    out.add(0, 1);
}

#[kernel]
fn tile_without_team(out: &mut u32, stage: Tile<u32>) {
    *out = stage[0] + 1;
}

#[kernel]
fn hand_round<const N: usize>(#[index] mut team: Team) -> u32 {
    let table = team.once(|| -> [u32; N] { std::array::from_fn(|at| at as u32) });
    table[N - 1 - team.index()]
}

on_every_device! {
    fn kilobytes_reach_all_threads_and_too_many_are_refused(stream: &Stream) -> Result<()> {
        assert_eq!(hand_round::<1000>().over(2).team_size(64).reduce(Sum, stream)?.get()?, 999 + 998);
        assert_fails(hand_round::<20_000>().over(2).reduce(Sum, stream), &["80000 bytes", "`[u32; 20000]` in a tile"]);
        Ok(())
    }

    fn a_fault_anywhere_ends_the_team_and_leaves_the_device_usable(stream: &Stream) -> Result<()> {
        let x = Array::from_slice(&[1], stream)?;
        for place in 0..6 {
            let mut out = Array::zeros(50, stream)?;
            let outcome = stumble(out.tiles(10), &x, place).team_size(128).reduce(Sum, stream).and_then(|sum| sum.get());
            let cause = if place == 4 { "an unlucky sum" } else { "read `x` out of bounds at index [1]" };
            assert_fails(outcome, &["`stumble`", cause, "faults.rs"]);
            assert_eq!(out.slice(20..30)?.to_vec(stream)?, [0; 10]);
            assert_eq!(stumble(out.tiles(10), &x, 99).team_size(128).reduce(Sum, stream)?.get()?, 500);
        }
        Ok(())
    }

    fn nothing_waits_for_a_thread_that_has_ended(stream: &Stream) -> Result<()> {
        let (short, long) = (Array::from_slice(&[1], stream)?, Array::from_slice(&[1, 1], stream)?);
        for deserter in [0, 37] {
            let outcome = desert(&short, deserter).over(7).reduce(Sum, stream).and_then(|sum| sum.get());
            assert_fails(outcome, &["read `x` out of bounds"]);
            assert_eq!(desert(&long, deserter).over(7).reduce(Sum, stream)?.get()?, 7);
        }
        Ok(())
    }

    fn what_cannot_run_is_refused_before_it_writes(stream: &Stream) -> Result<()> {
        let mut out = Array::zeros(8, stream)?;
        let (small, room) = (Scratch::zeroed([1, 1]), stream.device().limits().max_scratch_bytes as usize);
        assert_fails(fill(out.tiles(0), small).run(stream), &["`out`", "extent of 0"]);
        assert_fails(fill(out.tiles(4), small).over(3).run(stream), &["`out` has shape [2]"]);
        assert_fails(fill(out.tiles(4), small).team_size(0).run(stream), &["team of 0 threads"]);
        assert_fails(fill(out.tiles(4), small).team_size(1025).run(stream), &["team of 1025 threads", "1 to 1024"]);
        assert_fails(fill(out.tiles(4), Scratch::zeroed([1, room / 8 + 1])).run(stream), &["scratch takes", "has room for"]);
        assert_fails(fill(out.tiles(4), Scratch::zeroed([usize::MAX, 3])).run(stream), &["`stage`", "2^32"]);
        assert_fails(write_between_phases(&mut out).run(stream), &["`out`", "take it as a `Tile`"]);
        assert_fails(add_between_phases(&mut out).over(1).run(stream), &["into a phase", "faults.rs"]);
        assert_fails(tile_without_team(&mut out, Scratch::zeroed(1)).run(stream), &["`stage`", "must be a `Team`"]);
        assert_eq!(out.to_vec(stream)?, [0; 8]);

        // A voting barrier takes a little of an AMD GPU's room.
        let most = (room.min(1 << 20) - 1024) / 8;
        fill(out.tiles(4), Scratch::zeroed([1, most])).run(stream)?;
        assert_eq!(out.to_vec(stream)?, [1 + most as u32; 8]);
        Ok(())
    }
}
