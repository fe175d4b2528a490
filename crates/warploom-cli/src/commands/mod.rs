//! The subcommands. Each has its `Arguments` and a function `run`.

pub mod devices;
pub mod inspect;
pub mod reblock;
pub mod scale;
pub mod solve;
