//! The groups of cases. Each is a module with a function `run`, and a feature of its name.

#[cfg(feature = "advice")]
mod advice;
#[cfg(feature = "blas")]
mod blas;
#[cfg(feature = "box")]
mod boxes;
#[cfg(feature = "edges")]
mod edges;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "graph")]
mod graph;
#[cfg(any(feature = "box", feature = "teams"))]
mod histogram;
#[cfg(feature = "latency")]
mod latency;
#[cfg(feature = "reblock")]
mod reblock;
#[cfg(any(feature = "box", feature = "sort"))]
mod scan;
#[cfg(feature = "sizes")]
mod sizes;
#[cfg(feature = "soak")]
mod soak;
#[cfg(feature = "solve")]
mod solve;
#[cfg(feature = "sort")]
mod sort;
#[cfg(feature = "spmv")]
mod spmv;
#[cfg(feature = "teams")]
mod teams;
#[cfg(feature = "trisolve")]
mod trisolve;

use crate::prelude::*;

/// Runs a group's cases.
pub type Group = fn(&Bench) -> Result<()>;

/// The groups in this build, by name.
pub const ALL: &[(&str, Group)] = &[
    #[cfg(feature = "blas")]
    ("blas", blas::run),
    #[cfg(feature = "box")]
    ("box", boxes::run),
    #[cfg(feature = "latency")]
    ("latency", latency::run),
    #[cfg(feature = "reblock")]
    ("reblock", reblock::run),
    #[cfg(feature = "reblock")]
    ("refresh", reblock::run_refresh),
    #[cfg(feature = "graph")]
    ("graph", graph::run),
    #[cfg(feature = "trisolve")]
    ("trisolve", trisolve::run),
    #[cfg(feature = "solve")]
    ("solve", solve::run),
    #[cfg(feature = "sort")]
    ("sort", sort::run),
    #[cfg(feature = "spmv")]
    ("spmv", spmv::run),
    #[cfg(feature = "advice")]
    ("advice", advice::run),
    #[cfg(feature = "files")]
    ("files", files::run),
    #[cfg(feature = "teams")]
    ("teams", teams::run),
    #[cfg(feature = "edges")]
    ("c", edges::c::run),
    #[cfg(feature = "edges")]
    ("python", edges::python::run),
    #[cfg(feature = "sizes")]
    ("sizes", sizes::run),
    #[cfg(feature = "soak")]
    ("soak", soak::run),
];
