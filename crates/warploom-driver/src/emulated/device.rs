//! [`Driver`] for the emulated device. Every command runs as it is submitted, so streams have nothing to wait for.

use std::collections::HashMap;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::memory::{Guarded, Heap};
use super::module::{self, Module};
use super::script::Script;
use super::{Options, grid};
use crate::memo::lock;
use crate::{
    Address, Command, Driver, Error, Event, Function, Graph, Kernel, Launch, Memory, Pinned, Platform, Properties,
    Resources, Result, Source, Stream,
};

/// The most that either platform allows in `WL_SHARED` variables.
const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;

pub(super) struct Emulated {
    properties: Properties,
    heap: Mutex<Heap>,
    pinned: Mutex<Heap>,
    /// Whether each event is timed, and when it was recorded.
    events: Mutex<HashMap<Event, (bool, Option<Instant>)>>,
    /// Held while a stream runs something, so that what several threads submit to it does not overlap.
    turns: Mutex<HashMap<Stream, Arc<Mutex<()>>>>,
    handles: AtomicUsize,
}

impl Emulated {
    pub(super) fn new(Options { limits, memory_bytes }: Options) -> Result<Self> {
        module::compiler()?;
        let properties = Properties {
            platform: Platform::Emulated,
            ordinal: 0,
            name: format!("emulated GPU (waves of {}, {} resident)", limits.wave_width, limits.multiprocessors),
            architecture: format!("wave{}", limits.wave_width),
            memory_bytes,
            cache_bytes: 1 << 20,
            limits,
        };
        let (heap, pinned, events, turns) = Default::default();
        Ok(Self { properties, heap, pinned, events, turns, handles: AtomicUsize::new(0x100) })
    }

    fn in_turn<R>(&self, stream: Stream, work: impl FnOnce() -> R) -> R {
        let turn = lock(&self.turns).entry(stream).or_default().clone();
        let _running = lock(&turn);
        work()
    }

    /// # Safety
    ///
    /// As for [`Driver::submit`].
    unsafe fn run(&self, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller's contract; a device address is a host address.
        unsafe {
            match *command {
                Command::Copy { bytes: 0, .. } | Command::Fill { bytes: 0, .. } => Ok(()),
                Command::Copy { to, from, bytes } if to.abs_diff(from) < bytes as u64 => {
                    Err(Error::Invalid(format!("the two ranges of a copy of {bytes} bytes overlap")))
                }
                Command::Copy { to, from, bytes } => {
                    self.check_range(to, bytes).and(self.check_range(from, bytes))?;
                    ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes);
                    Ok(())
                }
                Command::Fill { to, value, bytes } => {
                    self.check_range(to, bytes).map(|()| ptr::write_bytes(to as *mut u8, value, bytes))
                }
                Command::Launch(ref launch) => {
                    let module = module_of(launch.function);
                    let blame =
                        |error| format!("kernel `{}` failed on the {}: {error}", module.name, self.properties.name);
                    self.launch(module, launch).map_err(|error| Error::Invalid(blame(error)))
                }
            }
        }
    }

    fn new_handle(&self) -> usize {
        self.handles.fetch_add(1, Ordering::Relaxed)
    }

    fn with_event<T>(&self, event: Event, work: impl FnOnce(&mut (bool, Option<Instant>)) -> T) -> Result<T> {
        let result = lock(&self.events).get_mut(&event).map(work);
        result.ok_or_else(|| Error::Invalid(format!("{event:?} is not a live event of this device")))
    }

    fn memory_beside(&self, heap: &Heap) -> Memory {
        let total_bytes = self.properties.memory_bytes;
        Memory { free_bytes: total_bytes - heap.used_bytes, total_bytes }
    }

    fn describe(&self, module: &'static Module) -> Kernel {
        let (build, limits) = (&module.quick, &self.properties.limits);
        let shared_bytes = (build.shared_bytes - size_of::<usize>()) as u32;
        Kernel {
            function: Function(ptr::from_ref(module) as usize),
            resources: Resources { shared_bytes, ..Resources::default() },
            max_threads: build.max_threads.min(limits.max_block),
            max_scratch_bytes: limits.max_scratch_bytes.saturating_sub(shared_bytes.next_multiple_of(16)),
            cached: build.cached,
        }
    }

    fn check_launch(&self, module: &'static Module, launch: &Launch<'_>) -> Result<(), String> {
        let (kernel, limits) = (self.describe(module), &self.properties.limits);
        // An empty struct has one byte in C++.
        let argument_bytes = launch.arguments.len().max(1).try_into().unwrap_or(u32::MAX);
        let ranges = [
            ("threads a block", launch.block, 1..=kernel.max_threads),
            ("blocks", launch.grid, 1..=limits.max_blocks(launch.block)),
            ("bytes of scratch", launch.scratch_bytes, 0..=kernel.max_scratch_bytes),
            ("bytes of arguments", argument_bytes, module.quick.argument_bytes as u32..=limits.max_argument_bytes),
        ];
        match ranges.into_iter().find(|(_, count, range)| !range.contains(count)) {
            Some((what, count, range)) => Err(format!("{count} {what} is outside {range:?}")),
            None => Ok(()),
        }
    }

    /// The contract is that of [`Driver::submit`].
    unsafe fn launch(&self, module: &'static Module, launch: &Launch<'_>) -> Result<(), String> {
        self.check_launch(module, launch)?;
        let build = module.build_for(u64::from(launch.grid) * u64::from(launch.block));
        let mut buffer = vec![0; launch.arguments.len() + build.argument_alignment];
        let offset = buffer.as_ptr().align_offset(build.argument_alignment);
        buffer[offset..][..launch.arguments.len()].copy_from_slice(launch.arguments);
        let started = Instant::now();
        // SAFETY: the caller's contract, and the arguments are aligned.
        let ran = unsafe { grid::run(build, launch, buffer[offset..].as_ptr(), &self.properties.limits) };
        module.ran_for(started.elapsed());
        ran.and(lock(&self.heap).check_guards()).and(lock(&self.pinned).check_guards())
    }

    fn check_range(&self, address: Address, bytes: usize) -> Result<()> {
        lock(&self.heap).check_range(address, bytes)?;
        lock(&self.pinned).check_range(address, bytes)
    }
}

