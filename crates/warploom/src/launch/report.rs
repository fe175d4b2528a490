//! What a kernel became on a GPU.

use std::fmt;

use crate::backend::gpu::Variant;

/// A compiled kernel's source and resources, from [`Launch::report`](crate::Launch::report). It prints as both.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The name that a profiler shows.
    pub entry: String,
    /// The generated C++, without the few lines that differ between CUDA and HIP.
    pub source: String,
    /// Registers of each thread.
    pub registers: u32,
    /// Bytes of each thread that did not fit in registers.
    pub spill_bytes: u32,
    /// Bytes of each thread's stack frame, spills included.
    pub local_bytes: u32,
    /// Bytes of static shared memory in each block.
    pub shared_bytes: u32,
    /// Whether it came from the disk cache.
    pub cached: bool,
}

impl Report {
    pub(crate) fn new(variant: &Variant) -> Self {
        let warploom_driver::Resources { registers, spill_bytes, local_bytes, shared_bytes } = variant.kernel.resources;
        let (entry, source) = (variant.entry.clone(), variant.source.clone());
        Self { entry, source, registers, spill_bytes, local_bytes, shared_bytes, cached: variant.kernel.cached }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entry, source, registers, spill_bytes, local_bytes, shared_bytes, .. } = self;
        write!(
            formatter,
            "{source}\n// {entry}: {registers} registers; bytes: {spill_bytes} spilled, {local_bytes} local, {shared_bytes} shared"
        )
    }
}
