//! Scores the best global alignment of two sequences (Needleman-Wunsch), as a wavefront of tiles.
//!
//! Each tile of the table is a node of a work graph, which a team runs once the tiles above it and to its left have
//! finished. Only the tiles' edges are kept.
//!
//! `cargo run --release --example alignment`

use std::time::Instant;

use warploom::Result;
use warploom::prelude::*;

/// What two equal letters score.
pub const MATCH: i32 = 1;
/// What two different ones do.
pub const MISMATCH: i32 = -1;
/// What a letter against a gap does.
pub const GAP: i32 = -2;

const SIDE: usize = 128;
/// The two rows of what a tile keeps.
const BOTTOM: usize = 0;
const RIGHT: usize = 1;

/// The table holds each score less that of gaps alone. So its borders are zero, a gap adds nothing, and a row is the
/// running maximum of what its cells get from the row above.
#[kernel]
fn align_tile(
    #[index] mut team: Team,
    (mut edges, inputs): (Tile<i32, 2>, InputViews<i32, 2>),
    mut row: Tile<i32>,
    down: &[u8],
    across: &[u8],
) {
    let columns = across.len().div_ceil(SIDE);
    let (top, left) = (team.index() / columns * SIDE, team.index() % columns * SIDE);
    // The inputs are the tile above, the one to the left and the one between those, as far as there are any.
    let above = |j: usize| if top > 0 { inputs.get(0)[[BOTTOM, j]] } else { 0 };
    let beside = |i: usize| if left > 0 { inputs.get((top > 0) as usize)[[RIGHT, i]] } else { 0 };
    let corner = if inputs.len() == 3 { inputs.get(2)[[BOTTOM, SIDE - 1]] } else { 0 };
    let gain = |i: usize, j: usize| match (down.get(top + i), across.get(left + j)) {
        (Some(a), Some(b)) => (if *a == *b { MATCH } else { MISMATCH }) - 2 * GAP,
        _ => 0,
    };

    team.each(&mut edges, |[_, j], score| *score = above(j));
    for i in 0..SIDE {
        team.each(&mut row, |j, score| {
            let border = if i > 0 { beside(i - 1) } else { corner };
            let diagonal = if j > 0 { edges[[BOTTOM, j - 1]] } else { border };
            *score = (diagonal + gain(i, j)).max(edges[[BOTTOM, j]]).max(beside(i));
        });
        let last = team.inclusive_scan(&mut row, Max);
        team.each(&mut edges, |[edge, at], score| {
            if edge == BOTTOM {
                *score = row[at];
            } else if at == i {
                *score = last;
            }
        });
    }
}

fn wavefront(rows: usize, columns: usize, stream: &Stream) -> Result<WorkGraph> {
    let mut edges = Vec::new();
    for tile in 0..rows * columns {
        let neighbours = [(1, 0), (0, 1), (1, 1)].into_iter();
        let inside = neighbours.filter(|&(up, left)| up <= tile / columns && left <= tile % columns);
        edges.extend(inside.map(|(up, left)| [tile - up * columns - left, tile]));
    }
    WorkGraph::from_edges(rows * columns, &edges, stream)
}

/// The score of the best alignment.
pub fn score(down: &[u8], across: &[u8], stream: &Stream) -> Result<i32> {
    let graph = wavefront(down.len().div_ceil(SIDE), across.len().div_ceil(SIDE), stream)?;
    let gaps_alone = GAP * (down.len() + across.len()) as i32;
    let Some(last) = graph.node_count().checked_sub(1) else { return Ok(gaps_alone) };
    let (down, across) = (Array::from_slice(down, stream)?, Array::from_slice(across, stream)?);
    let mut edges = Array::zeros([2 * graph.node_count(), SIDE], stream)?;
    let launch = align_tile(edges.tiles([2, SIDE]), Scratch::zeroed(SIDE), &down, &across);
    launch.team_size(SIDE).over_graph(&graph).run(stream)?;
    Ok(edges.at([2 * last + BOTTOM, SIDE - 1])?.get(stream)? + gaps_alone)
}

/// A made-up sequence, and a relative that has lost one letter in 37 and changed about one in 15.
pub fn relatives(length: usize) -> (Vec<u8>, Vec<u8>) {
    let letter = |at: usize| b"ACGT"[((at as u64).pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 62) as usize];
    let kept = (0..length).filter(|at| at % 37 != 5);
    ((0..length).map(letter).collect(), kept.map(|at| letter(if at % 11 == 3 { at + length } else { at })).collect())
}

fn main() -> Result<()> {
    let (stream, (first, second)) = (Device::best()?.stream()?, relatives(20_000));
    let start = Instant::now();
    let score = score(&first, &second, &stream)?;
    let (lengths, time) = ([first.len(), second.len()], start.elapsed());
    println!(
        "sequences of {lengths:?} letters align with a score of {score}, found in {time:.1?} on {}",
        stream.device()
    );
    Ok(())
}
