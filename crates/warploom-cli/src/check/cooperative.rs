//! Checks of the launches whose threads wait for each other or share memory.

use anyhow::Result;
use warploom::prelude::*;

use super::{compare, samples};

const BINS: usize = 61;
const TILE: usize = 1000;

fn running_sums(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = f64> {
    values.into_iter().scan(0.0, |sum, value| {
        *sum += value;
        Some(*sum)
    })
}

pub fn scan(stream: &Stream) -> Result<()> {
    let mut x = Array::from_slice(&samples(), stream)?;
    x.scan_in_place(Sum, Scan::Inclusive).run(stream)?;
    compare(&x.to_vec(stream)?, running_sums(samples()))
}

#[kernel]
fn tally(x: &f64, sums: Atomics<f64>, counts: Accumulate<u32>) {
    let bin = *x as usize % BINS;
    sums.add(bin, *x);
    counts.add(bin, 1);
}

pub fn atomics(stream: &Stream) -> Result<()> {
    let (host, mut sums, mut counts) = (samples(), Array::zeros(BINS, stream)?, Array::zeros(BINS, stream)?);
    tally(&Array::from_slice(&host, stream)?, &mut sums, &mut counts).run(stream)?;
    let members = |bin: usize| host.iter().filter(move |&&x| x as usize % BINS == bin);
    compare(&sums.to_vec(stream)?, (0..BINS).map(|bin| members(bin).sum()))?;
    compare(&counts.to_vec(stream)?, (0..BINS).map(|bin| members(bin).count() as u32))
}

/// Reverses a tile through scratch, and gives each place its running sum plus the tile's largest value.
#[kernel]
fn reverse_and_sum(#[index] mut team: Team, mut tile: Tile<f64>, mut stage: Tile<f64>) {
    let length = tile.len();
    team.each(&mut stage, |i, x| *x = if i < length { tile[length - 1 - i] } else { 0.0 });
    let largest = team.reduce(length, Max, |i| stage[i]);
    team.inclusive_scan(&mut stage, Sum);
    team.each(&mut tile, |i, x| *x = stage[i] + largest);
}

pub fn teams(stream: &Stream) -> Result<()> {
    let host = samples();
    let mut x = Array::from_slice(&host, stream)?;
    reverse_and_sum(x.tiles(TILE), Scratch::zeroed(TILE)).run(stream)?;
    let expected = host.chunks(TILE).flat_map(|tile| {
        let largest = tile.iter().copied().fold(0.0, f64::max);
        running_sums(tile.iter().rev().copied()).map(move |sum| sum + largest)
    });
    compare(&x.to_vec(stream)?, expected)
}

#[kernel]
fn count_paths((count, inputs): (&mut u32, Inputs<u32>)) {
    *count = inputs.fold(1, |sum, input| (sum + input) % 1009);
}

/// A wavefront over a grid, which has both narrow and wide levels.
pub fn work_graph(stream: &Stream) -> Result<()> {
    const SIDE: u32 = 300;
    let before =
        |node: u32| [node.checked_sub(SIDE), (!node.is_multiple_of(SIDE)).then(|| node - 1)].into_iter().flatten();
    let edges: Vec<[u32; 2]> = (0..SIDE * SIDE).flat_map(|node| before(node).map(move |from| [from, node])).collect();
    let mut expected = vec![1; (SIDE * SIDE) as usize];
    for &[from, to] in &edges {
        expected[to as usize] = (expected[to as usize] + expected[from as usize]) % 1009;
    }
    let (graph, mut counts) =
        (WorkGraph::from_edges(expected.len(), &edges, stream)?, Array::zeros(expected.len(), stream)?);
    count_paths(&mut counts).over_graph(&graph).run(stream)?;
    compare(&counts.to_vec(stream)?, expected)
}
