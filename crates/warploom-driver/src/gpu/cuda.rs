//! NVIDIA's side of the back end: contexts, limits and the driver's library.

use super::calls::{Calls, output};
use super::cuda_pool::{CudaPool, PoolProperties};
use super::pool::Pool;
use super::vendor::Vendor;
use crate::loading::{Library, Search, Status, table};
use crate::{Address, Function, Platform, Stream};

pub(super) const CAPABILITY_MAJOR: i32 = 75;
pub(super) const CAPABILITY_MINOR: i32 = 76;
pub(super) const FUNCTION_MAX_SCRATCH: i32 = 8;

table! {
    /// The calls that HIP does not mirror.
    Cuda {
        retain_primary_context(context: *mut usize, device: i32) = ["cuDevicePrimaryCtxRetain"];
        get_context(context: *mut usize) = ["cuCtxGetCurrent"];
        set_context(context: usize) = ["cuCtxSetCurrent"];
        copy_async(to: Address, from: Address, bytes: usize, stream: Stream) = ["cuMemcpyAsync"];
        set_function_attribute(function: Function, attribute: i32, value: i32) = ["cuFuncSetAttribute"];

        create_pool(pool: *mut usize, properties: *const PoolProperties) = ["cuMemPoolCreate"];
        set_pool_attribute(pool: usize, attribute: i32, value: *mut u64) = ["cuMemPoolSetAttribute"];
        trim_pool(pool: usize, keep_bytes: usize) = ["cuMemPoolTrimTo"];
        allocate_async(address: *mut Address, bytes: usize, pool: usize, stream: Stream) = ["cuMemAllocFromPoolAsync"];
        free_async(address: Address, stream: Stream) = ["cuMemFreeAsync"];
    }
}

impl Vendor for Cuda {
    const PLATFORM: Platform = Platform::Cuda;
    const COLUMN: usize = 0;
    const MAX_GRID_THREADS: u64 = u64::MAX;
    const PINNED_COHERENT: u32 = 0;
    const KEEPS_RUNNING_GRAPHS: bool = true;

    const PCI_VENDOR: &'static str = "0x10de";
    const DEVICE_FILE: &'static str = "/dev/nvidiactl";
    const VISIBILITY: &'static [&'static str] = &["CUDA_VISIBLE_DEVICES"];
    const CURE: &'static str = "install NVIDIA's driver (525 or later) and check that `nvidia-smi` works; \
                                reboot after an upgrade, and start a container with `--gpus all`";
    const OLDEST_VERSION: i32 = 12_000;

    fn search() -> Search<'static> {
        let names = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1"] };
        Search { variable: "WARPLOOM_CUDA", names, folders: Vec::new(), symbol: "cuInit" }
    }

    fn load(library: &Library) -> Result<Self, String> {
        Self::load(library, 0)
    }

    fn architecture(&self, calls: &Calls, device: i32) -> Result<String, Status> {
        // SAFETY: the call writes one integer.
        let read = |attribute| output(|value| unsafe { calls.device_attribute(value, attribute, device) });
        Ok(format!("sm_{}{}", read(CAPABILITY_MAJOR)?, read(CAPABILITY_MINOR)?))
    }

    fn context(&self, device: i32) -> Result<usize, Status> {
        // SAFETY: the call writes one handle. It is never released, so it stays valid.
        output(|context| unsafe { self.retain_primary_context(context, device) })
    }

    #[inline]
    fn current(&self) -> Result<usize, Status> {
        // SAFETY: the call writes one handle.
        output(|context| unsafe { self.get_context(context) })
    }

    unsafe fn make_current(&self, context: usize) -> Result<(), Status> {
        // SAFETY: the caller's contract.
        unsafe { self.set_context(context) }
    }

    fn native_pool(&'static self, calls: &Calls, device: i32) -> Option<Box<dyn Pool>> {
        Some(Box::new(CudaPool::new(self, calls, device)?))
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, stream: Stream) -> Result<(), Status> {
        // SAFETY: the caller's contract.
        unsafe { self.copy_async(to, from, bytes, stream) }
    }

    unsafe fn allow_scratch(&self, function: Function, bytes: u32) -> Result<(), Status> {
        // SAFETY: the caller's contract.
        unsafe { self.set_function_attribute(function, FUNCTION_MAX_SCRATCH, bytes as i32) }
    }
}
