//! Write a parallel kernel once, in Rust, and run it on CPUs and GPUs.

extern crate self as warploom;

pub mod lang;

pub use warploom_macros::device;
