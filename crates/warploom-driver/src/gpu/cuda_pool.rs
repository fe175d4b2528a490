//! CUDA's own stream-ordered allocator.

use super::calls::{Calls, output};
use super::cuda::Cuda;
use super::pool::Pool;
use crate::loading::Status;
use crate::{Address, Stream};

pub(super) const SUPPORTED: i32 = 115;
pub(super) const RESIDENT: i32 = 1;
pub(super) const ON_DEVICE: i32 = 1;
pub(super) const RELEASE_THRESHOLD: i32 = 4;

/// `CUmemPoolProps`.
#[repr(C)]
#[derive(Default)]
pub(crate) struct PoolProperties {
    pub(super) allocation_type: i32,
    pub(super) handle_types: i32,
    pub(super) location_type: i32,
    pub(super) device: i32,
    zeros: [u64; 9],
}

/// Not the device's default pool, so that its threshold and its trimming leave other libraries alone.
pub(super) struct CudaPool {
    cuda: &'static Cuda,
    handle: usize,
}

impl CudaPool {
    /// Makes a pool that keeps what is freed, where by default it would give it back at every wait. Some virtual GPUs
    /// have none.
    pub(super) fn new(cuda: &'static Cuda, calls: &Calls, device: i32) -> Option<Self> {
        let properties =
            PoolProperties { allocation_type: RESIDENT, location_type: ON_DEVICE, device, ..PoolProperties::default() };
        let mut threshold = u64::MAX;
        // SAFETY: the properties and the threshold have the types that the calls read, and each writes one value.
        unsafe {
            output(|value| calls.device_attribute(value, SUPPORTED, device)).ok().filter(|&value| value != 0)?;
            let handle = output(|handle| cuda.create_pool(handle, &properties)).ok()?;
            cuda.set_pool_attribute(handle, RELEASE_THRESHOLD, &mut threshold).ok()?;
            Some(Self { cuda, handle })
        }
    }
}

impl Pool for CudaPool {
    unsafe fn allocate(&self, _: &Calls, bytes: usize, stream: Stream) -> Result<Address, Status> {
        // SAFETY: the caller's contract; the call writes one address.
        output(|address| unsafe { self.cuda.allocate_async(address, bytes, self.handle, stream) })
    }

    unsafe fn free(&self, _: &Calls, address: Address, stream: Stream) -> Result<(), Status> {
        // SAFETY: the caller's contract.
        unsafe { self.cuda.free_async(address, stream) }
    }

    unsafe fn trim(&self, calls: &Calls) -> Result<(), Status> {
        // SAFETY: the pool is ours, and keeps whatever is still allocated.
        unsafe { calls.synchronize().and_then(|()| self.cuda.trim_pool(self.handle, 0)) }
    }
}
