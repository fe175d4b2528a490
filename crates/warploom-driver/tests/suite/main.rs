//! The driver's tests. Those that take a device run on both emulated widths and on every GPU found.

mod bench;
mod compilers;
mod dialect;
mod discovery;
mod emulator;
mod streams;
