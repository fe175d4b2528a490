//! A kernel on its way from source text to a launch.

use crate::Function;

/// C++ in Warploom's dialect. The platform's prelude is put before it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The text, with one `WL_KERNEL` in it.
    pub text: &'a str,
    /// The name given to `WL_KERNEL`: an ASCII identifier. Profilers show it with `_kernel` after it.
    pub entry: &'a str,
    /// Whether the compiler may fuse a product and a sum into one rounding.
    pub contract: bool,
}

impl<'a> Source<'a> {
    /// A source whose arithmetic is rounded as written.
    pub fn new(text: &'a str, entry: &'a str) -> Self {
        Self { text, entry, contract: false }
    }
}

/// What a compiled kernel uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Registers of each thread (vector registers, on AMD).
    pub registers: u32,
    /// Bytes of each thread that the compiler moved from registers to memory for want of room.
    pub spill_bytes: u32,
    /// Bytes of each thread's stack frame, spills included.
    pub local_bytes: u32,
    /// Bytes of `WL_SHARED` variables in each block.
    pub shared_bytes: u32,
}

/// A kernel that is compiled and loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// What to launch.
    pub function: Function,
    /// What it uses.
    pub resources: Resources,
    /// The largest block it can be launched with.
    pub max_threads: u32,
    /// The most dynamic scratch it can be launched with, in bytes. Sizes above 48 KB need no further step.
    pub max_scratch_bytes: u32,
    /// Whether it came from the disk cache.
    pub cached: bool,
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The kernel.
    pub function: Function,
    /// Blocks in the grid; at least one.
    pub grid: u32,
    /// Threads in a block; at least one.
    pub block: u32,
    /// Bytes behind `wl::scratch()` in each block.
    pub scratch_bytes: u32,
    /// The whole argument struct, trailing padding included, at any alignment. It is copied by the call.
    pub arguments: &'a [u8],
}
