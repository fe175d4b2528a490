//! An open GPU: its context, its pool and its kernels, and the binding of threads to it.

use std::ffi::CString;
use std::sync::Mutex;
use std::{env, ptr};

use super::calls::{Calls, output};
use super::constants;
use super::own_pool::OwnPool;
use super::pool::Pool;
use super::runtime::Runtime;
use super::staging::Staging;
use super::vendor::Vendor;
use crate::cache::Key;
use crate::loading::Status;
use crate::memo::Memo;
use crate::{Command, Compiler, Error, Kernel, Launch, Properties, Result, Source, Stream, dialect};

/// A CUDA or HIP device. It lives until the process ends, so it frees nothing.
pub(crate) struct Gpu<V: Vendor> {
    pub(super) runtime: &'static Runtime<V>,
    pub(super) properties: Properties,
    context: usize,
    pub(super) pool: Box<dyn Pool>,
    compiler: Compiler,
    pub(super) kernels: Memo<Key, Kernel>,
    pub(super) staging: Mutex<Staging>,
}

impl<V: Vendor> Gpu<V> {
    pub(crate) fn open(runtime: &'static Runtime<V>, ordinal: usize) -> Result<Self> {
        let properties = runtime.properties(ordinal)?;
        let compiler = runtime.compiler(&properties)?;
        let refused = |error: Error| Error::Unusable {
            platform: V::PLATFORM,
            problem: format!("device {ordinal} did not open: {error}"),
            cure: "check that no other process has filled its memory or holds it exclusively".into(),
        };
        let context =
            compiler.starting_during(|| runtime.device(ordinal).and_then(|device| runtime.vendor.context(device)));
        let context = context.map_err(|status| refused(runtime.calls.explain(status)))?;
        let (pool, (kernels, staging)) = (Box::new(OwnPool::new(properties.memory_bytes)), Default::default());
        let mut gpu = Self { runtime, properties, context, pool, compiler, kernels, staging };
        if env::var_os("WARPLOOM_POOL").is_none_or(|pool| pool != "own") {
            let native = gpu.bound(|calls| Ok(runtime.vendor.native_pool(calls, runtime.device(ordinal)?)));
            gpu.pool = native.map_err(refused)?.unwrap_or(gpu.pool);
        }
        Ok(gpu)
    }

    /// Runs calls with this device current, and then puts back the thread's own context.
    ///
    /// The library is asked each time, since the caller may switch contexts behind our back. A thread that has
    /// none keeps device 0's, which is the one that the CUDA runtime would give it.
    #[inline]
    pub(super) fn bound<T>(&self, work: impl FnOnce(&Calls) -> Result<T, Status>) -> Result<T> {
        let Runtime { calls, vendor, .. } = self.runtime;
        // SAFETY: one context is ours, which is never released, and the other was current a moment ago.
        let result = vendor.current().and_then(|previous| unsafe {
            if previous == self.context {
                return work(calls);
            }
            vendor.make_current(self.context)?;
            let result = work(calls);
            if previous != 0 || self.properties.ordinal != 0 {
                vendor.make_current(previous)?;
            }
            result
        });
        result.map_err(|status| calls.explain(status))
    }

    pub(super) fn load_kernel(&self, source: &Source<'_>) -> Result<Kernel> {
        let binary = self.compiler.compile(source)?;
        let symbol = CString::new(dialect::symbol(source.entry)).unwrap_or_default();
        // The module is never unloaded, and HIP goes on reading the image that it was given.
        let image = binary.image.leak();
        // SAFETY: the image is the compiler's, checksummed if it came from disk, and each call writes one value.
        self.bound(|calls| unsafe {
            let module = output(|module| calls.load_module(module, image.as_ptr()))?;
            let function = output(|function| calls.function(function, module, symbol.as_ptr()))?;
            let read = |attribute| output(|value| calls.function_attribute(value, attribute, function));
            let mut resources = binary.resources;
            resources.shared_bytes = read(constants::FUNCTION_SHARED_BYTES)? as u32;
            // Dynamic scratch starts at the next multiple of 16.
            let taken = resources.shared_bytes.next_multiple_of(16);
            let max_scratch_bytes = self.properties.limits.max_scratch_bytes.saturating_sub(taken);
            self.runtime.vendor.allow_scratch(function, max_scratch_bytes)?;
            let max_threads = read(constants::FUNCTION_MAX_THREADS)? as u32;
            Ok(Kernel { function, resources, max_threads, max_scratch_bytes, cached: binary.cached })
        })
    }

    /// Queues a command. The device is current, and the contract is that of [`crate::Driver::submit`].
    #[inline]
    pub(super) unsafe fn queue(&self, command: &Command<'_>, stream: Stream) -> Result<(), Status> {
        let Runtime { calls, vendor, .. } = self.runtime;
        // SAFETY: the caller's contract. The library copies the struct that the one parameter points to.
        unsafe {
            match *command {
                Command::Copy { bytes: 0, .. } | Command::Fill { bytes: 0, .. } => Ok(()),
                Command::Copy { to, from, bytes } => vendor.copy(to, from, bytes, stream),
                Command::Fill { to, value, bytes } => calls.fill(to, value, bytes, stream),
                Command::Launch(Launch { function, grid, block, scratch_bytes, arguments }) => {
                    // An empty struct has one byte in C++.
                    let parameters = &mut if arguments.is_empty() { &0 } else { arguments.as_ptr() };
                    calls.launch(function, grid, 1, 1, block, 1, 1, scratch_bytes, stream, parameters, ptr::null_mut())
                }
            }
        }
    }
}
