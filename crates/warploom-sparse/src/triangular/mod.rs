//! Triangular solves and the factorisations that precondition with them, on Warploom's work graphs.

mod ilu;
mod jacobi;
mod steps;
mod sweep;

use warploom::Result;
use warploom::prelude::*;

pub use ilu::Ilu0;
pub use jacobi::BlockJacobi;

use crate::{BlockMatrix, Pattern, SparseIndex};
use sweep::Sweep;

/// Which part of a square matrix a solve uses. It ignores the other, also inside the diagonal blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above the diagonal.
    Upper,
}

/// What a solve takes the diagonal to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagonal {
    /// The matrix's own.
    Stored,
    /// Ones, whatever is stored there, if anything.
    Unit,
}

/// The analysis of one triangle of a pattern, with which it solves for any values.
///
/// ```
/// use warploom::prelude::*;
/// use warploom_sparse::{BlockMatrix, Diagonal, Format, Triangle, TriangularSolver};
///
/// let stream = Device::best()?.stream()?;
/// let a = BlockMatrix::from_slices([2, 2], Format::CSR, &[0, 1, 3], &[0, 0, 1], &[2.0, 1.0, 4.0], &stream)?;
/// let solver = TriangularSolver::new(a.pattern(), Triangle::Lower, Diagonal::Stored, &stream)?;
/// let (b, mut x) = (Array::from_slice(&[2.0, 9.0], &stream)?, Array::zeros(2, &stream)?);
/// solver.solve(&a, &b, &mut x, &stream)?;
/// assert_eq!(x.to_vec(&stream)?, [1.0, 2.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub struct TriangularSolver<I: SparseIndex = i32> {
    pattern: Pattern<I>,
    sweep: Sweep,
}

impl<I: SparseIndex> TriangularSolver<I> {
    /// Analyses a square pattern of square blocks. It waits for the stream.
    pub fn new(pattern: &Pattern<I>, triangle: Triangle, diagonal: Diagonal, stream: &Stream) -> Result<Self> {
        check_square(pattern, "a triangular solve", stream)?;
        Ok(Self { pattern: pattern.clone(), sweep: Sweep::new(pattern, triangle, diagonal, stream)? })
    }

    /// Solves T x = b, where T is the triangle of a matrix with the analysed pattern. Vectors have the matrix's true
    /// length. The host does not wait, and it can be recorded.
    ///
    /// # Errors
    ///
    /// A zero or missing pivot is a fault that names the lowest such row, counted from the pattern's index base.
    pub fn solve<'b, 'x, T: Field>(
        &self,
        matrix: &BlockMatrix<T, I>,
        b: impl Into<ArrayView<'b, T>>,
        x: impl Into<ArrayViewMut<'x, T>>,
        stream: &Stream,
    ) -> Result<()> {
        let (b, x, sweep) = (b.into(), x.into(), &self.sweep);
        check_pattern(matrix, &self.pattern)?;
        check_lengths(matrix.shape()[0], [("b", b.len()), ("x", x.len())])?;
        if stream.device().is_cpu() && !stream.is_recording() {
            // Here the sweep's own fault comes back at once, so the search for the lowest can wait until there is one.
            return sweep
                .solve(matrix, b, x, stream)
                .or_else(|error| sweep.require_pivots(matrix, stream).and(Err(error)));
        }
        sweep.require_pivots(matrix, stream)?;
        sweep.solve(matrix, b, x, stream)
    }

    /// The graph that a solve runs: a node for each row, and on a GPU some more that share the long rows. Its depth
    /// is the number of steps that cannot overlap.
    pub fn graph(&self) -> &WorkGraph {
        &self.sweep.graph
    }
}

fn check_square<I: SparseIndex>(pattern: &Pattern<I>, job: &str, stream: &Stream) -> Result<()> {
    let ([rows, columns], block) = (pattern.shape(), pattern.block());
    if rows != columns {
        refuse!("{job} needs a square matrix, but this one is {rows} x {columns}");
    } else if block.rows() != block.columns() {
        refuse!("{job} needs square blocks, but these are {block}; re-block the matrix first");
    } else if rows.max(block.rows()) > i32::MAX as usize {
        refuse!("{job} takes at most {} rows, not {}", i32::MAX, rows.max(block.rows()));
    } else if pattern.device() != stream.device() {
        refuse!("the matrix is on {}, but the stream is on {}", pattern.device(), stream.device());
    }
    Ok(())
}

fn check_pattern<T: Number, I: SparseIndex>(matrix: &BlockMatrix<T, I>, analysed: &Pattern<I>) -> Result<()> {
    if !matrix.pattern().is_same(analysed) {
        refuse!("the matrix does not share the analysed {analysed:?}; make it from a clone of that pattern");
    }
    Ok(())
}

fn check_lengths(order: usize, vectors: [(&str, usize); 2]) -> Result<()> {
    match vectors.into_iter().find(|&(_, length)| length != order) {
        Some((name, length)) => refuse!("the matrix is {order} x {order}, but {name} has {length} elements"),
        None => Ok(()),
    }
}

/// What a search for a bad pivot gives where there is none.
const NO_ROW: usize = usize::MAX;

/// Refuses a factorisation that has a bad pivot in a row, which is counted from zero.
fn check_pivot<I: SparseIndex>(row: usize, pattern: &Pattern<I>, job: &str) -> Result<()> {
    if row != NO_ROW {
        let base = pattern.base().offset();
        refuse!("{job} fails: the pivot in row {} is zero, missing or not finite (rows count from {base})", row + base);
    }
    Ok(())
}
