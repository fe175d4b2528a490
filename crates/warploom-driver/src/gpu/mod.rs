//! The CUDA and HIP back ends: one implementation over a table of calls for each.

mod calls;
mod constants;
mod cuda;
mod cuda_pool;
mod device;
mod graph;
#[cfg(test)]
mod headers;
mod hip;
mod interface;
mod last_use;
mod own_pool;
mod pool;
mod runtime;
mod staging;
mod vendor;

pub(crate) use cuda::Cuda;
pub(crate) use device::Gpu;
pub(crate) use hip::Hip;
pub(crate) use runtime::Runtime;
pub(crate) use vendor::Vendor;
