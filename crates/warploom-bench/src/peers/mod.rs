//! Other libraries, loaded at run time so that the benchmarks build and run without them.

#[cfg(any(feature = "blas", feature = "latency"))]
pub mod blas;
#[cfg(feature = "sparse")]
pub mod cusparse;
#[cfg(any(feature = "box", feature = "teams"))]
pub mod plain;
pub mod python;
#[cfg(feature = "sparse")]
pub mod scipy;
#[cfg(feature = "sort")]
pub mod torch;

use std::ffi::OsString;

use anyhow::{Context, Result};

/// A shared library that stays loaded until the program ends.
#[derive(Clone, Copy)]
pub struct Library {
    name: &'static str,
    loaded: &'static libloading::Library,
}

impl Library {
    /// Loads the file that an environment variable names or, if it is not set, the first of `files` that is found.
    /// If there is none, it says why.
    pub fn open(name: &'static str, variable: &str, files: &[impl Into<OsString> + Clone]) -> Option<Self> {
        let usual = || files.iter().cloned().map(Into::into).collect();
        let candidates: Vec<OsString> = std::env::var_os(variable).map_or_else(usual, |file| vec![file]);
        // SAFETY: these are numerical libraries, whose initialisers ask nothing of their host.
        let loaded = candidates.iter().find_map(|file| unsafe { libloading::Library::new(file.as_os_str()) }.ok());
        if loaded.is_none() {
            eprintln!("skipped: {name}, because none of {candidates:?} could be loaded; {variable} can name its file");
        }
        Some(Self { name, loaded: Box::leak(Box::new(loaded?)) })
    }

    pub fn cublas() -> Option<Self> {
        Self::open("cuBLAS", "WARPLOOM_CUBLAS", &["libcublas.so.13", "libcublas.so.12"])
    }

    /// # Safety
    ///
    /// `F` is the type of a pointer to the function.
    pub unsafe fn function<F: Copy>(&self, symbol: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        let found = unsafe { self.loaded.get::<F>(symbol) };
        Ok(*found.with_context(|| format!("{} has no `{symbol}`", self.name))?)
    }
}
