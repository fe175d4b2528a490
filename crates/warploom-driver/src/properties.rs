//! What a device is, and how much it can take.

use std::fmt;

use crate::Error;

/// A family of devices with one way of being driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Platform {
    /// NVIDIA GPUs, through the CUDA driver and NVRTC.
    Cuda,
    /// AMD GPUs, through the HIP runtime and hipRTC.
    Hip,
    /// A GPU imitated on the host, for tests.
    Emulated,
}

impl fmt::Display for Platform {
    /// Writes the name that selects the platform: `cuda`, `hip` or `emulated`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Emulated => "emulated",
        })
    }
}

/// A device's identity and limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    /// How it is driven.
    pub platform: Platform,
    /// Its number among the platform's devices.
    pub ordinal: usize,
    /// The product's name, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// What kernels are compiled for, such as `sm_90` or `gfx90a:sramecc+:xnack-`.
    pub architecture: String,
    /// The size of its memory, in bytes.
    pub memory_bytes: u64,
    /// The size of its last-level cache, in bytes.
    pub cache_bytes: u64,
    /// What launches must respect.
    pub limits: Limits,
}

/// What launches on a device must respect. Grids and blocks are one-dimensional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Lanes in a wave (a warp): 32 or 64.
    pub wave_width: u32,
    /// Multiprocessors (compute units).
    pub multiprocessors: u32,
    /// The most threads that one multiprocessor holds at once.
    pub max_threads_per_multiprocessor: u32,
    /// The most threads in a block.
    pub max_block: u32,
    /// The most blocks in a grid, whatever their size; see [`Limits::max_blocks`].
    pub max_grid: u32,
    /// The most threads in a grid. HIP counts them in 32 bits.
    pub max_grid_threads: u64,
    /// The most shared memory of a block, static and dynamic together, in bytes.
    pub max_scratch_bytes: u32,
    /// The largest argument struct, in bytes.
    pub max_argument_bytes: u32,
}

impl Limits {
    /// The most blocks of `block` threads in one grid.
    pub fn max_blocks(&self, block: u32) -> u32 {
        (self.max_grid_threads / u64::from(block.max(1))).min(u64::from(self.max_grid)) as u32
    }

    /// The most blocks of `block` threads that run at once, if registers and shared memory allow.
    pub fn resident_blocks(&self, block: u32) -> u32 {
        self.multiprocessors * (self.max_threads_per_multiprocessor / block.max(1)).max(1)
    }
}

/// How much of a device's memory is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Bytes that nobody holds. Memory kept in the pool for reuse counts as held.
    pub free_bytes: u64,
    /// Bytes in all.
    pub total_bytes: u64,
}

impl Memory {
    pub(crate) fn too_little_for(self, bytes: usize) -> Error {
        Error::OutOfMemory { requested_bytes: bytes as u64, free_bytes: self.free_bytes, total_bytes: self.total_bytes }
    }
}
