//! Buffers that a device packs and unpacks, and that MPI sends between fixed neighbours.

use warploom::prelude::*;
use warploom::{PinnedMemory, Result, UnpooledMemory};

use crate::World;
use crate::world::Span;

/// One message for each of some ranks, side by side. It is in device memory if MPI can take that, and otherwise in
/// pinned memory, which kernels reach in place.
pub(crate) struct Mailbox<T> {
    pub array: Array<T>,
    memory: Memory,
    /// Each rank, and the elements of its message.
    counts: Vec<(usize, usize)>,
}

/// What a mailbox's array lies in.
enum Memory {
    Own,
    Pinned(PinnedMemory),
    /// Within a node, MPI maps a GPU's memory into the other rank, which CUDA refuses for a pool's.
    Device(UnpooledMemory),
}

impl<T: Element> Mailbox<T> {
    /// Neighbouring `counts` for the same rank become one message, and empty ones none.
    fn new(world: &World, counts: impl IntoIterator<Item = (usize, usize)>) -> Result<Self> {
        let counts: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 0).collect();
        let merge = |run: &[(usize, usize)]| (run[0].0, run.iter().map(|&(_, count)| count).sum());
        let counts: Vec<_> = counts.chunk_by(|left, right| left.0 == right.0).map(merge).collect();
        let (length, stream) = (counts.iter().map(|&(_, count)| count).sum::<usize>(), world.stream());
        let (bytes, device) = (length.saturating_mul(size_of::<T>()), stream.device());
        let memory = match world.takes_device_memory() {
            _ if length == 0 || device.is_cpu() => Memory::Own,
            true => Memory::Device(UnpooledMemory::new(bytes, device)?),
            false => Memory::Pinned(PinnedMemory::new(bytes, device)?),
        };
        // SAFETY: a mailbox is read only after it has been packed or received. Its memory outlives the array and its
        // work, and MPI touches it only in `Exchange::during`.
        let array = unsafe {
            match &memory {
                Memory::Own => Array::uninitialized(length, stream),
                Memory::Pinned(pinned) => Array::from_raw(pinned.on_device().cast(), [length], [1], stream),
                Memory::Device(unpooled) => Array::from_raw(unpooled.address().cast(), [length], [1], stream),
            }
        }?;
        Ok(Self { array, memory, counts })
    }

    /// The messages, for MPI to use once `stream` has been waited for.
    fn spans(&mut self, stream: &Stream) -> Result<Vec<Span<T>>> {
        let on_device = self.array.as_raw_mut(stream)?;
        let mut next = if let Memory::Pinned(pinned) = &self.memory { pinned.on_host().cast() } else { on_device };
        let span = |&(peer, count): &(usize, usize)| {
            let first = next;
            next = next.wrapping_add(count);
            Span { peer, first, count }
        };
        Ok(self.counts.iter().map(span).collect())
    }
}

pub(crate) struct Exchange<T> {
    pub outgoing: Mailbox<T>,
    pub incoming: Mailbox<T>,
}

impl<T: Element> Exchange<T> {
    /// Takes pairs of a rank and a number of elements, in rising order of rank.
    pub fn new(
        world: &World,
        sends: impl IntoIterator<Item = (usize, usize)>,
        receives: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        Ok(Self { outgoing: Mailbox::new(world, sends)?, incoming: Mailbox::new(world, receives)? })
    }

    /// Sends what has been packed and fills the incoming mailbox, while `work` runs or a GPU does what it queues.
    pub fn during(&mut self, world: &World, stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.outgoing.counts.is_empty() && self.incoming.counts.is_empty() {
            return work();
        }
        let (sends, receives) = (self.outgoing.spans(stream)?, self.incoming.spans(stream)?);
        stream.synchronize()?;
        // SAFETY: the device has finished with both mailboxes, and `work` cannot reach them while they are borrowed.
        unsafe { world.link.during(&sends, &receives, work) }
    }
}
