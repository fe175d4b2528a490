//! Warploom's GPU back ends: they allocate, copy, compile, launch and wait.
//!
//! [`probe`] says which devices a [`Platform`] has, and [`open`] gives one as a [`Driver`]. Nothing is
//! linked at build time: the vendor's libraries are found and loaded when first asked for.
//!
//! This crate knows nothing of Rust kernels. It takes C++ in a small dialect that is the same on every
//! platform, and its handles are plain values that own nothing. The `warploom` crate is the safe layer.
#![doc = include_str!("dialect/README.md")]

mod cache;
mod compiler;
mod dialect;
mod discovery;
mod driver;
mod error;
mod gpu;
mod handles;
mod kernel;
mod loading;
mod memo;
mod properties;

#[cfg(feature = "emulated")]
pub mod emulated;

pub use cache::cache_folder;
pub use compiler::{Binary, Compiler};
pub use discovery::{Probe, open, probe};
pub use driver::{Command, Driver};
pub use error::{Error, Result};
pub use handles::{Address, Event, Function, Graph, Pinned, Stream};
pub use kernel::{Kernel, Launch, Resources, Source};
pub use properties::{Limits, Memory, Platform, Properties};
