//! One pass over a square matrix that finds what decides how to solve with it.

use warploom::Result;
use warploom::prelude::*;
use warploom_sparse::{BlockShape, MatrixView, SparseIndex};

use crate::{StoredMatrix, Value};

/// The kinds of row, as bits.
const UNSYMMETRIC: u32 = 1;
const NOT_POSITIVE: u32 = 2;
const NOT_NEGATIVE: u32 = 4;
const NO_ROW: usize = usize::MAX;

/// How many of a block's columns are inside the matrix.
#[device]
#[inline(always)]
pub(crate) fn columns_within<T: Field, I: SparseIndex>(a: MatrixView<T, I>, slot: usize) -> usize {
    let [_, width] = a.block_shape();
    width.min(a.shape()[1] - a.pattern().column(slot) * width)
}

/// Gives a row's kind, whether its diagonal is zero, and its number if it is all zero or not finite. Blocks are square.
#[kernel]
fn examine<T: Field, I: SparseIndex>(
    #[index] row: usize,
    a: MatrixView<T, I>,
    outside: &[[T::Real; 2]],
) -> (u32, usize, usize, usize) {
    let ([size, _], pattern, diagonal) = (a.block_shape(), a.pattern(), a.get(row, row));
    let [mut largest, mut asymmetry] = if row < outside.len() { outside[row] } else { [T::Real::ZERO; 2] };
    let mut is_finite = largest < T::Real::INFINITY;
    for slot in pattern.row(row / size) {
        let mirror = pattern.find(pattern.column(slot), row / size);
        for j in 0..columns_within(a, slot) {
            let value = a.value(slot, row % size, j);
            let across = match mirror {
                Some(mirror) => a.value(mirror, j, row % size),
                None => T::ZERO,
            };
            largest = largest.greater(value.l1_norm());
            asymmetry = asymmetry.greater((value - across.conj()).l1_norm());
            is_finite &= Field::is_finite(value);
        }
    }
    let is_symmetric = asymmetry <= T::Real::from_f32(64.0) * T::Real::EPSILON * largest;
    let kind = (if is_symmetric { 0 } else { UNSYMMETRIC })
        | (if diagonal.re() > T::Real::ZERO { 0 } else { NOT_POSITIVE })
        | (if diagonal.re() < T::Real::ZERO { 0 } else { NOT_NEGATIVE });
    let if_empty = if is_finite && largest == T::Real::ZERO { row } else { NO_ROW };
    (kind, (diagonal == T::ZERO) as usize, if_empty, if is_finite { NO_ROW } else { row })
}

/// The order of a matrix, or an error if it has none.
pub(crate) fn check_square(shape: [usize; 2]) -> Result<usize> {
    match shape {
        [rows, columns] if rows == columns => Ok(rows),
        [rows, columns] => refuse!("the matrix must be square, but is {rows} x {columns}"),
    }
}

/// What a square matrix's values are like. Rows count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// Whether it equals its conjugate transpose, up to the rounding of each row's largest value.
    pub is_hermitian: bool,
    /// Whether it also has a diagonal of one sign, as every definite matrix does.
    pub may_be_definite: bool,
    /// The number of zeros on its diagonal, stored or not.
    pub zero_diagonals: usize,
    /// The first row that is all zero, and so makes it singular.
    pub empty_row: Option<usize>,
    /// The first row with an infinite value or NaN.
    pub non_finite_row: Option<usize>,
}

impl Survey {
    /// Reads a square matrix once, and waits for the result.
    pub fn new<T: Value, I: SparseIndex>(a: &impl StoredMatrix<T, I>, stream: &Stream) -> Result<Self> {
        check_square(a.whole_shape())?;
        let (own, outside) = (a.own(), a.outside(stream)?);
        let (rows, is_oblong) = (check_square(own.shape())?, own.block().rows() != own.block().columns());
        let scalar = is_oblong.then(|| own.reblock(BlockShape::SCALAR.into(), stream)).transpose()?;
        let launch = examine(scalar.as_ref().unwrap_or(own), &outside).over(rows);
        let found = launch.reduce((BitOr, Sum, Min, Min), stream)?.get()?;

        let (mut first, mut kinds, mut zero_diagonals, mut empty, mut non_finite) = (0usize, 0, 0, NO_ROW, NO_ROW);
        for part in a.collect(&[found.0 as usize, found.1, found.2, found.3, rows])?.as_chunks::<5>().0 {
            kinds |= part[0] as u32;
            zero_diagonals += part[1];
            empty = empty.min(first.saturating_add(part[2]));
            non_finite = non_finite.min(first.saturating_add(part[3]));
            first += part[4];
        }
        let is_hermitian = kinds & UNSYMMETRIC == 0;
        Ok(Self {
            is_hermitian,
            may_be_definite: is_hermitian && (kinds & NOT_POSITIVE == 0 || kinds & NOT_NEGATIVE == 0),
            zero_diagonals,
            empty_row: (empty != NO_ROW).then_some(empty),
            non_finite_row: (non_finite != NO_ROW).then_some(non_finite),
        })
    }
}
