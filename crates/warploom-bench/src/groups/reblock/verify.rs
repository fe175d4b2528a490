//! Exact checks of a re-blocking, on the device.

use warploom_sparse::{BlockMatrix, MatrixView};

use crate::prelude::*;

#[kernel]
fn count_misplaced<T: Field>(#[index] row: usize, source: MatrixView<T, i32>, target: MatrixView<T, i32>) -> usize {
    let ([rows, columns], pattern) = (source.block_shape(), source.pattern());
    let mut misplaced = 0;
    for slot in pattern.row(row / rows) {
        for j in 0..columns {
            let same = target.get(row, pattern.column(slot) * columns + j) == source.value(slot, row % rows, j);
            misplaced += !same as usize;
        }
    }
    misplaced
}

#[kernel]
fn count_nonzero<T: Number>(value: &T) -> usize {
    (*value != T::ZERO) as usize
}

#[kernel]
fn count_unequal<T: Number>(ours: &T, theirs: &T) -> usize {
    (*ours != *theirs) as usize
}

/// Checks that `target` has every entry of `source`, which has no padding, and otherwise only zeros.
pub fn same_entries<T: Field>(source: &BlockMatrix<T>, target: &BlockMatrix<T>, stream: &Stream) -> Result<()> {
    let misplaced = count_misplaced(source, target).over(source.shape()[0]).reduce(Sum, stream)?.get()?;
    ensure!(misplaced == 0, "{misplaced} entries are wrong");
    let nonzero = |matrix: &BlockMatrix<T>| count_nonzero(matrix.values()).reduce(Sum, stream)?.get();
    let (before, after) = (nonzero(source)?, nonzero(target)?);
    ensure!(before == after, "{before} values that are not zero became {after}");
    Ok(())
}

/// Checks that one of our arrays equals a peer's.
pub fn same_array<T: Number>(name: &str, ours: ArrayView<T>, theirs: &Array<T>, stream: &Stream) -> Result<()> {
    ensure!(ours.len() == theirs.len(), "there are {} {name}, but the peer has {}", ours.len(), theirs.len());
    let unequal = count_unequal(ours, theirs).reduce(Sum, stream)?.get()?;
    ensure!(unequal == 0, "{unequal} {name} differ from the peer's");
    Ok(())
}
