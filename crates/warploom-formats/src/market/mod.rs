//! The Matrix Market text format.
//!
//! Reading goes from bytes to `chunks` of whole lines, through a `cursor`, to the `header` and then the `entries`.

mod chunks;
mod cursor;
mod entries;
mod header;
mod read;
mod write;

pub(crate) use read::{Early, read};
pub(crate) use write::write;
