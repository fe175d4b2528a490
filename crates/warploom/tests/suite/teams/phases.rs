//! Each safe phase, against a serial loop.

use warploom::prelude::*;
use warploom::{EmulatedOptions, Result};
use warploom_testkit::{Random, on_every_device};

/// Moves each element to the mirror position in its chunk, over scratch that must start as zeros.
#[kernel]
fn mirror(#[index] mut team: Team, mut out: Tile<f64>, mut stage: Tile<f64>, x: &[f64]) {
    let ([first], length) = (out.origin(), out.len());
    // SAFETY: each call has its own position.
    team.scatter(length, &mut stage, |i, stage| unsafe {
        stage.write([length - 1 - i], stage.read([length - 1 - i]) + x[first + i]);
    });
    team.each(&mut out, |i, out| *out = stage[i]);
}

#[kernel]
fn mark(#[index] mut team: Team<[u32; 2]>, mut tile: Tile<[usize; 4], 2>) {
    let ([down, across], [top, left]) = (team.index(), tile.origin());
    team.each(&mut tile, |[i, j], cell| *cell = [cell[0] + 1, top + i, left + j, (100 * down + across) as usize]);
}

/// Scratch of several alignments, and a read between the phases that write it.
#[kernel]
fn carry(#[index] mut team: Team, mut bytes: Tile<u8>, mut sums: Tile<u64, 2>) -> u64 {
    team.each(&mut bytes, |i, byte| *byte = i as u8 + 1);
    for _ in 0..3 {
        let last = sums[[2, 99]];
        team.each(&mut sums, |[i, _], sum| *sum = last + u64::from(bytes[i]));
    }
    sums[[1, 50]]
}

#[kernel]
fn chunk_sum(#[index] mut team: Team, x: &[f32], chunk: usize) -> f32 {
    let first = team.index() * chunk;
    team.reduce(chunk.min(x.len() - first), Sum, |i| x[first + i])
}

/// Composes the maps `x -> a x + b`, which does not commute.
#[device]
struct Compose;

#[device]
impl Reducer<[u32; 2]> for Compose {
    type Accumulator = [u32; 2];
    type Output = [u32; 2];

    fn identity() -> [u32; 2] {
        [1, 0]
    }

    fn lift(map: [u32; 2], _: usize) -> [u32; 2] {
        map
    }

