//! A GPU imitated on the host, so that tests run the real GPU code path without one.
//!
//! The host's C++ compiler builds each kernel with its undefined-behaviour sanitizer. A launch then runs on the
//! calling thread, before [`Driver::submit`] returns: a thread that has to wait gets a fibre, and a fixed schedule
//! interleaves the resident blocks. These are returned as [`Error::Invalid`], and the device stays usable:
//!
//! - undefined behaviour, such as signed overflow or a misaligned access;
//! - a write just outside an allocation or the block's scratch (fresh memory reads as NaN);
//! - a deadlock, which with waves of 64 includes a wait for another lane of the same wave;
//! - lanes of one wave at different barriers or shuffles;
//! - a launch past the device's limits.

#[cfg(target_os = "linux")]
mod block;
#[cfg(target_os = "linux")]
mod context;
#[cfg(target_os = "linux")]
mod device;
#[cfg(target_os = "linux")]
mod grid;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(target_os = "linux")]
mod module;
mod script;

use std::sync::Arc;

use crate::{Driver, Error, Function, Limits, Platform, Result};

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
        };
        Self { limits, memory_bytes: 4 << 30 }
    }
}

/// Makes a new emulated device, with its own memory. Compiled kernels are shared by all of them.
///
/// # Errors
///
/// [`Error::Unusable`] if there is no C++ compiler or the system is not Linux; [`Error::Invalid`] for waves of
/// neither 32 nor 64 lanes, or no resident block.
pub fn open(options: Options) -> Result<Arc<dyn Driver>> {
    let Limits { wave_width, multiprocessors, .. } = options.limits;
    if !matches!(wave_width, 32 | 64) || multiprocessors == 0 {
        return Err(Error::Invalid(format!(
            "an emulated device has waves of 32 or 64 lanes and at least one resident block, \
             not {wave_width} and {multiprocessors}"
        )));
    }
    #[cfg(target_os = "linux")]
    return Ok(Arc::new(device::Emulated::new(options)?));
    #[cfg(not(target_os = "linux"))]
    Err(unusable("it runs only on Linux".into(), "run these tests there"))
}

/// The size of a kernel's argument struct. The stand-in for the HIP runtime needs it, since HIP's launch call is
/// given only a pointer.
///
/// # Safety
///
/// An emulated device made the function.
pub unsafe fn argument_bytes(function: Function) -> usize {
    // SAFETY: the caller's contract.
    #[cfg(target_os = "linux")]
    return unsafe { device::module_of(function) }.quick.argument_bytes;
    #[cfg(not(target_os = "linux"))]
    unreachable!("no emulated device made {function:?}")
}

fn unusable(problem: String, cure: &str) -> Error {
    Error::Unusable { platform: Platform::Emulated, problem, cure: cure.to_owned() }
}
