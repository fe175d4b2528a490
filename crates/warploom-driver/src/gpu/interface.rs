//! [`Driver`] for a CUDA or HIP device, call by call.

use std::ptr;
use std::time::Duration;

use super::calls::output;
use super::constants;
use super::device::Gpu;
use super::graph::Replay;
use super::vendor::Vendor;
use crate::loading::Status;
use crate::memo::lock;
use crate::{
    Address, Command, Driver, Error, Event, Function, Graph, Kernel, Memory, Pinned, Properties, Result, Source,
    Stream, dialect,
};

/// Reads a query's status, for which "not ready" is an answer and not a failure.
fn is_done(query: Result<(), Status>) -> Result<bool, Status> {
    match query {
        Err(Status { code: constants::NOT_READY, .. }) => Ok(false),
        other => other.map(|()| true),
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
        let _no_capture = lock(&self.capture);
        // SAFETY: the call takes nothing.
        self.bound(|calls| unsafe { calls.synchronize() })
    }

    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: the call writes one handle.
        self.bound(|calls| output(|stream| unsafe { calls.create_stream(stream, constants::STREAM_NON_BLOCKING) }))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller's contract.
        let _ = self.bound(|calls| unsafe { calls.destroy_stream(stream) });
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
        // SAFETY: the caller's contract; the call writes one address.
        let attempt = || match self.bound(|calls| output(|at| unsafe { calls.allocate(at, bytes, self.pool, stream) }))
        {
            Err(Error::Call { code: constants::OUT_OF_MEMORY, .. }) => Ok(None),
            other => other.map(Some),
        };
        if bytes as u64 <= self.properties.memory_bytes {
            if let Some(address) = attempt()? {
                return Ok(address);
            }
            self.trim()?;
            if let Some(address) = attempt()? {
                return Ok(address);
            }
            // A failed attempt can leave the pool holding all that it managed to get.
            self.trim()?;
        }
        Err(self.memory()?.too_little_for(bytes))
    }

    unsafe fn free(&self, address: Address, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        if address == 0 { Ok(()) } else { self.bound(|calls| unsafe { calls.free(address, stream) }) }
    }

    fn trim(&self) -> Result<()> {
        self.synchronize()?;
        // SAFETY: the pool is ours, and keeps whatever is still allocated.
        self.bound(|calls| unsafe { calls.trim_pool(self.pool, 0) })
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
        let _no_capture = lock(&self.capture);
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

    unsafe fn occupancy(&self, function: Function, block: u32, scratch_bytes: u32) -> Result<u32> {
        // SAFETY: the caller's contract; each call writes one integer.
        self.bound(|calls| unsafe {
            // HIP answers for a block that the function cannot be launched with, so that is checked here.
            let max_threads =
                output(|value| calls.function_attribute(value, constants::FUNCTION_MAX_THREADS, function))?;
            if block == 0 || block > max_threads as u32 || scratch_bytes > self.properties.limits.max_scratch_bytes {
                return Ok(0);
            }
            output(|blocks| calls.occupancy(blocks, function, block as i32, scratch_bytes as usize))
                .map(|blocks| blocks as u32)
        })
    }

    unsafe fn submit(&self, command: &Command<'_>, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        self.bound(|_| unsafe { self.queue(command, stream) })
    }

    unsafe fn create_graph(&self, commands: &[Command<'_>]) -> Result<Graph> {
        // SAFETY: the caller's contract.
        let replay = unsafe { Replay::new(self, commands) }?;
        Ok(Graph(Box::into_raw(Box::new(replay)) as usize))
    }

    unsafe fn launch_graph(&self, graph: Graph, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract; a live graph is the box that `create_graph` made.
        unsafe { (*(graph.0 as *const Replay)).launch(self, stream) }
    }

    unsafe fn destroy_graph(&self, graph: Graph) {
        // SAFETY: as for `launch_graph`, and this is the box's last use.
        unsafe { Box::from_raw(graph.0 as *mut Replay).destroy(self) }
    }
}
