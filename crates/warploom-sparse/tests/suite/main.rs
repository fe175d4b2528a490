//! The sparse crate's tests. Most run on every device.

mod advice;
mod construct;
mod matrix;
mod oracle;
mod product;
mod reblock;
mod scipy;
mod triangular;
