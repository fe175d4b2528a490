//! Translates Warploom's kernels to C++.
//!
//! [`translate`] turns a function's syntax tree, and those of all it calls, into one typed [`Program`]. A [`Unit`]
//! writes programs as header-free C++ that is the same for every GPU. Nothing here touches a device.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod cpp;
mod function;
pub mod ir;
mod lower;
mod separate;
mod site;
pub mod skeleton;
mod types;

pub use cpp::{Source, Unit};
pub use function::{Body, Builtin, Constant, Function, Item};
pub use ir::{Parameter, Program};
pub use lower::{Error, translate, translate_team};
pub use site::{Formatter, Location, PAYLOAD_BYTES, Site, SiteKind};
pub use types::{Enum, Field, Layout, Scalar, Struct, StructKind, Type};
pub use warploom_syntax::{Binary, Unary};
