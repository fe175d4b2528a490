//! The groups of cases. Each is a module with a function `run`, and a feature of its name.

#[cfg(feature = "reblock")]
mod reblock;
#[cfg(feature = "sort")]
mod scan;
#[cfg(feature = "sort")]
mod sort;

use crate::prelude::*;

/// Runs a group's cases.
pub type Group = fn(&Bench) -> Result<()>;

// To add one: `#[cfg(feature = "name")] mod name;` here, and `#[cfg(feature = "name")] ("name", name::run),` below.

/// The groups in this build, by name.
pub const ALL: &[(&str, Group)] = &[
    #[cfg(feature = "reblock")]
    ("reblock", reblock::run),
    #[cfg(feature = "reblock")]
    ("refresh", reblock::run_refresh),
    #[cfg(feature = "sort")]
    ("sort", sort::run),
];
