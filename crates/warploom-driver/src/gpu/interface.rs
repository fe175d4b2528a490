//! [`Driver`] for a CUDA or HIP device, call by call.

use std::ptr;
use std::time::Duration;

use super::calls::{Calls, is_done, output};
use super::constants;
use super::device::Gpu;
use super::graph;
use super::vendor::Vendor;
use crate::loading::Status;
use crate::memo::lock;
use crate::{
    Address, Command, Driver, Error, Event, Graph, Kernel, Memory, Pinned, Properties, Result, Source, Stream, dialect,
};

impl<V: Vendor> Gpu<V> {
    /// Allocates, and if there is no room tries once more after trimming the pool.
    fn insist(&self, bytes: usize, allocate: impl Fn(&Calls) -> Result<Address, Status>) -> Result<Address> {
        let attempts = if bytes as u64 <= self.properties.memory_bytes { 2 } else { 0 };
        for _ in 0..attempts {
            match self.bound(&allocate) {
                // Address 0 stands for no memory, whatever the status says.
                Ok(0) | Err(Error::Call { code: constants::OUT_OF_MEMORY, .. }) => {
                    self.runtime.vendor.clear_last_error()
                }
                other => return other,
            }
            // After the last attempt too, since one that fails can leave the pool holding all that it managed to get.
            self.trim()?;
        }
        Err(self.memory()?.too_little_for(bytes))
    }
}

