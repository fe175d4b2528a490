//! Every tile that can run visits each point once, and one that cannot is refused with the limit.

use warploom::prelude::*;
use warploom::{EmulatedOptions, Result};
use warploom_testkit::{Random, on_every_device};

use crate::assert_fails;
use crate::launches::increment;
use crate::reductions::value;

/// Counts a visit, in an array that starts at `origin`.
#[kernel]
fn count_visit<const N: usize>(#[index] index: [i32; N], counts: Scatter<u32, N>, origin: [i32; N]) {
    let place: [usize; N] = std::array::from_fn(|axis| (index[axis] - origin[axis]) as usize);
    // SAFETY: each index has its own place.
    unsafe { counts.write(place, counts.read(place) + 1) };
}

fn random_tiles<const N: usize>(random: &mut Random, most_threads: usize) -> Tiling {
    let (mut threads, mut points) = ([1; N], [1; N]);
    for _ in 0..2 * N {
        let axis = random.below(N);
        threads[axis] *= 1 + random.below((most_threads / threads.iter().product::<usize>()).min(5));
    }
    (0..2).for_each(|_| points[random.below(N)] = 1 + random.below(3));
    let mut tiles = match random.below(5) {
        0 => Tiling::automatic(),
        _ => Tiling::new::<N>(std::array::from_fn(|axis| threads[axis] * points[axis])).points_per_thread(points),
    };
    for order in [Tiling::inner, Tiling::outer] {
        tiles = [tiles, order(tiles, Order::RowMajor), order(tiles, Order::ColumnMajor)][random.below(3)];
    }
    tiles
}

/// Runs random boxes inside a margin, with a kernel that sees its index and with one that does not.
fn visit_random_boxes<const N: usize>(random: &mut Random, stream: &Stream) -> Result<()> {
    let tiles = random_tiles::<N>(random, stream.device().limits().max_block as usize);
    let order = [Order::RowMajor, Order::ColumnMajor][random.below(2)];
    for _ in 0..4 {
        let extents: [usize; N] =
            std::array::from_fn(|_| random.below([700, 40, 12, 6, 4, 3][N - 1]) + usize::from(random.below(12) > 0));
        let origin: [i32; N] = std::array::from_fn(|_| random.below(40) as i32 - 30);
        let shape = extents.map(|extent| extent + 2);
        let mut counts = Array::<u32, N>::zeros_in(shape, order, stream)?;
        let signed: [_; N] = std::array::from_fn(|axis| origin[axis] + 1..origin[axis] + 1 + extents[axis] as i32);
        count_visit(&mut counts, origin).over(signed).policy(tiles).run(stream)?;
        increment(&mut counts).over(extents.map(|extent| 1..extent + 1)).policy(tiles).run(stream)?;
        let inside = |index: [usize; N]| (0..N).all(|axis| (1..=extents[axis]).contains(&index[axis]));
        let expected = Array::from_fn(shape, |index| 2 * u32::from(inside(index)), stream)?;
        assert!(
            counts.to_vec(stream)? == expected.to_vec(stream)?,
            "{extents:?} from {origin:?}, {order:?}, {tiles:?}"
        );
    }
    Ok(())
}

fn visit_every_rank(seed: u64, rounds: usize, stream: &Stream) -> Result<()> {
    let mut random = Random::new(seed);
    for _ in 0..rounds {
        visit_random_boxes::<1>(&mut random, stream)?;
        visit_random_boxes::<2>(&mut random, stream)?;
        visit_random_boxes::<3>(&mut random, stream)?;
        visit_random_boxes::<4>(&mut random, stream)?;
        visit_random_boxes::<5>(&mut random, stream)?;
        visit_random_boxes::<6>(&mut random, stream)?;
    }
    Ok(())
}

#[test]
fn each_point_is_visited_once_within_tiny_limits() -> Result<()> {
    for (wave_width, max_grid) in [(32, 3), (64, 1)] {
        let mut options = EmulatedOptions::new(wave_width, 2);
        (options.limits.max_block, options.limits.max_grid) = (wave_width, max_grid);
        match Device::emulated(options) {
            Ok(device) => visit_every_rank(max_grid.into(), 1, &device.stream()?)?,
            Err(error) => warploom_testkit::skip_for_want_of_tool(&error.to_string()),
        }
    }
    Ok(())
}

fn assert_each_visited_once<const N: usize>(shape: [usize; N], tile: [usize; N], stream: &Stream) -> Result<()> {
    let mut counts = Array::<u32, N>::zeros(shape, stream)?;
    increment(&mut counts).policy(Tiling::new(tile).inner(Order::RowMajor)).run(stream)?;
    assert!(counts.to_vec(stream)?.iter().all(|&count| count == 1), "{shape:?} in tiles of {tile:?}");
    Ok(())
}

