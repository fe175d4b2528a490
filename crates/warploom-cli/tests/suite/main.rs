//! The command, end to end: real processes and real files, on the default device.

mod files;
mod general;
#[cfg(feature = "mpi")]
mod ranks;
mod solve;
mod workspace;
