//! Reads the sparse matrices of `scipy.sparse.save_npz`.

use std::fs::File;

use super::TRUE_SHAPE;
use super::archive::Archive;
use super::dense::read_dense;
use crate::error::{fail, quoted};
use crate::matrix::structure::check_offsets;
use crate::matrix::values::{Number, with_numbers, zeros};
use crate::{Matrix, Precision, Result, Structure, Values, limits};

/// The array `data`.
struct Data {
    shape: Vec<usize>,
    values: Values,
    precision: Precision,
}

pub(crate) fn read_npz(file: File, file_bytes: u64) -> Result<Matrix> {
    let archive = Archive::open(file, file_bytes)?;
    match archive.names()[..] {
        _ if archive.has("format") => read_sparse(&archive),
        [only] => archive.read(only, read_dense),
        [] => fail!("the zip archive holds no NumPy arrays; if it holds a Matrix Market file, extract that"),
        ref names => fail!(
            "the archive holds the arrays {}, but no `format`; save a matrix with `scipy.sparse.save_npz`",
            quoted(names.join(", ").as_bytes())
        ),
    }
}

fn read_sparse(archive: &Archive) -> Result<Matrix> {
    let format = archive.read("format", |array| array.text())?;
    let (read_format, data_axes): (fn(&Archive, &[u64], &mut Data) -> _, _) = match &format[..] {
        b"csr" | b"bsr" => (read_rows, if format == b"bsr" { 3 } else { 1 }),
        b"csc" => (read_columns, 1),
        b"coo" => (read_coordinates, 1),
        b"dia" => (read_diagonals, 2),
        other => fail!("the sparse format is {}; expected csr, csc, coo, bsr or dia", quoted(other)),
    };
    let axes: Vec<u64> = archive.read("shape", |array| array.integers())?;
    let mut data = archive.read("data", |array| {
        let shape = array.header.shape.clone();
        if shape.len() != data_axes {
            fail!("its shape is {shape:?}, but the number of axes in this format is {data_axes}");
        }
        Ok(Data { shape, values: array.values(false)?, precision: array.precision() })
    })?;
    let (shape, structure) = read_format(archive, &axes, &mut data)?;
    let matrix = Matrix::new(shape, structure, data.values)?;
    let field = matrix.field();
    Ok(matrix.narrowed_to(field, data.precision))
}

/// A sparse array of one axis is a row, as SciPy stores it.
fn matrix_shape(axes: &[u64], data: &Data) -> Result<[usize; 2]> {
    let shape = match *axes {
        [columns] => [1, columns],
        [rows, columns] => [rows, columns],
        _ => fail!("a matrix has 1 or 2 axes, but this has {}", axes.len()),
    };
    limits::declared_shape(shape, data.values.len() as u64)
}

/// Reads `indptr` and `indices`.
fn read_compressed(archive: &Archive, data: &mut Data) -> Result<(Vec<usize>, Vec<u32>)> {
    let offsets: Vec<usize> = archive.read("indptr", |array| array.integers())?;
    let mut indices: Vec<u32> = archive.read("indices", |array| array.integers())?;
    if indices.len() != data.shape[0] {
        fail!("`indices` has {} entries, but `data` has {}", indices.len(), data.shape[0]);
    }
    // As in SciPy, what lies past the last offset is spare capacity.
    if let Some(&used) = offsets.last()
        && used < indices.len()
    {
        let area = data.values.len() / indices.len();
        indices.truncate(used);
        with_numbers!(&mut data.values, numbers => numbers.truncate(used * area));
    }
    Ok((offsets, indices))
}

fn read_rows(archive: &Archive, axes: &[u64], data: &mut Data) -> Result<([usize; 2], Structure)> {
    let (row_offsets, columns) = read_compressed(archive, data)?;
    let mut shape = matrix_shape(axes, data)?;
    let block_shape = <[usize; 2]>::try_from(&data.shape[1..]).ok();
    if let Some([height, width]) = block_shape.filter(|extents| !extents.contains(&0)) {
        let [rows, columns] = shape;
        if !(rows.is_multiple_of(height) && columns.is_multiple_of(width)) {
            fail!("the shape {rows} x {columns} is not made of whole {height} x {width} blocks");
        }
        if archive.has(TRUE_SHAPE) {
            let unpadded = matrix_shape(&archive.read(TRUE_SHAPE, |array| array.integers())?, data)?;
            if [unpadded[0].div_ceil(height), unpadded[1].div_ceil(width)] != [rows / height, columns / width] {
                fail!("`{TRUE_SHAPE}` is {unpadded:?}, which does not pad to the shape {rows} x {columns}");
            }
            shape = unpadded;
        }
    }
    Ok((shape, Structure::Compressed { block_shape, row_offsets, columns }))
}

fn read_columns(archive: &Archive, axes: &[u64], data: &mut Data) -> Result<([usize; 2], Structure)> {
    let (offsets, rows) = read_compressed(archive, data)?;
    let shape = matrix_shape(axes, data)?;
    check_offsets(&offsets, shape[1], rows.len(), "column")?;
    let mut columns = zeros(rows.len())?;
    for (column, run) in offsets.windows(2).enumerate() {
        columns[run[0]..run[1]].fill(column as u32);
    }
    Ok((shape, Structure::Coordinates { rows, columns }))
}

fn read_coordinates(archive: &Archive, axes: &[u64], data: &mut Data) -> Result<([usize; 2], Structure)> {
    let shape = matrix_shape(axes, data)?;
    let (rows, columns) = if archive.has("coords") {
        let coordinates: Vec<u32> = archive.read("coords", |array| match &array.header.shape[..] {
            found if found != [axes.len(), data.shape[0]] => fail!("its shape {found:?} does not match `data`"),
            _ if array.header.is_fortran_order => fail!("it is in Fortran order, which SciPy never writes"),
            _ => array.integers(),
        })?;
        match coordinates.split_at(data.shape[0]) {
            (rows, columns) if axes.len() == 2 => (rows.to_vec(), columns.to_vec()),
            _ => (zeros(data.shape[0])?, coordinates),
        }
    } else {
        (archive.read("row", |array| array.integers())?, archive.read("col", |array| array.integers())?)
    };
    Ok((shape, Structure::Coordinates { rows, columns }))
}

fn read_diagonals(archive: &Archive, axes: &[u64], data: &mut Data) -> Result<([usize; 2], Structure)> {
    let shape = matrix_shape(axes, data)?;
    let offsets: Vec<i64> = archive.read("offsets", |array| array.integers())?;
    if offsets.len() != data.shape[0] {
        fail!("`offsets` names {} diagonals, but `data` has {}", offsets.len(), data.shape[0]);
    }
    let (mut rows, mut columns) = (Vec::new(), Vec::new());
    rows.try_reserve_exact(data.values.len())?;
    columns.try_reserve_exact(data.values.len())?;
    // Item [d, j] lies in column j of diagonal d. As in SciPy, zeros and items outside the matrix are not entries.
    let mut places = offsets.iter().flat_map(|&offset| (0..data.shape[1]).map(move |column| (offset, column)));
    with_numbers!(&mut data.values, numbers => numbers.retain(|value| {
        let Some((offset, column)) = places.next() else { return false };
        let row = column as i128 - i128::from(offset);
        let is_entry = !value.is_zero() && (0..shape[0] as i128).contains(&row) && column < shape[1];
        if is_entry {
            rows.push(row as u32);
            columns.push(column as u32);
        }
        is_entry
    }));
    Ok((shape, Structure::Coordinates { rows, columns }))
}
