//! A GPU imitated on the host, so that tests run the real GPU code path without one.

use std::sync::Arc;

use crate::{Driver, Error, Limits, Platform, Result};

/// The shape of an emulated device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The limits it reports and enforces. Each multiprocessor holds one block, so `multiprocessors` is the
    /// number of blocks whose threads are interleaved.
    pub limits: Limits,
    /// The size of its memory, in bytes.
    pub memory_bytes: u64,
}

impl Options {
    /// A device with waves of 32 lanes and NVIDIA's limits, or 64 lanes and AMD's.
    pub fn new(wave_width: u32, resident_blocks: u32) -> Self {
        let amd = wave_width == 64;
        let limits = Limits {
            wave_width,
            multiprocessors: resident_blocks,
            max_threads_per_multiprocessor: 1024,
            max_block: 1024,
            max_grid: i32::MAX as u32,
            max_grid_threads: if amd { u64::from(u32::MAX) } else { u64::MAX },
            max_scratch_bytes: if amd { 64 << 10 } else { 227 << 10 },
            max_argument_bytes: 4096,
            cooperative: true,
        };
        Self { limits, memory_bytes: 4 << 30 }
    }
}

/// Makes a new emulated device, with its own memory. Compiled kernels are shared by all of them.
///
/// # Errors
///
/// [`Error::Unusable`] if there is no C++ compiler.
pub fn open(options: Options) -> Result<Arc<dyn Driver>> {
    Err(Error::Absent { platform: Platform::Emulated, reason: format!("{options:?} is not built") })
}
