//! The command, end to end: real processes and real files, on the default device.

#[cfg(target_os = "linux")]
mod damaged;
mod files;
#[allow(dead_code)]
#[path = "../../../warploom-formats/tests/suite/fixtures.rs"]
mod fixtures;
mod general;
#[cfg(feature = "mpi")]
mod ranks;
mod solve;
mod workspace;
