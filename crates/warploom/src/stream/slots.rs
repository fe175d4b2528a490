//! Places in pinned memory where a kernel leaves a result for the host.
//!
//! Each 64-bit word of a slot holds 32 bits of the result and a ticket. A word is written whole, so the host knows
//! that it has arrived without the device paying for a fence between the result and a flag.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use warploom_codegen::skeleton::TICKET_FAULTED;
use warploom_driver::Pinned;

use super::channel::Channel;
use crate::Result;
use crate::error::refuse;
use crate::sync::lock;

const PAGE_BYTES: usize = 4096;
/// Looks at a slot between questions to the driver, which take a microsecond each.
const SPINS_PER_QUERY: u32 = 1 << 11;

/// Room for one result.
pub(crate) struct Slot {
    pub memory: Pinned,
    words: usize,
    /// Differs from what any earlier user of the slot wrote.
    pub ticket: u32,
}

/// A stream's slots. One can be reused at once, because the stream writes it in order.
pub(crate) struct Slots {
    channel: Arc<Channel>,
    free: Mutex<Vec<Slot>>,
    pages: Mutex<Vec<Pinned>>,
}

impl Slots {
    pub fn new(channel: &Arc<Channel>) -> Self {
        Self { channel: channel.clone(), free: Mutex::default(), pages: Mutex::default() }
    }

    pub fn take(&self, result_bytes: usize) -> Result<Slot> {
        let words = result_bytes.div_ceil(4).max(1);
        let mut free = lock(&self.free);
        let position = match free.iter().rposition(|slot| slot.words == words) {
            Some(position) => position,
            None => {
                let stride = (words * 8).next_multiple_of(64);
                let count = (PAGE_BYTES / stride).max(1);
                let page = self.channel.driver().allocate_pinned(count * stride)?;
                lock(&self.pages).push(page);
                free.extend((0..count).map(|number| number * stride).map(|offset| Slot {
                    memory: Pinned { host: page.host.wrapping_add(offset), device: page.device + offset as u64 },
                    words,
                    ticket: 0,
                }));
                free.len() - 1
            }
        };
        let slot = free.swap_remove(position);
        Ok(Slot { ticket: slot.ticket % (TICKET_FAULTED - 1) + 1, ..slot })
    }

    pub fn give_back(&self, slot: Slot) {
        lock(&self.free).push(slot);
    }

    /// Waits for the result of the launch that was given `slot`. There is none if the stream had a fault.
    ///
    /// # Safety
    ///
    /// The slot was taken for a `T`, and the launch writes one.
    pub unsafe fn receive<T>(&self, slot: &Slot) -> Result<Option<T>> {
        let mut result = MaybeUninit::<T>::uninit();
        // SAFETY: the slot is this many aligned words, which the device writes one whole word at a time.
        let words = unsafe { std::slice::from_raw_parts(slot.memory.host.cast::<AtomicU64>(), slot.words) };
        for (number, word) in words.iter().enumerate() {
            let word = self.poll(word, slot.ticket)?;
            if (word >> 32) as u32 & TICKET_FAULTED != 0 {
                return Ok(None);
            }
            let bytes = (size_of::<T>() - 4 * number).min(4);
            // SAFETY: the bytes lie within both.
            unsafe { result.as_mut_ptr().cast::<u8>().add(4 * number).copy_from(word.to_le_bytes().as_ptr(), bytes) };
        }
        // SAFETY: all of its bytes have arrived.
        Ok(Some(unsafe { result.assume_init() }))
    }

    fn poll(&self, word: &AtomicU64, ticket: u32) -> Result<u64> {
        let mut idle = false;
        loop {
            for _ in 0..SPINS_PER_QUERY {
                let word = word.load(Ordering::Acquire);
                if (word >> 32) as u32 & !TICKET_FAULTED == ticket {
                    return Ok(word);
                }
                std::hint::spin_loop();
            }
            if idle {
                refuse!("the stream finished without delivering a reduction's result");
            }
            // A lost device would never write the word, so the stream is asked as well.
            // SAFETY: the stream is live.
            idle = unsafe { self.channel.driver().stream_is_idle(self.channel.raw) }?;
            std::thread::yield_now();
        }
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        for page in lock(&self.pages).drain(..) {
            // SAFETY: the queue that owns the slots has waited for its stream.
            unsafe { self.channel.driver().free_pinned(page) };
        }
    }
}
