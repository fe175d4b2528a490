//! AMD's side of the back end: the current device, limits and the runtime's library.

use super::calls::{Calls, output, text};
use super::vendor::Vendor;
use crate::compiler::rocm_folders;
use crate::loading::{Library, Search, Status, table};
use crate::{Address, Function, Platform, Stream};

pub(super) const COPY_BY_ADDRESS: i32 = 4;

/// `hipDeviceProp_tR0600`, whose layout is fixed from ROCm 6 on. Only the architecture has no attribute of its own.
#[repr(C, align(8))]
pub(crate) struct DeviceProperties {
    before: [u8; 1160],
    pub(super) architecture: [u8; 256],
    after: [u8; 56],
}

table! {
    /// The calls that CUDA does not mirror.
    Hip {
        device_properties(properties: *mut DeviceProperties, device: i32) = ["hipGetDevicePropertiesR0600"];
        get_device(device: *mut i32) = ["hipGetDevice"];
        set_device(device: i32) = ["hipSetDevice"];
        take_last_error() = ["hipGetLastError"];
        copy_async(to: Address, from: Address, bytes: usize, kind: i32, stream: Stream) = ["hipMemcpyAsync"];
    }
}

impl Vendor for Hip {
    const PLATFORM: Platform = Platform::Hip;
    const COLUMN: usize = 1;
    const MAX_GRID_THREADS: u64 = u32::MAX as u64;
    const PINNED_COHERENT: u32 = 0x4000_0000;
    // Early releases of ROCm 6 free a graph's arguments with it.
    const KEEPS_RUNNING_GRAPHS: bool = false;

    const PCI_VENDOR: &'static str = "0x1002";
    const DEVICE_FILE: &'static str = "/dev/kfd";
    const VISIBILITY: &'static [&'static str] =
        &["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];
    const CURE: &'static str = "install ROCm 6 or 7 (or set ROCM_PATH to it) and check that `rocminfo` lists the GPU; \
                                join the `render` group, and give a container /dev/kfd and /dev/dri";
    const OLDEST_VERSION: i32 = 60_000_000;

    fn search() -> Search<'static> {
        let names = &["libamdhip64.so.7", "libamdhip64.so.6"];
        Search { variable: "WARPLOOM_HIP", names, folders: rocm_folders(), symbol: "hipInit" }
    }

    fn load(library: &Library) -> Result<Self, String> {
        Self::load(library, 0)
    }

    fn architecture(&self, _: &Calls, device: i32) -> Result<String, Status> {
        let mut properties = DeviceProperties { before: [0; _], architecture: [0; _], after: [0; _] };
        // SAFETY: the struct has the size and alignment of the one that the call fills.
        unsafe { self.device_properties(&mut properties, device) }?;
        Ok(text(&properties.architecture))
    }

    fn context(&self, device: i32) -> Result<usize, Status> {
        Ok(device as usize)
    }

    #[inline]
    fn current(&self) -> Result<usize, Status> {
        // SAFETY: the call writes one integer.
        output(|device| unsafe { self.get_device(device) }).map(|device| device as usize)
    }

    unsafe fn make_current(&self, context: usize) -> Result<(), Status> {
        // SAFETY: the call checks the number.
        unsafe { self.set_device(context as i32) }
    }

    fn clear_last_error(&self) {
        // SAFETY: the call takes nothing.
        let _ = unsafe { self.take_last_error() };
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, stream: Stream) -> Result<(), Status> {
        // SAFETY: the caller's contract.
        unsafe { self.copy_async(to, from, bytes, COPY_BY_ADDRESS, stream) }
    }

    /// An AMD kernel may use all of a block's scratch without asking.
    unsafe fn allow_scratch(&self, _: Function, _: u32) -> Result<(), Status> {
        Ok(())
    }
}
