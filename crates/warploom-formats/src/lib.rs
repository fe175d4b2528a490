//! Reads and writes matrix files on the host: Matrix Market (plain or gzip), SciPy's `.npz` and NumPy's `.npy`.
//!
//! [`read()`] gives a [`Matrix`] that remembers how the file held it, and [`write()`] stores one, whole or not at all.
//!
//! ```
//! use warploom_formats::{Matrix, Symmetry, read, write};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("a.mtx"), folder.path().join("x.mtx.gz"));
//! std::fs::write(&input, "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -1\n")?;
//! let matrix = read(&input)?;
//! assert_eq!(matrix.symmetry(), Symmetry::Symmetric);
//!
//! let csr = matrix.to_csr::<f64>()?;
//! assert_eq!(csr.row_offsets, [0, 2, 3]);
//! assert_eq!(csr.columns, [0, 1, 0]);
//! assert_eq!(csr.values, [4.0, -1.0, -1.0]);
//!
//! write(&output, &Matrix::vector(vec![0.1, 0.2])?)?;
//! assert_eq!(read(&output)?.to_vector::<f64>()?, [0.1, 0.2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod file;
pub mod limits;
mod market;
mod matrix;
mod numpy;

pub use error::{Error, Result};
pub use file::{check_output, read, read_in_parts, write, write_bytes};
pub use matrix::{Compressed, Field, Matrix, Precision, Structure, Symmetry, Value, Values};
