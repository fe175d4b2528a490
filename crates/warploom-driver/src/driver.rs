//! The interface that every GPU back end implements.

use std::time::Duration;

use crate::{Address, Event, Graph, Kernel, Launch, Memory, Pinned, Properties, Result, Source, Stream};

/// Work for a stream or a graph.
#[derive(Clone, Copy, Debug)]
pub enum Command<'a> {
    /// Runs a kernel.
    Launch(Launch<'a>),
    /// Copies between ranges that do not overlap.
    Copy {
        /// Device memory, or the device address of pinned memory.
        to: Address,
        /// The same.
        from: Address,
        /// The length of both.
        bytes: usize,
    },
    /// Sets every byte of a range of device memory.
    Fill {
        /// The first byte.
        to: Address,
        /// What each byte becomes.
        value: u8,
        /// How many.
        bytes: usize,
    },
}

impl<'a> Command<'a> {
    /// A launch's arguments. Other commands have none.
    pub fn arguments(&self) -> &'a [u8] {
        if let Self::Launch(launch) = self { launch.arguments } else { &[] }
    }

    /// The same with other arguments, so that a command can be kept apart from those that it borrows.
    pub fn with_arguments(self, arguments: &[u8]) -> Command<'_> {
        match self {
            Self::Launch(launch) => Command::Launch(Launch { arguments, ..launch }),
            Self::Copy { to, from, bytes } => Command::Copy { to, from, bytes },
            Self::Fill { to, value, bytes } => Command::Fill { to, value, bytes },
        }
    }
}

/// One GPU. Any thread may call it, and the thread's current context or device is left as it was.
///
/// Calls that take a stream are ordered on it and return at once, unless they say otherwise. Empty copies
/// and fills do nothing.
///
/// # Safety of the unsafe methods
///
/// They share one contract. Every handle is live and belongs to this device. Every range of memory that
/// a command names, or that a kernel reaches, is valid from the time the work starts until it ends, and
/// nothing unordered with the work races on it.
#[allow(clippy::missing_safety_doc, reason = "the contract is stated once, on the trait")]
pub trait Driver: Send + Sync {
    /// The device's identity and limits.
    fn properties(&self) -> &Properties;

    /// How much memory is free now.
    fn memory(&self) -> Result<Memory>;

    /// Blocks until all the device's streams are idle.
    fn synchronize(&self) -> Result<()>;

    /// Makes a stream that is not implicitly ordered with [`Stream::NULL`].
    fn create_stream(&self) -> Result<Stream>;

    /// Destroys a stream made by [`Driver::create_stream`]. Work already on it still runs.
    unsafe fn destroy_stream(&self, stream: Stream);

    /// Lets go of a stream that someone else made, who may then destroy it. It may wait for the stream.
    unsafe fn forget_stream(&self, _stream: Stream) {}

    /// Whether everything on the stream has finished. An error means that it never will.
    unsafe fn stream_is_idle(&self, stream: Stream) -> Result<bool>;

    /// Blocks until everything on the stream has finished.
    unsafe fn wait_for_stream(&self, stream: Stream) -> Result<()>;

    /// Makes an event. Only `timed` ones work with [`Driver::elapsed`]; the others are cheaper.
    fn create_event(&self, timed: bool) -> Result<Event>;

    /// Destroys an event. Streams that already wait for it are unaffected.
    unsafe fn destroy_event(&self, event: Event);

    /// Moves an event that is done to the present end of the stream. HIP can reach the stream through the event, so
    /// the event may only be moved again or destroyed once the stream is gone.
    unsafe fn record_event(&self, event: Event, stream: Stream) -> Result<()>;

    /// Makes later work on the stream wait for the place where the event now is.
    unsafe fn order_after(&self, stream: Stream, event: Event) -> Result<()>;

    /// Whether the work before the event has finished. True of one that was never recorded.
    unsafe fn event_is_done(&self, event: Event) -> Result<bool>;

    /// Blocks until the work before the event has finished.
    unsafe fn wait_for_event(&self, event: Event) -> Result<()>;

    /// The device's time between two timed events that are done; zero if `end` came first.
    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration>;

    /// Takes uninitialised memory, aligned to 256 bytes, from the pool. Work ordered after this point of
    /// the stream may use it. Zero bytes give address 0.
    unsafe fn allocate(&self, bytes: usize, stream: Stream) -> Result<Address>;

    /// Returns an allocation to the pool once the stream gets here. Address 0 is ignored.
    unsafe fn free(&self, address: Address, stream: Stream) -> Result<()>;

    /// Waits for the device, then gives the pool's unused memory back to the system.
    fn trim(&self) -> Result<()>;

    /// Allocates uninitialised memory outside the pool, for any stream. This is slow.
    fn allocate_unpooled(&self, bytes: usize) -> Result<Address>;

    /// Frees such memory, which no pending work uses. It may wait for the device.
    unsafe fn free_unpooled(&self, address: Address);

    /// Allocates zeroed pinned memory. This is slow, so keep it and hand out parts.
    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned>;

    /// Frees pinned memory that no pending work uses. It may wait for the device.
    unsafe fn free_pinned(&self, pinned: Pinned);

    /// Copies from the host. When it returns, `from` has been read or staged, and may be dropped. To copy
    /// from pinned memory without waiting, submit a [`Command::Copy`].
    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize, stream: Stream) -> Result<()>;

    /// Copies to the host, and blocks until the bytes are there.
    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize, stream: Stream) -> Result<()>;

    /// Compiles a kernel, or takes it from the disk cache, and loads it. It hashes the source, so keep the
    /// result; asking again for the same source gives the same function.
    fn compile(&self, source: &Source<'_>) -> Result<Kernel>;

    /// Queues a launch, a copy or a fill. It allocates nothing.
    unsafe fn submit(&self, command: &Command<'_>, stream: Stream) -> Result<()>;

    /// Makes a graph that runs the commands one after another. Arguments are copied; nothing runs yet.
    unsafe fn create_graph(&self, commands: &[Command<'_>]) -> Result<Graph>;

    /// Queues a graph's commands. Only one thread at a time may pass a given graph.
    unsafe fn launch_graph(&self, graph: Graph, stream: Stream) -> Result<()>;

    /// Destroys a graph. Launches of it that are already queued still run.
    unsafe fn destroy_graph(&self, graph: Graph);
}
