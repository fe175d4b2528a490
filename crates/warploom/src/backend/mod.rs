//! Runs a planned launch. The back ends know nothing of any one kernel or pattern.

pub(crate) mod cpu;
pub(crate) mod gpu;
