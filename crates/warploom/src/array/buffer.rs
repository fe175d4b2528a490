//! The memory behind an array, and the record of which stream used it last.

use std::alloc::Layout;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use warploom_driver::{Address, Command};

use super::pool::HostMemory;
use crate::stream::Queue;
use crate::sync::lock;
use crate::{Device, Error, Result};

/// Host arrays start on a cache line, which also suits the widest vector loads.
const HOST_ALIGNMENT: usize = 64;

/// Counts the times that any buffer changed streams or joined a recording.
static DISTURBANCES: AtomicU64 = AtomicU64::new(0);

/// One allocation. It is freed in order, on the stream that used it last.
pub struct Buffer {
    pub(crate) device: Device,
    memory: Memory,
    last: Mutex<Arc<Queue>>,
    /// The id of `last`, to be read without the lock; zero while that changes.
    last_id: AtomicU64,
    recordings: AtomicUsize,
}

enum Memory {
    Host { _held: HostMemory },
    Pooled(Address),
    Foreign,
}

// SAFETY: a pointer is only ever used to free the allocation.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

impl Buffer {
    fn new(memory: Memory, queue: &Arc<Queue>) -> Arc<Self> {
        let (last, last_id) = (Mutex::new(queue.clone()), AtomicU64::new(queue.id));
        Arc::new(Self { device: queue.device.clone(), memory, last, last_id, recordings: AtomicUsize::new(0) })
    }

    /// Stands for memory that someone else frees.
    pub(crate) fn foreign(queue: &Arc<Queue>) -> Arc<Self> {
        Self::new(Memory::Foreign, queue)
    }

    /// Allocates `count` elements, and gives the address of the first. It is never null.
    pub(crate) fn allocate(
        element: Layout,
        count: usize,
        zeroed: bool,
        queue: &Arc<Queue>,
    ) -> Result<(Arc<Self>, *mut u8)> {
        let wanted = element.size() as u128 * count as u128;
        let exhausted = || Error::OutOfMemory { device: queue.device.to_string(), bytes: wanted };
        let bytes = isize::try_from(wanted).map_err(|_| exhausted())? as usize;
        if bytes == 0 {
            return Ok((Self::foreign(queue), std::ptr::without_provenance_mut(element.align())));
        }
        if let Some(gpu) = &queue.gpu {
            let address = gpu.channel.allocate(bytes)?;
            let buffer = Self::new(Memory::Pooled(address), queue);
            if zeroed {
                let fill = Command::Fill { to: address, value: 0, bytes };
                // SAFETY: the memory was just allocated on this stream.
                unsafe { gpu.channel.driver().submit(&fill, gpu.channel.raw) }?;
            }
            return Ok((buffer, address as *mut u8));
        }
        let alignment = element.align().max(HOST_ALIGNMENT);
        let (room, lead) = stagger(bytes);
        let (_held, start) = HostMemory::allocate(bytes + room + alignment, zeroed).ok_or_else(exhausted)?;
        Ok((Self::new(Memory::Host { _held }, queue), start.map_addr(|at| (at + lead).next_multiple_of(alignment))))
    }

    pub(crate) fn last_queue(&self) -> Arc<Queue> {
        lock(&self.last).clone()
    }

    /// Orders `queue`, which is of the same device, after the buffer's earlier uses.
    #[inline]
    pub(crate) fn move_to(&self, queue: &Arc<Queue>) -> Result<()> {
        if self.last_id.load(SeqCst) == queue.id { Ok(()) } else { self.change_queue(queue) }
    }

    #[cold]
    fn change_queue(&self, queue: &Arc<Queue>) -> Result<()> {
        let mut last = lock(&self.last);
        // From here on, a thread that has just queued work on the old stream knows that the event may miss it.
        self.last_id.store(0, SeqCst);
        DISTURBANCES.fetch_add(1, SeqCst);
        if let (Some(later), Some(earlier), true) = (&queue.gpu, &last.gpu, last.id != queue.id) {
            later.follow(earlier)?;
        }
        *last = queue.clone();
        self.last_id.store(queue.id, SeqCst);
        Ok(())
    }

    #[inline]
    pub(crate) fn is_recorded(&self) -> bool {
        self.recordings.load(SeqCst) > 0
    }