impl<V: Vendor> Driver for Gpu<V> {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn memory(&self) -> Result<Memory> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the call writes two sizes.
        self.bound(|calls| unsafe { calls.memory(&mut free, &mut total) })?;
        Ok(Memory { free_bytes: free as u64, total_bytes: total as u64 })
    }

    fn synchronize(&self) -> Result<()> {
        let _no_capture = lock(&self.runtime.capture);
        // SAFETY: the call takes nothing.
        self.bound(|calls| unsafe { calls.synchronize() })
    }

    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: the call writes one handle.
        self.bound(|calls| output(|stream| unsafe { calls.create_stream(stream, constants::STREAM_NON_BLOCKING) }))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller's contract.
        unsafe {
            self.forget_stream(stream);
            let _ = self.bound(|calls| calls.destroy_stream(stream));
        }
    }

    unsafe fn forget_stream(&self, stream: Stream) {
        // SAFETY: the caller's contract.
        let _ = self.bound(|calls| unsafe {
            lock(&self.staging).forget_stream(calls, stream);
            self.pool.forget_stream(calls, stream);
            Ok(())
        });
    }

    unsafe fn stream_is_idle(&self, stream: Stream) -> Result<bool> {
        // SAFETY: the caller's contract.
        self.bound(|calls| is_done(unsafe { calls.query_stream(stream) }))
    }

    unsafe fn wait_for_stream(&self, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        self.bound(|calls| unsafe { calls.wait_for_stream(stream) })
    }

    fn create_event(&self, timed: bool) -> Result<Event> {
        let flags = if timed { 0 } else { constants::EVENT_UNTIMED };
        // SAFETY: the call writes one handle.
        self.bound(|calls| output(|event| unsafe { calls.create_event(event, flags) }))
    }

    unsafe fn destroy_event(&self, event: Event) {
        // SAFETY: the caller's contract.
        let _ = self.bound(|calls| unsafe { calls.destroy_event(event) });
    }

    unsafe fn record_event(&self, event: Event, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        self.bound(|calls| unsafe { calls.record_event(event, stream) })
    }

    unsafe fn order_after(&self, stream: Stream, event: Event) -> Result<()> {
        // SAFETY: the caller's contract.
        self.bound(|calls| unsafe { calls.order_after(stream, event, 0) })
    }

    unsafe fn event_is_done(&self, event: Event) -> Result<bool> {
        // SAFETY: the caller's contract.
        self.bound(|calls| is_done(unsafe { calls.query_event(event) }))
    }

    unsafe fn wait_for_event(&self, event: Event) -> Result<()> {
        // SAFETY: the caller's contract.
        self.bound(|calls| unsafe { calls.wait_for_event(event) })
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        // SAFETY: the caller's contract; the call writes one float.
        let milliseconds = self.bound(|calls| output(|time| unsafe { calls.elapsed(time, start, end) }))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn allocate(&self, bytes: usize, stream: Stream) -> Result<Address> {
        if bytes == 0 {
            return Ok(0);
        }
        if bytes as u64 <= self.properties.memory_bytes {
            // SAFETY: the caller's contract.
            if let Some(address) = self.bound(|calls| unsafe { self.pool.reuse(calls, bytes, stream) })? {
                return Ok(address);
            }
            if self.pool.is_bloated() {
                self.trim()?;
            }
        }
        // SAFETY: the caller's contract.
        self.insist(bytes, |calls| unsafe { self.pool.allocate(calls, bytes, stream) })
    }

    unsafe fn free(&self, address: Address, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        if address == 0 { Ok(()) } else { self.bound(|calls| unsafe { self.pool.free(calls, address, stream) }) }
    }

    fn trim(&self) -> Result<()> {
        let _no_capture = lock(&self.runtime.capture);
        // SAFETY: the device is current, and nothing is being captured.
        self.bound(|calls| unsafe { self.pool.trim(calls) })
    }

    fn allocate_unpooled(&self, bytes: usize) -> Result<Address> {
        // SAFETY: the call writes one address.
        self.insist(bytes, |calls| output(|address| unsafe { calls.allocate(address, bytes.max(1)) }))
    }

    unsafe fn free_unpooled(&self, address: Address) {
        let _no_capture = lock(&self.runtime.capture);
        // SAFETY: the caller's contract.
        let _ = self.bound(|calls| unsafe { calls.free(address) });
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned> {
        let flags = constants::PINNED_PORTABLE | constants::PINNED_MAPPED | V::PINNED_COHERENT;
        let mut host = ptr::null_mut();
        // SAFETY: each call writes one address, and the new memory has at least `bytes` bytes.
        self.bound(|calls| unsafe {
            calls.allocate_pinned(&mut host, bytes.max(1), flags)?;
            host.write_bytes(0, bytes);
            let device = output(|device| calls.map_pinned(device, host, 0));
            Ok(Pinned { host, device: device.inspect_err(|_| _ = calls.free_pinned(host))? })
        })
    }

    unsafe fn free_pinned(&self, pinned: Pinned) {
        let _no_capture = lock(&self.runtime.capture);
        // SAFETY: the caller's contract.
        let _ = self.bound(|calls| unsafe { calls.free_pinned(pinned.host) });
    }

    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract. Either way `from` has been read by the time this returns.
        unsafe {
            if bytes == 0 || lock(&self.staging).upload(self, to, from, bytes, stream)? {
                return Ok(());
            }
            self.submit(&Command::Copy { to, from: from as Address, bytes }, stream)?;
            self.wait_for_stream(stream)
        }
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract. The copy is over by the time this returns.
        unsafe {
            self.submit(&Command::Copy { to: to as Address, from, bytes }, stream)?;
            self.wait_for_stream(stream)
        }
    }

    fn compile(&self, source: &Source<'_>) -> Result<Kernel> {
        self.kernels.get_or_make(dialect::register(source)?, || self.load_kernel(source))
    }

    unsafe fn submit(&self, command: &Command<'_>, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        self.bound(|_| unsafe { self.queue(command, stream) })
    }

    unsafe fn create_graph(&self, commands: &[Command<'_>]) -> Result<Graph> {
        // SAFETY: the caller's contract.
        unsafe { graph::create(self, commands) }
    }

    unsafe fn launch_graph(&self, graph: Graph, stream: Stream) -> Result<()> {
        if graph == graph::EMPTY {
            return Ok(());
        }
        // SAFETY: the caller's contract.
        self.bound(|calls| unsafe { calls.launch_executable(graph.0, stream) })
    }

    unsafe fn destroy_graph(&self, graph: Graph) {
        if graph == graph::EMPTY {
            return;
        }
        if !V::KEEPS_RUNNING_GRAPHS {
            let _ = self.synchronize();
        }
        // SAFETY: the caller's contract.
        let _ = self.bound(|calls| unsafe { calls.destroy_executable(graph.0) });
    }
}
