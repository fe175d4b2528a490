//! Reads a matrix file into buffers that NumPy can adopt.

use std::io;
use std::path::PathBuf;

use bytemuck::{Pod, cast_slice};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use warploom_formats::{Error, Matrix, Structure, Values};

use crate::fork;

type Coordinates = [Vec<u32>; 2];
type Buffer<'py> = Bound<'py, PyByteArray>;
/// The shape, the dtype, the values, and the rows and columns unless the values are dense columns.
type Contents<'py> = ([usize; 2], &'static str, Buffer<'py>, Option<[Buffer<'py>; 2]>);

fn exception(error: Error) -> PyErr {
    match error.io_kind() {
        Some(kind) => io::Error::new(kind, error).into(),
        None => PyValueError::new_err(error.to_string()),
    }
}

fn buffer<'py, T: Pod>(py: Python<'py>, elements: &[T]) -> PyResult<Buffer<'py>> {
    PyByteArray::new_with(py, size_of_val(elements), |bytes| {
        bytes.copy_from_slice(cast_slice(elements));
        Ok(())
    })
}

/// The whole matrix, dense if the file is, and otherwise as sorted coordinates with no repeats.
fn expand(matrix: Matrix) -> Result<(Values, Option<Coordinates>), Error> {
    if *matrix.structure() == Structure::Dense {
        return Ok((matrix.into_general()?.values().clone(), None));
    }
    let (offsets, columns, values) = match matrix.values() {
        Values::Integer(_) => matrix.to_csr().map(|csr| (csr.row_offsets, csr.columns, Values::Integer(csr.values))),
        Values::Real(_) => matrix.to_csr().map(|csr| (csr.row_offsets, csr.columns, Values::Real(csr.values))),
        Values::Complex(_) => matrix.to_csr().map(|csr| (csr.row_offsets, csr.columns, Values::Complex(csr.values))),
    }?;
    let rows = offsets.windows(2).zip(0..).flat_map(|(ends, row)| std::iter::repeat_n(row, ends[1] - ends[0]));
    Ok((values, Some([rows.collect(), columns])))
}

#[pyfunction]
pub fn read(py: Python, path: PathBuf) -> PyResult<Contents> {
    let work = || warploom_formats::read(&path).and_then(|matrix| Ok((matrix.shape(), expand(matrix)?)));
    let (shape, (values, places)) = fork::released(py, work)?.map_err(exception)?;
    let (dtype, values) = match &values {
        Values::Integer(numbers) => ("int64", buffer(py, numbers)?),
        Values::Real(numbers) => ("float64", buffer(py, numbers)?),
        Values::Complex(numbers) => ("complex128", buffer(py, numbers)?),
    };
    let places = places.map(|[rows, columns]| PyResult::Ok([buffer(py, &rows)?, buffer(py, &columns)?]));
    Ok((shape, dtype, values, places.transpose()?))
}
