//! The parts of the standard library that device code can call, written again as device code.

#![allow(missing_docs)]

pub mod adapter;
pub mod iterate;
pub mod option;
pub mod pointer;
pub mod slice;
pub mod source;
pub mod standard;