    fn join([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }

    fn finish(map: [u32; 2]) -> [u32; 2] {
        map
    }
}

#[kernel]
fn scans(#[index] mut team: Team, mut maps: Tile<[u32; 2]>, mut counts: Tile<i32>, mut totals: Tile<([u32; 2], i32)>) {
    let total = (team.inclusive_scan(&mut maps, Compose), team.exclusive_scan(&mut counts, Sum));
    team.each(&mut totals, |_, slot| *slot = total);
}

#[kernel]
fn row_sums(#[index] mut team: Team, mut sums: Tile<i64>, spans: Spans<u32>, x: &[i64], lanes: usize) {
    let [first] = sums.origin();
    team.each_reduce(&mut sums, lanes, Sum, |i| spans.range(first + i), |_, k| x[k], |_, total, sum| *sum += total);
}

/// Counts in scratch, takes a ticket, and adds the counts to shared totals.
#[kernel]
fn count(
    #[index] mut team: Team,
    mut bins: Tile<u32>,
    mut ticket: Tile<u32>,
    next: Atomics<u32>,
    totals: Accumulate<u32>,
) {
    team.atomically(1000, &mut bins, |i, bins| {
        bins.add(i * i % 7, 1);
    });
    let drawn = team.once(|| next.add(0, 1));
    team.each(&mut ticket, |_, slot| *slot = drawn);
    team.range(bins.len(), |bin| totals.add(bin, bins[bin]));
}

#[kernel]
fn remember(#[index] mut team: Team, mut out: Tile<u32>) {
    let mut state = team.private::<[u32; 2], 96>([0, 7]);
    for _ in 0..3 {
        team.update(&mut state, |item, own| own[0] += item as u32);
    }
    team.each_with(&mut out, &mut state, |_, out, own| {
        own[1] += 1000;
        *out = own[0] + own[1];
    });
}

#[kernel]
fn greet(#[index] mut team: Team) {
    println!("between phases");
    team.range(3, |_| println!("in a phase"));
}

#[kernel]
fn label_blocks(#[index] mut team: Team<[usize; 2]>, mut tile: Tile<usize, 2>, grid: [usize; 2]) {
    let mut labels = team.private::<usize, 12>(0);
    team.update(&mut labels, |item, label| *label = item + 1);
    team.each_block(&mut tile, &mut labels, grid, [2, 3], |mut block, label| {
        for i in 0..block.shape()[0] {
            for j in 0..block.shape()[1] {
                block[[i, j]] += *label;
            }
        }
    });
}

fn check_mirror(length: usize, chunk: usize, threads: usize, stream: &Stream) -> Result<()> {
    let values: Vec<_> = (0..length).map(|i| i as f64 + 1.0).collect();
    let mut out = Array::zeros(length, stream)?;
    mirror(out.tiles(chunk), Scratch::zeroed(chunk), &Array::from_slice(&values, stream)?)
        .team_size(threads)
        .run(stream)?;
    assert!(out.to_vec(stream)?.iter().eq(values.chunks(chunk).flat_map(|chunk| chunk.iter().rev())));
    Ok(())
}

#[test]
fn teams_stride_over_a_tiny_grid() -> Result<()> {
    if warploom_testkit::device("emulated32").is_none() {
        return Ok(());
    }
    let mut options = EmulatedOptions::new(32, 2);
    (options.limits.max_grid, options.limits.max_block) = (3, 64);
    check_mirror(1000, 70, 40, &Device::emulated(options)?.stream()?)
}

on_every_device! {
    fn scratch_is_zeroed_scattered_and_written_out(stream: &Stream) -> Result<()> {
        for (length, chunk) in [(5000, 2048), (700, 1), (3, 1000), (0, 8)] {
            check_mirror(length, chunk, 64, stream)?;
        }
        check_mirror(5000, 300, 64, &GridStride::new(1, 2).on(stream)?)
    }

    fn tiles_cover_a_box_once_in_any_layout(stream: &Stream) -> Result<()> {
        for order in [Order::RowMajor, Order::ColumnMajor] {
            let mut cells = Array::zeros_in([37, 50], order, stream)?;
            mark(cells.slice_mut([0..37, 1..50])?.tiles([16, 20])).run(stream)?;
            let cell = |i: usize, j: usize| if j == 0 { [0; 4] } else { [1, i, j - 1, 100 * (i / 16) + (j - 1) / 20] };
            assert!(cells.to_vec(stream)?.into_iter().eq((0..37 * 50).map(|number| cell(number / 50, number % 50))));
        }
        Ok(())
    }

    fn a_read_between_phases_is_not_overtaken(stream: &Stream) -> Result<()> {
        let total = carry(Scratch::zeroed(3), Scratch::zeroed([3, 100])).over(10).reduce(Sum, stream)?.get()?;
        assert_eq!(total, 10 * (3 + 3 + 2));
        Ok(())
    }

    fn teams_reduce_to_the_same_bits_every_time(stream: &Stream) -> Result<()> {
        let mut random = Random::new(3);
        let values: Vec<_> = (0..20_011).map(|_| random.unit() as f32).collect();
        let (x, mut again) = (Array::from_slice(&values, stream)?, Scalar::new(0.0, stream)?);
        let total = chunk_sum(&x, 1000).over(21).reduce(Sum, stream)?.get()?;
        assert!((f64::from(total) - values.iter().map(|&value| f64::from(value)).sum::<f64>()).abs() < 0.01);
        for _ in 0..3 {
            chunk_sum(&x, 1000).over(21).reduce_into(Sum, &mut again, stream)?;
            assert_eq!(again.get(stream)?.to_bits(), total.to_bits());
        }
        assert_eq!(chunk_sum(&x, 1000).over(0).reduce(Sum, stream)?.get()?, 0.0);
        Ok(())
    }

    fn scans_keep_their_order(stream: &Stream) -> Result<()> {
        let mut random = Random::new(5);
        for (length, chunk) in [(3000, 1024), (70, 33)] {
            let mut maps: Vec<_> = (0..length).map(|_| [random.next_u64() as u32 | 1, random.next_u64() as u32]).collect();
            let mut counts: Vec<_> = (0..length).map(|_| random.below(9) as i32 - 3).collect();
            let (mut scanned, mut counted) = (Array::from_slice(&maps, stream)?, Array::from_slice(&counts, stream)?);
            let mut totals = Array::filled(3, ([0; 2], 0), stream)?;
            scans(scanned.tiles(chunk), counted.tiles(chunk), totals.tiles(1)).run(stream)?;
            let expected = maps.chunks_mut(chunk).zip(counts.chunks_mut(chunk)).map(|(maps, counts)| {
                maps.iter_mut().zip(counts).fold(([1, 0], 0), |(composed, sum), (map, count)| {
                    *map = Compose::join(composed, *map);
                    (*map, sum + std::mem::replace(count, sum))
                })
            });
            assert_eq!(totals.to_vec(stream)?, expected.collect::<Vec<_>>());
            assert!(scanned.to_vec(stream)? == maps && counted.to_vec(stream)? == counts);
        }
        Ok(())
    }

    fn a_few_lanes_share_each_row(stream: &Stream) -> Result<()> {
        let starts: Vec<u32> = (0..=150).map(|row| row * row / 9 / 4 * 4).collect();
        let values: Vec<i64> = (0..i64::from(starts[150])).map(|k| k * k - 999).collect();
        let (offsets, x) = (Offsets::from_slice(&starts, 0, stream)?, Array::from_slice(&values, stream)?);
        let expected = starts.windows(2).map(|ends| 1 + values[ends[0] as usize..ends[1] as usize].iter().sum::<i64>());
        for lanes in [0, 1, 3, 32, 1000] {
            let mut sums = Array::filled(150, 1, stream)?;
            row_sums(sums.tiles(70), &offsets, &x, lanes).run(stream)?;
            assert!(sums.to_vec(stream)?.into_iter().eq(expected.clone()), "{lanes} lanes");
        }
        Ok(())
    }

    fn atomics_in_phases_happen_once(stream: &Stream) -> Result<()> {
        let (mut tickets, mut next) = (Array::zeros(9 * 300, stream)?, Array::zeros(1, stream)?);
        let (mut totals, mut expected) = (Array::zeros(7, stream)?, [0; 7]);
        count(Scratch::zeroed(7), tickets.tiles(300), &mut next, &mut totals).run(stream)?;
        (0..1000).for_each(|i| expected[i * i % 7] += 9);
        assert_eq!(totals.to_vec(stream)?, expected);
        let mut tickets = tickets.to_vec(stream)?;
        assert!(tickets.chunks(300).all(|team| team.iter().all(|&ticket| ticket == team[0])));
        tickets.sort_unstable();
        assert!(tickets.into_iter().step_by(300).eq(0..9));
        Ok(())
    }

    fn a_print_between_phases_appears_once(stream: &Stream) {
        if let Some((printed, _)) = crate::output_of(|| greet().over(2).run(stream).and_then(|()| stream.synchronize())) {
            assert_eq!((printed.matches("between phases\n").count(), printed.matches("in a phase\n").count()), (2, 6));
        }
    }

    fn each_item_owns_a_clipped_block(stream: &Stream) -> Result<()> {
        let mut cells = Array::zeros([9, 16], stream)?;
        label_blocks(cells.tiles([6, 12]), [3, 4]).run(stream)?;
        let expected = (0..9 * 16).map(|number| number / 16 % 6 / 2 * 4 + number % 16 % 12 / 3 + 1);
        assert!(cells.to_vec(stream)?.into_iter().eq(expected));
        let outcome = label_blocks(cells.tiles([6, 12]), [3, 3]).run(stream).and_then(|()| stream.synchronize());
        crate::assert_fails(outcome, &["a grid of [3, 3]", "12 items", "phases.rs"]);
        Ok(())
    }

    fn private_values_last_across_phases(stream: &Stream) -> Result<()> {
        let expected = (0..500).map(|i| i % 250).map(|i| 3 * (i % 96) + 7 + 1000 * (1 + i / 96));
        let mut out = Array::zeros(500, stream)?;
        remember(out.tiles(250)).run(stream)?;
        assert!(out.to_vec(stream)?.into_iter().eq(expected));
        crate::assert_fails(remember(out.tiles(250)).team_size(64).run(stream), &["96 private items", "64 threads"]);
        Ok(())
    }
}
