//! Dense matrices and vectors as single `.npy` arrays.

use std::io::{Read, Write};

use super::array::{Array, write_values};
use crate::error::fail;
use crate::{Matrix, Result, Structure, limits};

pub(crate) fn read_npy(source: &mut dyn Read) -> Result<Matrix> {
    read_dense(&mut Array::open(source)?)
}

/// An array of one axis becomes a column.
pub(super) fn read_dense(array: &mut Array<'_>) -> Result<Matrix> {
    let shape = match array.header.shape[..] {
        [] => [1, 1],
        [rows] => [rows, 1],
        [rows, columns] => [rows, columns],
        ref axes => fail!("a matrix has at most 2 axes, but the array's shape is {axes:?}"),
    };
    limits::declared_shape(shape.map(|extent| extent as u64), array.header.count() as u64)?;
    let matrix = Matrix::new(shape, Structure::Dense, array.values(true)?)?;
    let field = matrix.field();
    Ok(matrix.narrowed_to(field, array.precision()))
}

/// A column becomes an array of one axis.
pub(crate) fn write_npy(out: &mut dyn Write, matrix: &Matrix) -> Result<()> {
    let shape = matrix.shape();
    if *matrix.structure() != Structure::Dense && !shape.contains(&1) {
        fail!("an .npy file holds a dense matrix or a vector; write a sparse matrix as .npz or .mtx");
    }
    let axes = if shape[1] == 1 { &shape[..1] } else { &shape };
    let dense = Matrix::new(shape, Structure::Dense, matrix.dense_values()?)?;
    let dense = dense.narrowed_to(matrix.field(), matrix.precision());
    Ok(write_values(out, (axes, axes.len() == 2), dense.values(), dense.precision())?)
}
