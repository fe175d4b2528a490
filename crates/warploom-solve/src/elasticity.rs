//! A model problem, assembled on the device by a kernel over a box.

use warploom::prelude::*;
use warploom::{Error, Result};
use warploom_sparse::{Base, BlockMatrix, BlockShape, Pattern};

/// The longest side whose blocks 32-bit indices can count.
const LONGEST_SIDE: usize = 430;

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

#[kernel]
fn assemble(
    #[index] [i, j, k]: [usize; 3],
    row_end: &mut i32,
    columns: Scatter<i32, 1>,
    values: Scatter<f64, 3>,
    side: usize,
) {
    let ((i0, i1, before_i), (j0, j1, before_j)) = (neighbours(i, side), neighbours(j, side));
    let ((k0, k1, before_k), line) = (neighbours(k, side), 3 * side - 2);
    let mut slot = before_i * line * line + (i1 - i0) * (before_j * line + (j1 - j0) * before_k);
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
    if !(1..=LONGEST_SIDE).contains(&side) {
        return Err(Error::invalid(format!("the cube's side is {side}, but must be from 1 to {LONGEST_SIDE} nodes")));
    }
    let (nodes, blocks) = (side.pow(3), (3 * side - 2).pow(3));
    let mut values = Array::zeros([blocks, 3, 3], stream)?;
    let (mut row_offsets, mut columns) = (Array::zeros(nodes + 1, stream)?, Array::zeros(blocks, stream)?);
    let row_ends = row_offsets.slice_mut(1..nodes + 1)?.reshaped([side; 3])?;
    assemble(row_ends, &mut columns, &mut values, side).run(stream)?;
    let pattern = Pattern::new([3 * nodes; 2], BlockShape::new(3, 3)?, Base::Zero, row_offsets, columns, stream)?;
    BlockMatrix::new(pattern, Order::RowMajor, values.reshaped(9 * blocks)?)
}
