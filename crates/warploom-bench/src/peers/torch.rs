//! CUB's radix sort, timed through PyTorch in another process.

use std::collections::HashMap;
use std::fmt;

use warploom::Platform;

use super::python;
use crate::prelude::*;

/// A type of key, with the random values that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyType {
    /// Any bits.
    Int32,
    /// Any bits.
    Int64,
    /// Normal.
    Float32,
}

impl fmt::Display for KeyType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["i32", "i64", "f32"][*self as usize])
    }
}

/// Microseconds for a stable sort that also gives positions, by the type and number of keys.
pub type Times = HashMap<(KeyType, usize), f64>;

/// Times the sorts on the run's device. If that is NVIDIA's and PyTorch cannot, it says why.
pub fn time_sorts(bench: &Bench, sorts: &[(KeyType, usize)]) -> Times {
    let properties = bench.stream().device().properties().filter(|gpu| gpu.platform == Platform::Cuda);
    let Some(gpu) = properties.filter(|_| !sorts.is_empty() && !bench.is_quick()) else { return Times::new() };
    run_script(gpu.ordinal, sorts).unwrap_or_else(|error| {
        bench.skip(format!("CUB, which needs Python with PyTorch (WARPLOOM_PYTHON names another): {error:#}"));
        Times::new()
    })
}

fn run_script(ordinal: usize, sorts: &[(KeyType, usize)]) -> Result<Times> {
    let mut python = python::command(include_str!("torch_sort.py"));
    python.arg(ordinal.to_string());
    let output = python.args(sorts.iter().map(|(key, count)| format!("{key}:{count}"))).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default());
    let times: Vec<f64> = serde_json::from_slice(&output.stdout)?;
    Ok(sorts.iter().copied().zip(times).collect())
}
