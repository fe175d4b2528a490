//! Warploom's C library. `docs/c.md` is its manual.
//!
//! The functions marked for export are plain Rust. The build script wraps each in C entry points that check handles
//! and enums and stop panics, and writes the header from their signatures and comments.
//!
//! Every `unsafe fn` here has one contract, which is the C caller's: a pointer that is not null leads to as many
//! elements as the sizes say, on the device that the manual says, and nothing else uses them during the work.

#![allow(clippy::missing_safety_doc, reason = "the one contract is stated above")]
#![allow(clippy::too_many_arguments, reason = "the signatures are those of BLAS and rocSPARSE")]

#[cfg(panic = "abort")]
compile_error!("the C library turns panics into statuses, so it must be built with `panic = \"unwind\"`");

mod arguments;
#[cfg(feature = "blas-names")]
mod blas_names;
mod fork;
mod handle;
mod level1;
mod memory;
mod runtime;
mod scalar;
mod spare;
mod sparse;
mod status;
mod vector;

#[allow(unused_mut, unused_unsafe, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod entries {
    use std::ffi::c_void;

    use warploom::{c32, c64};

    use crate::arguments::{object, unknown};
    use crate::level1::{Extent, Vectors};
    use crate::status::{Status, guard};

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
