//! Block-sparse matrices in the caller's arrays, with 32-bit indices.

pub mod convert;
pub mod descriptor;
pub mod objects;
pub mod prepare;
pub mod siblings;
pub mod solver;
mod source;
