//! SciPy's sparse operations, timed in another process that is sent the matrices through a pipe.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use warploom_sparse::BlockMatrix;

use super::python;
use crate::prelude::*;

/// Microseconds for `tobsr` to turn `source` into `target`, which it must equal. Without SciPy it says so.
#[cfg(feature = "reblock")]
pub fn time_tobsr(source: &BlockMatrix<f64>, target: &BlockMatrix<f64>, bench: &Bench) -> Result<Option<f64>> {
    time_script(include_str!("scipy_tobsr.py"), &[source, target], &[], bench)
}

/// Microseconds for a product with a vector. Without SciPy it says so.
#[cfg(feature = "spmv")]
pub fn time_product(matrix: &BlockMatrix<f64>, bench: &Bench) -> Result<Option<f64>> {
    time_script(include_str!("scipy_product.py"), &[matrix], &[], bench)
}

/// Microseconds to solve A x = A·1 to 1e-8 by conjugate gradients with Jacobi. Without SciPy it says so.
#[cfg(feature = "solve")]
pub fn time_solve(matrix: &BlockMatrix<f64>, bench: &Bench) -> Result<Option<f64>> {
    time_script(include_str!("scipy_solve.py"), &[matrix], &[], bench)
}

/// Microseconds to read a Matrix Market file. Without SciPy it says so.
#[cfg(feature = "files")]
pub fn time_read(path: &Path, bench: &Bench) -> Result<Option<f64>> {
    time_script(include_str!("scipy_read.py"), &[], &[path], bench)
}

/// Gives the number that a script prints. The matrices are on the CPU, row-major and counted from zero.
fn time_script(script: &str, matrices: &[&BlockMatrix<f64>], paths: &[&Path], bench: &Bench) -> Result<Option<f64>> {
    if !python::command("import scipy").output().is_ok_and(|output| output.status.success()) {
        bench.skip("SciPy, which `python3` cannot import; WARPLOOM_PYTHON can name another Python");
        return Ok(None);
    }
    let mut child = python::command(script).args(paths).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = child.stdin.take().context("Python has no input")?;
    let sent = matrices.iter().try_for_each(|matrix| send(matrix, &mut input));
    drop(input);
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "the SciPy script failed");
    sent.and_then(|()| Ok(Some(serde_json::from_slice(&output.stdout)?)))
}

/// Writes what `receive_matrix` reads.
pub fn send(matrix: &BlockMatrix<f64>, input: &mut impl Write) -> Result<()> {
    let (pattern, block) = (matrix.pattern(), matrix.block());
    let sizes = [pattern.block_rows(), pattern.block_columns(), block.rows(), block.columns()].map(|size| size as i64);
    input.write_all(bytemuck::cast_slice(&sizes))?;
    input.write_all(bytemuck::cast_slice(pattern.row_offsets().as_slice()?))?;
    input.write_all(bytemuck::cast_slice(pattern.columns().as_slice()?))?;
    Ok(input.write_all(bytemuck::cast_slice(matrix.values().as_slice()?))?)
}
