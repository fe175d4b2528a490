//! The numbers of CUDA's and HIP's headers, each beside its name there so that a test can compare them.

/// Declares constants that have one value on both platforms, with their names in each one's header.
macro_rules! constants {
    ($($name:ident: $type:ty = $value:literal, $names:expr;)*) => {
        $(pub(super) const $name: $type = $value;)*

        #[cfg(test)]
        pub(super) fn shared(column: usize) -> Vec<(&'static str, i64)> {
            vec![$(($names[column], $value)),*]
        }
    };
}

constants! {
    OUT_OF_MEMORY: i32 = 2, ["CUDA_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory"];
    NO_DEVICE: i32 = 100, ["CUDA_ERROR_NO_DEVICE", "hipErrorNoDevice"];
    INVALID_DEVICE: i32 = 101, ["CUDA_ERROR_INVALID_DEVICE", "hipErrorInvalidDevice"];
    NOT_READY: i32 = 600, ["CUDA_ERROR_NOT_READY", "hipErrorNotReady"];
    STREAM_NON_BLOCKING: u32 = 1, ["CU_STREAM_NON_BLOCKING", "hipStreamNonBlocking"];
    EVENT_UNTIMED: u32 = 2, ["CU_EVENT_DISABLE_TIMING", "hipEventDisableTiming"];
    PINNED_PORTABLE: u32 = 1, ["CU_MEMHOSTALLOC_PORTABLE", "hipHostMallocPortable"];
    PINNED_MAPPED: u32 = 2, ["CU_MEMHOSTALLOC_DEVICEMAP", "hipHostMallocMapped"];
    FUNCTION_MAX_THREADS: i32 = 0,
        ["CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", "HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK"];
    FUNCTION_SHARED_BYTES: i32 = 1, ["CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES", "HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES"];
    CAPTURE_RELAXED: i32 = 2, ["CU_STREAM_CAPTURE_MODE_RELAXED", "hipStreamCaptureModeRelaxed"];
}

/// A device attribute: its number and name on CUDA, then on HIP.
pub(super) type Attribute = [(i32, &'static str); 2];

macro_rules! attributes {
    ($($name:ident = $cuda:literal $cuda_name:ident, $hip:literal $hip_name:ident;)*) => {
        $(pub(super) const $name: Attribute = [
            ($cuda, concat!("CU_DEVICE_ATTRIBUTE_", stringify!($cuda_name))),
            ($hip, concat!("hipDeviceAttribute", stringify!($hip_name))),
        ];)*

        #[cfg(test)]
        pub(super) const ATTRIBUTES: &[Attribute] = &[$($name),*];
    };
}

attributes! {
    WAVE_WIDTH = 10 WARP_SIZE, 87 WarpSize;
    MULTIPROCESSORS = 16 MULTIPROCESSOR_COUNT, 63 MultiprocessorCount;
    MAX_THREADS_PER_MULTIPROCESSOR = 39 MAX_THREADS_PER_MULTIPROCESSOR, 57 MaxThreadsPerMultiProcessor;
    MAX_BLOCK = 1 MAX_THREADS_PER_BLOCK, 56 MaxThreadsPerBlock;
    MAX_GRID = 5 MAX_GRID_DIM_X, 29 MaxGridDimX;
    MAX_SCRATCH_BYTES = 97 MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 74 MaxSharedMemoryPerBlock;
    CACHE_BYTES = 38 L2_CACHE_SIZE, 19 L2CacheSize;
}
