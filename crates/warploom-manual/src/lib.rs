//! Runs the Rust examples in the README and in `docs/` as documentation tests.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
