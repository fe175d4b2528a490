//! The calls that CUDA's driver API and HIP's runtime have in common.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use super::constants::NOT_READY;
use crate::loading::{Status, table};
use crate::{Address, Error, Event, Function, Stream};

table! {
    /// Column 0 is CUDA 12 and 13, and column 1 is HIP 6 and 7.
    Calls {
        init(flags: u32) = ["cuInit", "hipInit"];
        error_name(code: i32, name: *mut *const c_char) = ["cuGetErrorName", "hipDrvGetErrorName"];
        error_text(code: i32, text: *mut *const c_char) = ["cuGetErrorString", "hipDrvGetErrorString"];
        version(version: *mut i32) = ["cuDriverGetVersion", "hipRuntimeGetVersion"];

        device_count(count: *mut i32) = ["cuDeviceGetCount", "hipGetDeviceCount"];
        device(device: *mut i32, ordinal: i32) = ["cuDeviceGet", "hipDeviceGet"];
        device_name(name: *mut u8, capacity: i32, device: i32) = ["cuDeviceGetName", "hipDeviceGetName"];
        device_memory(bytes: *mut usize, device: i32) = ["cuDeviceTotalMem_v2", "hipDeviceTotalMem"];
        device_attribute(value: *mut i32, attribute: i32, device: i32)
            = ["cuDeviceGetAttribute", "hipDeviceGetAttribute"];
        memory(free: *mut usize, total: *mut usize) = ["cuMemGetInfo_v2", "hipMemGetInfo"];
        synchronize() = ["cuCtxSynchronize", "hipDeviceSynchronize"];

        create_stream(stream: *mut Stream, flags: u32) = ["cuStreamCreate", "hipStreamCreateWithFlags"];
        destroy_stream(stream: Stream) = ["cuStreamDestroy_v2", "hipStreamDestroy"];
        query_stream(stream: Stream) = ["cuStreamQuery", "hipStreamQuery"];
        wait_for_stream(stream: Stream) = ["cuStreamSynchronize", "hipStreamSynchronize"];
        order_after(stream: Stream, event: Event, flags: u32) = ["cuStreamWaitEvent", "hipStreamWaitEvent"];

        create_event(event: *mut Event, flags: u32) = ["cuEventCreate", "hipEventCreateWithFlags"];
        destroy_event(event: Event) = ["cuEventDestroy_v2", "hipEventDestroy"];
        record_event(event: Event, stream: Stream) = ["cuEventRecord", "hipEventRecord"];
        query_event(event: Event) = ["cuEventQuery", "hipEventQuery"];
        wait_for_event(event: Event) = ["cuEventSynchronize", "hipEventSynchronize"];
        elapsed(milliseconds: *mut f32, start: Event, end: Event) = ["cuEventElapsedTime", "hipEventElapsedTime"];

        allocate(address: *mut Address, bytes: usize) = ["cuMemAlloc_v2", "hipMalloc"];
        free(address: Address) = ["cuMemFree_v2", "hipFree"];
        allocate_pinned(host: *mut *mut u8, bytes: usize, flags: u32) = ["cuMemHostAlloc", "hipHostMalloc"];
        map_pinned(address: *mut Address, host: *mut u8, flags: u32)
            = ["cuMemHostGetDevicePointer_v2", "hipHostGetDevicePointer"];
        free_pinned(host: *mut u8) = ["cuMemFreeHost", "hipHostFree"];
        fill(to: Address, value: u8, bytes: usize, stream: Stream) = ["cuMemsetD8Async", "hipMemsetD8Async"];

        load_module(module: *mut usize, image: *const u8) = ["cuModuleLoadData", "hipModuleLoadData"];
        function(function: *mut Function, module: usize, name: *const c_char)
            = ["cuModuleGetFunction", "hipModuleGetFunction"];
        function_attribute(value: *mut i32, attribute: i32, function: Function)
            = ["cuFuncGetAttribute", "hipFuncGetAttribute"];
        launch(function: Function, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
            scratch_bytes: u32, stream: Stream, parameters: *mut *const u8, extra: *mut *mut c_void)
            = ["cuLaunchKernel", "hipModuleLaunchKernel"];

        begin_capture(stream: Stream, mode: i32) = ["cuStreamBeginCapture_v2", "hipStreamBeginCapture"];
        end_capture(stream: Stream, graph: *mut usize) = ["cuStreamEndCapture", "hipStreamEndCapture"];
        instantiate(executable: *mut usize, graph: usize, flags: u64)
            = ["cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags"];
        destroy_graph(graph: usize) = ["cuGraphDestroy", "hipGraphDestroy"];
        launch_executable(executable: usize, stream: Stream) = ["cuGraphLaunch", "hipGraphLaunch"];
        destroy_executable(executable: usize) = ["cuGraphExecDestroy", "hipGraphExecDestroy"];
    }
}

/// Runs a call that has one output parameter, and gives what it wrote there.
pub(super) fn output<T: Default>(call: impl FnOnce(*mut T) -> Result<(), Status>) -> Result<T, Status> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// Reads a query's status, for which "not ready" is an answer and not a failure.
pub(super) fn is_done(query: Result<(), Status>) -> Result<bool, Status> {
    match query {
        Err(Status { code: NOT_READY, .. }) => Ok(false),
        other => other.map(|()| true),
    }
}

/// The text in a buffer that a call filled, up to its terminator.
pub(super) fn text(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}

impl Calls {
    /// Adds the library's own words to a status.
    #[cold]
    pub(super) fn explain(&self, Status { call, code }: Status) -> Error {
        // SAFETY: both calls give a static C string, or fail.
        let words = [Self::error_name, Self::error_text].map(|ask| unsafe {
            let mut words = ptr::null();
            (ask(self, code, &mut words).is_ok() && !words.is_null()).then(|| CStr::from_ptr(words).to_string_lossy())
        });
        let message = match words {
            [Some(name), Some(text)] if name != text => format!("{name}: {text}"),
            [Some(name), _] => name.into_owned(),
            _ => "an unknown error".to_owned(),
        };
        Error::Call { call, code, message }
    }
}
