//! Reads a Matrix Market file into memory that NumPy adopts.

use std::io;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warploom_formats::{Error, Matrix, Structure, Values};

use crate::fork;
use crate::memory::Memory;

fn exception(error: Error) -> PyErr {
    match error.io_kind() {
        Some(kind) => io::Error::new(kind, error).into(),
        None => PyValueError::new_err(error.to_string()),
    }
}

/// Returns the shape, the values, and their rows and columns unless they are dense columns.
#[pyfunction]
pub fn read(py: Python, path: PathBuf) -> PyResult<([usize; 2], Memory, Vec<Memory>)> {
    let matrix = fork::run(py, false, || warploom_formats::read(&path).and_then(Matrix::into_general))?;
    let matrix = matrix.map_err(exception)?;
    let (shape, (structure, values)) = (matrix.shape(), matrix.into_parts());
    let index = if shape.iter().all(|&side| i32::try_from(side).is_ok()) { "i4" } else { "u4" };
    let places = match structure {
        Structure::Dense => Vec::new(),
        Structure::Coordinates { rows, columns } => vec![Memory::of(rows, index), Memory::of(columns, index)],
        Structure::Compressed { .. } => {
            return Err(PyValueError::new_err(format!("{} is not a Matrix Market file", path.display())));
        }
    };
    let values = match values {
        Values::Integer(numbers) => Memory::of(numbers, "i8"),
        Values::Real(numbers) => Memory::of(numbers, "f8"),
        Values::Complex(numbers) => Memory::of(numbers, "c16"),
    };
    Ok((shape, values, places))
}
