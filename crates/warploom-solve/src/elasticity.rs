//! A model problem, assembled on the device by a kernel.

use std::ops::Range;

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{Base, BlockMatrix, BlockShape, Pattern};

/// The longest side whose blocks 32-bit indices can count.
const LONGEST_SIDE: usize = 430;
/// The longest whose nodes they can.
const LONGEST_SPLIT_SIDE: usize = 1290;

/// The integral of `∂a φ · ∂b ψ` for the trilinear shape functions of two nodes that lie `offset` apart.
#[device]
fn gradient_product(offset: [f64; 3], a: usize, b: usize) -> f64 {
    let mut product = 1.0;
    #[unroll]
    for axis in 0..3 {
        let is_level = offset[axis] == 0.0;
        product *= if axis == a && axis == b {
            if is_level { 2.0 } else { -1.0 }
        } else if axis == a {
            -offset[axis] / 2.0
        } else if axis == b {
            offset[axis] / 2.0
        } else if is_level {
            2.0 / 3.0
        } else {
            1.0 / 6.0
        };
    }
    product
}

/// Along one axis: a node's first neighbour, the one past its last, and how many all earlier nodes have together.
#[device]
fn neighbours(node: usize, side: usize) -> (usize, usize, usize) {
    (node.max(1) - 1, side.min(node + 2), (3 * node).max(1) - 1)
}

/// The blocks in the rows of all earlier nodes.
#[device]
fn blocks_before(node: usize, side: usize) -> usize {
    let (i, j, k, line) = (node / side / side, node / side % side, node % side, 3 * side - 2);
    let ((i0, i1, before_i), (j0, j1, before_j)) = (neighbours(i, side), neighbours(j, side));
    before_i.min(line) * line * line + (i1 - i0) * (before_j * line + (j1 - j0) * neighbours(k, side).2)
}

#[kernel]
fn assemble(
    #[index] row: usize,
    row_end: &mut i32,
    columns: Scatter<i32, 1>,
    values: Scatter<f64, 3>,
    side: usize,
    first_node: usize,
    first_block: usize,
) {
    let node = first_node + row;
    let (i, j, k) = (node / side / side, node / side % side, node % side);
    let ((i0, i1, _), (j0, j1, _), (k0, k1, _)) = (neighbours(i, side), neighbours(j, side), neighbours(k, side));
    let mut slot = blocks_before(node, side) - first_block;
    for u in i0..i1 {
        for v in j0..j1 {
            for w in k0..k1 {
                let offset = [u as f64 - i as f64, v as f64 - j as f64, w as f64 - k as f64];
                let trace =
                    gradient_product(offset, 0, 0) + gradient_product(offset, 1, 1) + gradient_product(offset, 2, 2);
                // SAFETY: a node's slots begin where the previous node's end.
                unsafe { columns.write([slot], ((u * side + v) * side + w) as i32) };
                #[unroll]
                for entry in 0..9usize {
                    let (a, b) = (entry / 3, entry % 3);
                    let value = 2.0 * gradient_product(offset, a, b) + if a == b { trace } else { 0.0 };
                    // SAFETY: as above.
                    unsafe { values.write([slot, a, b], value) };
                }
                slot += 1;
            }
        }
    }
    *row_end = slot as i32;
}

/// The stiffness matrix of an elastic cube that is clamped on all faces, with `side`³ inner nodes.
///
/// Its elements are trilinear and both Lamé parameters are 1. It is positive definite, and is a 27-point stencil of
/// 3x3 blocks.
pub fn elastic_cube(side: usize, stream: &Stream) -> Result<BlockMatrix<f64>> {
    check_side(side, LONGEST_SIDE)?;
    elastic_cube_rows(side, 0..3 * side.pow(3), stream)
}

/// Some rows of [`elastic_cube`], with all its columns. Their ends are multiples of 3.
pub fn elastic_cube_rows(side: usize, rows: Range<usize>, stream: &Stream) -> Result<BlockMatrix<f64>> {
    check_side(side, LONGEST_SPLIT_SIDE)?;
    let (order, nodes) = (3 * side.pow(3), rows.start / 3..rows.end / 3);
    if rows.start > rows.end || rows.end > order || 3 * nodes.start != rows.start || 3 * nodes.end != rows.end {
        refuse!("rows {rows:?} are not whole 3x3 blocks of the cube's {order}");
    }
    let first_block = blocks_before(nodes.start, side);
    let blocks = blocks_before(nodes.end, side) - first_block;
    if i32::try_from(blocks).is_err() {
        refuse!("rows {rows:?} of the cube have {blocks} blocks, too many for `i32`");
    }
    let mut values = Array::zeros([blocks, 3, 3], stream)?;
    let (mut row_offsets, mut columns) = (Array::zeros(nodes.len() + 1, stream)?, Array::zeros(blocks, stream)?);
    assemble(row_offsets.slice_mut(1..)?, &mut columns, &mut values, side, nodes.start, first_block).run(stream)?;
    let pattern = Pattern::new([rows.len(), order], BlockShape::new(3, 3)?, Base::Zero, row_offsets, columns, stream)?;
    BlockMatrix::new(pattern, Order::RowMajor, values.reshaped(9 * blocks)?)
}

fn check_side(side: usize, longest: usize) -> Result<()> {
    if (1..=longest).contains(&side) {
        return Ok(());
    }
    refuse!("the cube's side is {side}, but must be from 1 to {longest} nodes")
}