    pub(crate) fn join_recording(&self) {
        self.recordings.fetch_add(1, SeqCst);
        DISTURBANCES.fetch_add(1, SeqCst);
    }

    pub(crate) fn leave_recording(&self) {
        self.recordings.fetch_sub(1, SeqCst);
    }
}

/// The room to leave before a host array, and how much of it to use.
///
/// Large allocations all start at one place in a page. A load then waits for any store to the same place in another
/// array's page, and like indices compete for the same few lines of a cache.
fn stagger(bytes: usize) -> (usize, usize) {
    const PAGE: usize = 4096;
    /// The golden section of a page's lines keeps any few successive arrays far apart.
    const STEP: usize = 39 * HOST_ALIGNMENT;
    static ARRAYS: AtomicUsize = AtomicUsize::new(0);
    if bytes < 16 * PAGE { (0, 0) } else { (PAGE, ARRAYS.fetch_add(1, SeqCst).wrapping_mul(STEP) % PAGE) }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // Host memory frees itself, and can do so at once because CPU work ends before its call returns.
        if let (Memory::Pooled(address), Some(gpu)) = (&self.memory, &lock(&self.last).gpu) {
            // SAFETY: the last stream is ordered after every use. A device that fails here has lost its memory.
            let _ = unsafe { gpu.channel.driver().free(*address, gpu.channel.raw) };
        }
    }
}

/// The buffers of a list of arrays, which may be too many to look at in every launch.
pub(crate) struct Group {
    buffers: Vec<Arc<Buffer>>,
    /// The count of disturbances, and the queue, when all were last seen to need nothing.
    settled: Mutex<(u64, u64)>,
}

impl Group {
    pub fn new(mut buffers: Vec<Arc<Buffer>>) -> Self {
        buffers.sort_unstable_by_key(Arc::as_ptr);
        buffers.dedup_by_key(|buffer| Arc::as_ptr(buffer));
        Self { buffers, settled: Mutex::default() }
    }

    fn is_settled_on(&self, queue: &Queue) -> bool {
        let (now, mut settled) = ((DISTURBANCES.load(SeqCst), queue.id), lock(&self.settled));
        let is_here = |buffer: &Buffer| queue.gpu.is_none() || buffer.last_id.load(SeqCst) == queue.id;
        if *settled != now && self.buffers.iter().all(|buffer| is_here(buffer) && !buffer.is_recorded()) {
            *settled = now;
        }
        *settled == now
    }
}

/// A call's use of an array, or of several on one device.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    buffers: &'a [Arc<Buffer>],
    group: Option<&'a Group>,
    pub writes: bool,
    /// Whether some of the memory is a host slice, which has no buffer.
    pub borrows_host: bool,
}

impl<'a> Use<'a> {
    #[inline]
    pub fn of(buffer: Option<&'a Arc<Buffer>>, writes: bool) -> Self {
        Self { borrows_host: buffer.is_none(), ..Self::of_buffers(buffer.map_or(&[], std::slice::from_ref), writes) }
    }

    #[inline]
    pub fn of_buffers(buffers: &'a [Arc<Buffer>], writes: bool) -> Self {
        Self { buffers, group: None, writes, borrows_host: false }
    }

    pub fn of_group(group: &'a Group, writes: bool, borrows_host: bool) -> Self {
        Self { buffers: &group.buffers, group: Some(group), writes, borrows_host }
    }

    pub fn buffers(&self) -> &'a [Arc<Buffer>] {
        self.buffers
    }

    /// The buffers that may be recorded or on another queue.
    #[inline]
    pub fn unsettled(&self, queue: &Queue) -> &'a [Arc<Buffer>] {
        if self.group.is_some_and(|group| group.is_settled_on(queue)) { &[] } else { self.buffers }
    }

    /// Whether it is one array, on the device and in no recording.
    #[inline(always)]
    pub fn is_free_on(&self, device: &Device) -> bool {
        match self.buffers {
            [] => device.is_cpu(),
            [buffer] => buffer.device == *device && !buffer.is_recorded(),
            _ => false,
        }
    }

    /// Where the memory is, unless there is none.
    #[inline]
    pub fn device(&self) -> Option<&'a Device> {
        self.buffers.first().map(|buffer| &buffer.device).or(self.borrows_host.then_some(&crate::device::CPU))
    }
}
