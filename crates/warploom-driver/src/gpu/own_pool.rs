//! A stream-ordered pool over the platform's plain allocator.
//!
//! HIP's own is not used. Under ROCm 6.3 it runs out of memory early, and under 7.2 it is reported to crash, and to lose
//! writes, on several GPUs that claim to support it.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Mutex;

use super::calls::{Calls, output};
use super::last_use::LastUse;
use super::pool::Pool;
use crate::loading::Status;
use crate::memo::lock;
use crate::{Address, Stream};

/// The platforms map larger allocations in pieces of this size.
const PAGE_BYTES: usize = 2 << 20;
/// How many of a size's latest blocks are searched for one of the stream's own.
const SEARCH_DEPTH: usize = 16;

pub(super) struct OwnPool {
    blocks: Mutex<Blocks>,
    most_spare_bytes: usize,
}

#[derive(Default)]
struct Blocks {
    /// The size of each block that is handed out.
    sizes: HashMap<Address, usize>,
    /// The others by size, in the order in which they were freed.
    spare: BTreeMap<usize, VecDeque<(Address, LastUse)>>,
    spare_bytes: usize,
}

impl OwnPool {
    pub(super) fn new(memory_bytes: u64) -> Self {
        Self { blocks: Mutex::default(), most_spare_bytes: (memory_bytes / 2) as usize }
    }
}

fn block_size(bytes: usize) -> usize {
    if bytes < PAGE_BYTES { bytes.next_power_of_two().max(256) } else { bytes.next_multiple_of(PAGE_BYTES) }
}

impl Blocks {
    /// Hands out a block at most a quarter too large that the stream itself freed, or whose last use is over.
    unsafe fn reuse(&mut self, calls: &Calls, size: usize, stream: Stream) -> Result<Option<Address>, Status> {
        for (&size, spare) in self.spare.range_mut(size..=size + size / 4) {
            let own = spare.iter().enumerate().rev().take(SEARCH_DEPTH).find(|(_, (_, used))| used.is_on(stream));
            let place = match (own, spare.front()) {
                (Some((place, _)), _) => place,
                // SAFETY: the caller's contract.
                (None, Some((_, used))) if unsafe { used.is_over(calls) }? => 0,
                _ => continue,
            };
            let (address, mut used) = spare.remove(place).expect("the place is that of a block");
            // SAFETY: the caller's contract.
            unsafe { used.clear(calls) };
            self.spare_bytes -= size;
            self.sizes.insert(address, size);
            return Ok(Some(address));
        }
        Ok(None)
    }
}

impl Pool for OwnPool {
    unsafe fn reuse(&self, calls: &Calls, bytes: usize, stream: Stream) -> Result<Option<Address>, Status> {
        // SAFETY: the caller's contract.
        unsafe { lock(&self.blocks).reuse(calls, block_size(bytes), stream) }
    }

    unsafe fn allocate(&self, calls: &Calls, bytes: usize, _: Stream) -> Result<Address, Status> {
        let size = block_size(bytes);
        // SAFETY: the call writes one address.
        let address = output(|address| unsafe { calls.allocate(address, size) })?;
        lock(&self.blocks).sizes.insert(address, size);
        Ok(address)
    }

    unsafe fn free(&self, calls: &Calls, address: Address, stream: Stream) -> Result<(), Status> {
        let mut used = LastUse::default();
        // SAFETY: the caller's contract. Without its mark a block is never handed out again.
        unsafe { used.mark(calls, stream).inspect_err(|_| used.clear(calls)) }?;
        let mut blocks = lock(&self.blocks);
        let size = blocks.sizes.remove(&address).expect("only the pool's own blocks are freed");
        blocks.spare_bytes += size;
        blocks.spare.entry(size).or_default().push_back((address, used));
        Ok(())
    }

    unsafe fn trim(&self, calls: &Calls) -> Result<(), Status> {
        // The lock keeps out blocks that are freed after the wait.
        let mut blocks = lock(&self.blocks);
        // SAFETY: the caller's contract. After the wait, no work uses a spare block.
        unsafe {
            calls.synchronize()?;
            blocks.spare_bytes = 0;
            std::mem::take(&mut blocks.spare).into_values().flatten().try_for_each(|(address, mut used)| {
                used.clear(calls);
                calls.free(address)
            })
        }
    }

    fn is_bloated(&self) -> bool {
        lock(&self.blocks).spare_bytes > self.most_spare_bytes
    }

    unsafe fn forget_stream(&self, calls: &Calls, stream: Stream) {
        for (_, used) in lock(&self.blocks).spare.values_mut().flatten() {
            // SAFETY: the caller's contract.
            unsafe { used.forget_stream(calls, stream) };
        }
    }
}
