//! The kernel language: the types, traits and methods that device code can use.
//!
//! Device code is Rust inside a `#[kernel]` or `#[device]` item. Each marked function has a *twin* that calls it and
//! also yields its syntax tree. Device code calls only twins, so rustc resolves every call for the GPU too, and a call
//! of an unmarked function does not compile.

mod cache;
mod describe;
mod fault;
#[doc(hidden)]
pub mod hidden;
mod library;
mod number;
pub mod ops;
mod twin;

pub use cache::{prefetch, read_pack};
pub use describe::{DeviceType, Element};
pub use fault::{Caught, Cause, Fault, catch, out_of_bounds, printed};
pub use half::{bf16, f16};
pub use library::iterate::{IntoIterate, Iterate, IterateBack};
pub use num_complex::Complex;
pub use number::{Field, Integer, Number, Ordered, Real};
pub use twin::{Call, Callee, never, tree_of};

/// Whether this is a GPU's copy of the code. It is a literal, and a branch that it rules out is never translated.
#[crate::device(builtin = OnGpu)]
#[inline(always)]
pub fn on_gpu() -> bool {
    false
}

/// A complex number of two `f32`.
#[allow(non_camel_case_types)]
pub type c32 = Complex<f32>;
/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = Complex<f64>;
