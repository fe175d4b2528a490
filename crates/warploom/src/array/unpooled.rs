//! Memory outside a GPU's pool, for handing data to other libraries.

use std::sync::Arc;

use warploom_driver::{Address, Driver, Pinned};

use crate::error::refuse;
use crate::{Device, Result};

/// Zeroed, page-locked host memory that a GPU's kernels read and write in place.
///
/// Adopt [`on_device`](Self::on_device) with [`Array::from_raw`](crate::Array::from_raw). The host sees a kernel's
/// writes once its stream has been waited for. Making it is slow, and dropping it waits for the device.
pub struct PinnedMemory {
    driver: Arc<dyn Driver>,
    memory: Pinned,
}

impl PinnedMemory {
    /// Allocates `bytes` for a GPU.
    pub fn new(bytes: usize, device: &Device) -> Result<Self> {
        let Some(gpu) = device.gpu() else { refuse!("pinned memory is for a GPU, but the device is {device}") };
        Ok(Self { memory: gpu.driver.allocate_pinned(bytes)?, driver: gpu.driver.clone() })
    }

    /// Its address for the host.
    pub fn on_host(&self) -> *mut u8 {
        self.memory.host
    }

    /// Its address for the GPU.
    pub fn on_device(&self) -> *mut u8 {
        self.memory.device as *mut u8
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        if self.driver.synchronize().is_ok() {
            // SAFETY: the device is idle, so no work uses it.
            unsafe { self.driver.free_pinned(self.memory) };
        }
    }
}

/// Uninitialised memory of a GPU, which other processes and network cards can map. They may refuse the pool's.
///
/// Adopt its [`address`](Self::address) with [`Array::from_raw`](crate::Array::from_raw). Making it is slow, and dropping
/// it waits for the device.
pub struct UnpooledMemory {
    driver: Arc<dyn Driver>,
    address: Address,
}

impl UnpooledMemory {
    /// Allocates `bytes` on a GPU.
    pub fn new(bytes: usize, device: &Device) -> Result<Self> {
        let Some(gpu) = device.gpu() else { refuse!("unpooled memory is for a GPU, but the device is {device}") };
        Ok(Self { address: gpu.driver.allocate_unpooled(bytes)?, driver: gpu.driver.clone() })
    }

    /// Its address for the GPU.
    pub fn address(&self) -> *mut u8 {
        self.address as *mut u8
    }
}

impl Drop for UnpooledMemory {
    fn drop(&mut self) {
        if self.driver.synchronize().is_ok() {
            // SAFETY: the device is idle, so no work uses it.
            unsafe { self.driver.free_unpooled(self.address) };
        }
    }
}
