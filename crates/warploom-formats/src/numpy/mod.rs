//! NumPy's `.npy` arrays, and the zip archives of them in which SciPy keeps sparse matrices.

mod archive;
mod array;
mod dense;
mod header;
mod sparse_read;
mod sparse_write;

pub(crate) use dense::{read_npy, write_npy};
pub(crate) use header::MAGIC;
pub(crate) use sparse_read::read_npz;
pub(crate) use sparse_write::write_npz;

/// The array in which a padded block matrix keeps its shape without padding. SciPy passes over it.
const TRUE_SHAPE: &str = "true_shape";