on_every_device! {
    fn each_point_is_visited_once(stream: &Stream) -> Result<()> {
        let (device, wave_width) = (stream.device(), stream.device().limits().wave_width);
        visit_every_rank(wave_width.into(), if device.is_cpu() { 40 } else { 1 }, stream)
    }

    fn long_axes_are_neither_folded_twice_nor_cut_off(stream: &Stream) -> Result<()> {
        for long in 0..4 {
            let mut shape = [70_001, 2, 1, 3];
            shape.rotate_right(long);
            assert_each_visited_once(shape, [1; 4], stream)?;
        }
        assert_each_visited_once([3, 200_000], [1, 1], stream)?;
        assert_each_visited_once([1, 1, 70_000], [1, 1, 1], stream)?;
        assert_each_visited_once([2, 2, 300], [1, 1, 100], stream)
    }

    fn tiles_that_cannot_run_are_refused_before_anything_is_written(stream: &Stream) -> Result<()> {
        let mut x = Array::<u32, 2>::zeros([40, 50], stream)?;
        let mut run = |tiles: Tiling| increment(&mut x).policy(tiles).run(stream);
        assert_fails(run(Tiling::new([4, 0])), &["`increment`", "tile [4, 0] has no points"]);
        assert_fails(run(Tiling::new([4, 4, 4])), &["tile [4, 4, 4]", "rank 2"]);
        assert_fails(run(Tiling::new([4, 6]).points_per_thread([1, 4])), &["[1, 4]", "do not divide"]);
        assert_fails(run(Tiling::new([4, 6]).points_per_thread([0, 1])), &["[0, 1]", "do not divide"]);
        assert_fails(run(Tiling::new([16, 16]).points_per_thread([16, 16])), &["more than 64"]);
        assert_fails(run(Tiling::new([16, 16]).launch_bounds(128, 0)), &["256 threads", "allow 128"]);
        assert_fails(run(Tiling::automatic().launch_bounds(0, 0)), &["0 threads"]);
        if !stream.device().is_cpu() {
            assert_fails(run(Tiling::new([33, 32])), &["1056 threads", "holds 1024"]);
            assert_fails(run(Tiling::new([usize::MAX, 2])), &["holds 1024"]);
            assert_fails(run(Tiling::automatic().launch_bounds(1024, 9)), &["9 blocks", "multiprocessor"]);
            assert_fails(value(&x).policy(Tiling::new([5, 5])).reduce(Sum, stream), &["25 threads cannot reduce"]);
        }
        assert!(x.to_vec(stream)?.iter().all(|&count| count == 0));
        Ok(())
    }

    fn the_largest_tile_runs(stream: &Stream) -> Result<()> {
        let mut x = Array::<u32, 2>::zeros([3, 2000], stream)?;
        let largest = increment(&mut x).largest_tile(stream)?;
        assert_eq!(largest, if stream.device().is_cpu() { usize::MAX } else { 1024 });
        increment(&mut x).policy(Tiling::new([1, largest])).run(stream)?;
        let bounded = Tiling::automatic().launch_bounds(192, 2);
        assert_eq!(increment(&mut x).policy(bounded).largest_tile(stream)?, 192);
        increment(&mut x).policy(bounded).run(stream)?;
        if !stream.device().is_cpu() {
            assert!(increment(&mut x).policy(bounded).report(stream)?.source.contains("Arguments, 128, 3)"));
        }
        assert_eq!(value(&x).policy(Tiling::new([2, 64])).reduce(Sum, stream)?.get()?, 2 * 6000);
        Ok(())
    }

    fn a_streams_tiles_pass_over_launches_of_other_ranks(stream: &Stream) -> Result<()> {
        let tiled = Tiling::new([8, 8]).on(stream)?;
        let mut x = Array::<u32>::zeros(100, &tiled)?;
        increment(&mut x).run(&tiled)?;
        assert_eq!(x.to_vec(stream)?, [1; 100]);
        Ok(())
    }

    fn tuning_calls_each_point_once(stream: &Stream) -> Result<()> {
        let workers = if stream.device().is_cpu() { 16 } else { stream.device().limits().multiprocessors as usize };
        for rows in [3, 131 * workers] {
            let mut x = Array::<u32, 2>::zeros([rows, 1001], stream)?;
            let tiles = increment(&mut x).over([1..rows, 0..1001]).tune(stream)?;
            increment(&mut x).over([0..1, 0..1001]).policy(tiles).run(stream)?;
            assert!(x.to_vec(stream)?.iter().all(|&count| count == 1));
        }
        Ok(())
    }
}

#[kernel]
fn note_turn(turn: &mut u32, clock: Scatter<u32>) {
    // SAFETY: a launch this small runs on one thread of the CPU.
    unsafe {
        *turn = clock.read([0]);
        clock.write([0], *turn + 1);
    }
}

#[test]
fn a_cpu_keeps_to_both_orders() -> Result<()> {
    let stream = Device::cpu().stream()?;
    let (mut turns, mut clock) = (Array::zeros([3, 4], &stream)?, Array::zeros(1, &stream)?);
    let tiles = Tiling::new([2, 2]).inner(Order::ColumnMajor).outer(Order::RowMajor);
    note_turn(&mut turns, &mut clock).policy(tiles).run(&stream)?;
    assert_eq!(turns.to_vec(&stream)?, [0, 2, 4, 6, 1, 3, 5, 7, 8, 9, 10, 11]);
    let printed = "Tiling::new([2, 2]).inner(Order::ColumnMajor).outer(Order::RowMajor)";
    assert_eq!(format!("{tiles:?}"), printed);
    Ok(())
}
