//! A tiled matrix product, in safe phases.

use warploom::prelude::*;
use warploom::{Error, Result, Zeroable};

/// Each work item keeps a square of sums with this side in its registers.
const BLOCK: usize = 8;
/// A team is a square of work items with this side.
const GRID: usize = 16;
/// How many terms of each sum are staged in scratch at a time.
const DEPTH: usize = 16;

/// What one work item needs of a column of A, or of a row of B. Being aligned, it moves 16 bytes at a time.
#[device]
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Strip([f32; BLOCK]);

// SAFETY: it is only floats.
unsafe impl Zeroable for Strip {}

/// An element, or zero past the edge.
#[device]
fn padded(matrix: View<f32, 2>, row: usize, column: usize) -> f32 {
    let [rows, columns] = matrix.shape();
    if row < rows && column < columns { matrix[[row, column]] } else { 0.0 }
}

#[kernel]
fn product(
    #[index] mut team: Team<[usize; 2]>,
    mut c: Tile<f32, 2>,
    a: View<f32, 2>,
    b: View<f32, 2>,
    mut of_a: Tile<Strip>,
    mut of_b: Tile<Strip>,
) {
    let [top, left] = c.origin();
    let mut sums = team.private::<[[f32; BLOCK]; BLOCK], { GRID * GRID }>([[0.0; BLOCK]; BLOCK]);
    for first in (0..a.shape()[1]).step_by(DEPTH) {
        // Neighbouring threads take neighbouring elements of a row-major matrix.
        team.each(&mut of_a, |at, strip| {
            strip.0 = std::array::from_fn(|i| padded(a, top + at / DEPTH * BLOCK + i, first + at % DEPTH));
        });
        team.each(&mut of_b, |at, strip| {
            strip.0 = std::array::from_fn(|j| padded(b, first + at / GRID, left + at % GRID * BLOCK + j));
        });
        team.update(&mut sums, |item, sums| {
            for k in 0..DEPTH {
                let (column, row) = (of_a[item / GRID * DEPTH + k], of_b[k * GRID + item % GRID]);
                #[unroll]
                for i in 0..BLOCK {
                    #[unroll]
                    for j in 0..BLOCK {
                        sums[i][j] = column.0[i].mul_add(row.0[j], sums[i][j]);
                    }
                }
            }
        });
    }
    team.each_block(&mut c, &mut sums, [GRID; 2], [BLOCK; 2], |mut block, sums| {
        let [rows, columns] = block.shape();
        #[unroll]
        for i in 0..BLOCK {
            #[unroll]
            for j in 0..BLOCK {
                if i < rows && j < columns {
                    block[[i, j]] = sums[i][j];
                }
            }
        }
    });
}

/// Sets `c` to `a` times `b`.
pub fn multiply(a: &Array<f32, 2>, b: &Array<f32, 2>, c: &mut Array<f32, 2>, stream: &Stream) -> Result<()> {
    let ([rows, terms], [_, columns]) = (a.shape(), b.shape());
    if b.shape()[0] != terms || c.shape() != [rows, columns] {
        return Err(Error::invalid(format!("{:?} times {:?} is not {:?}", a.shape(), b.shape(), c.shape())));
    }
    let strips = Scratch::zeroed(GRID * DEPTH);
    product(c.tiles([GRID * BLOCK; 2]), a, b, strips, strips).run(stream)
}
