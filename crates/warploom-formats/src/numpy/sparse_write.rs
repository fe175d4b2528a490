//! Writes a matrix as `scipy.sparse.load_npz` expects it: BSR if it is in blocks, and otherwise CSR.

use std::io::{self, Write};

use super::TRUE_SHAPE;
use super::archive::ArchiveWriter;
use super::array::{write_items, write_values};
use crate::{Matrix, Result, Structure, Symmetry};

pub(crate) fn write_npz(out: &mut dyn Write, matrix: &Matrix) -> Result<()> {
    let shape = matrix.shape();
    let Structure::Compressed { block_shape, row_offsets, columns } = matrix.structure() else {
        let (row_offsets, columns, values) = matrix.csr_arrays()?;
        let structure = Structure::Compressed { block_shape: None, row_offsets, columns };
        let csr = Matrix::unchecked(shape, Symmetry::General, structure, values);
        return write_npz(out, &csr.narrowed_to(matrix.field(), matrix.precision()));
    };
    let [height, width] = block_shape.unwrap_or([1, 1]);
    let padded = [shape[0].next_multiple_of(height), shape[1].next_multiple_of(width)];
    let (format, data_shape) = match block_shape {
        Some(_) => (*b"bsr", vec![columns.len(), height, width]),
        None => (*b"csr", vec![columns.len()]),
    };
    let is_wide = columns.len().max(padded[0]).max(padded[1]) > i32::MAX as usize;

    let mut archive = ArchiveWriter::new(out);
    archive.add("indices", &|out| write_indices(out, columns, is_wide, |column| column.into()))?;
    archive.add("indptr", &|out| write_indices(out, row_offsets, is_wide, |offset| offset as i64))?;
    archive.add("format", &|out| write_items(out, (&[], false), 'S', &[format], |text| text))?;
    archive.add("shape", &|out| write_indices(out, &padded, true, |extent| extent as i64))?;
    archive.add("data", &|out| write_values(out, (&data_shape, false), matrix.values(), matrix.precision()))?;
    if padded != shape {
        archive.add(TRUE_SHAPE, &|out| write_indices(out, &shape, true, |extent| extent as i64))?;
    }
    Ok(archive.finish()?)
}

/// Writes 64-bit integers if `is_wide`, and otherwise 32-bit ones.
fn write_indices<T: Copy>(out: &mut dyn Write, all: &[T], is_wide: bool, widen: impl Fn(T) -> i64) -> io::Result<()> {
    let layout = (&[all.len()][..], false);
    match is_wide {
        true => write_items(out, layout, 'i', all, |index| widen(index).to_le_bytes()),
        false => write_items(out, layout, 'i', all, |index| (widen(index) as i32).to_le_bytes()),
    }
}
