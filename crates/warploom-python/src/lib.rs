//! The module `warploom._native`, on which the Python package is built. Its types are in `_native.pyi`.

mod agreement;
mod call;
mod dlpack;
mod files;
mod fork;
mod layout;
mod level1;
mod matrix;
mod memory;
mod number;
mod operand;
mod plan;
mod solve;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `warploom` command and returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
    fork::run(py, false, || warploom_cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        command,
        files::read,
        fork::{after_fork, before_fork},
        level1::{asum, axpy, copy, dot, dotc, iamax, iamin, nrm2, rot, rotg, rotm, rotmg, scal, swap},
        matrix::Matrix,
        memory::Memory,
        plan::Plan,
        solve::Solver,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