/// # Safety
///
/// An emulated device made the function.
pub(super) unsafe fn module_of(function: Function) -> &'static Module {
    // SAFETY: such a function is the address of a module, and modules are never freed.
    unsafe { &*(function.0 as *const Module) }
}

impl Driver for Emulated {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn memory(&self) -> Result<Memory> {
        Ok(self.memory_beside(&lock(&self.heap)))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream(self.new_handle()))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        lock(&self.turns).remove(&stream);
    }

    unsafe fn stream_is_idle(&self, _: Stream) -> Result<bool> {
        Ok(true)
    }

    unsafe fn wait_for_stream(&self, _: Stream) -> Result<()> {
        Ok(())
    }

    fn create_event(&self, timed: bool) -> Result<Event> {
        let event = Event(self.new_handle());
        lock(&self.events).insert(event, (timed, None));
        Ok(event)
    }

    unsafe fn destroy_event(&self, event: Event) {
        lock(&self.events).remove(&event);
    }

    unsafe fn record_event(&self, event: Event, _: Stream) -> Result<()> {
        self.with_event(event, |(_, recorded)| *recorded = Some(Instant::now()))
    }

    unsafe fn order_after(&self, _: Stream, event: Event) -> Result<()> {
        self.with_event(event, |_| ())
    }

    unsafe fn event_is_done(&self, event: Event) -> Result<bool> {
        self.with_event(event, |_| true)
    }

    unsafe fn wait_for_event(&self, event: Event) -> Result<()> {
        self.with_event(event, |_| ())
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        let time = |event| {
            let recorded = self.with_event(event, |(timed, recorded)| recorded.filter(|_| *timed))?;
            recorded.ok_or_else(|| Error::Invalid(format!("{event:?} is not timed, or was never recorded")))
        };
        Ok(time(end)?.saturating_duration_since(time(start)?))
    }

    unsafe fn allocate(&self, bytes: usize, _: Stream) -> Result<Address> {
        if bytes == 0 {
            return Ok(0);
        }
        let mut heap = lock(&self.heap);
        let memory = self.memory_beside(&heap);
        let allocation = (bytes as u64 <= memory.free_bytes).then(|| Guarded::new(bytes)).flatten();
        Ok(heap.insert(allocation.ok_or_else(|| memory.too_little_for(bytes))?))
    }

    unsafe fn free(&self, address: Address, _: Stream) -> Result<()> {
        if address == 0 { Ok(()) } else { lock(&self.heap).free(address) }
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }

    fn allocate_unpooled(&self, bytes: usize) -> Result<Address> {
        // SAFETY: allocation here uses no stream.
        unsafe { self.allocate(bytes.max(1), Stream::NULL) }
    }

    unsafe fn free_unpooled(&self, address: Address) {
        let _ = lock(&self.heap).free(address);
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned> {
        let memory = Guarded::new(bytes).ok_or_else(|| Error::Invalid(format!("the host cannot pin {bytes} bytes")))?;
        let host = memory.start();
        // SAFETY: the new memory has this many bytes.
        unsafe { host.write_bytes(0, bytes) };
        Ok(Pinned { host, device: lock(&self.pinned).insert(memory) })
    }

    unsafe fn free_pinned(&self, pinned: Pinned) {
        let _ = lock(&self.pinned).free(pinned.device);
    }

    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.submit(&Command::Copy { to, from: from as Address, bytes }, stream) }
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.submit(&Command::Copy { to: to as Address, from, bytes }, stream) }
    }

    fn compile(&self, source: &Source<'_>) -> Result<Kernel> {
        let kernel = self.describe(Module::get(source)?);
        let (used, most) = (kernel.resources.shared_bytes, self.properties.limits.max_scratch_bytes);
        // The module's figure can include padding after the context pointer.
        if used > most.min(MAX_STATIC_SHARED_BYTES) + 32 {
            let (entry, architecture) = (source.entry.to_owned(), self.properties.architecture.clone());
            return Err(Error::Compile { entry, architecture, log: format!("{used} bytes of WL_SHARED is too much") });
        }
        Ok(kernel)
    }

    unsafe fn submit(&self, command: &Command<'_>, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        self.in_turn(stream, || unsafe { self.run(command) })
    }

    unsafe fn create_graph(&self, commands: &[Command<'_>]) -> Result<Graph> {
        Ok(Graph(Box::into_raw(Box::new(Script::new(commands))) as usize))
    }

    unsafe fn launch_graph(&self, graph: Graph, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract; a live graph is the box that `create_graph` made.
        self.in_turn(stream, || unsafe { (*(graph.0 as *const Script)).replay(|command| self.run(command)) })
    }

    unsafe fn destroy_graph(&self, graph: Graph) {
        // SAFETY: as for `launch_graph`, and this is the box's last use.
        drop(unsafe { Box::from_raw(graph.0 as *mut Script) });
    }
}
