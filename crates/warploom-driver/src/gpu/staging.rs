//! Pinned buffers through which a small upload goes without waiting for its stream.
//!
//! Neither platform promises to have read host memory when an asynchronous copy returns, and neither does if the
//! memory happens to be pinned. So the bytes are copied here first, or the upload waits.

use std::collections::VecDeque;

use crate::{Address, Command, Driver, Event, Pinned, Result, Stream};

const SLOTS: usize = 16;
const SLOT_BYTES: usize = 64 << 10;

/// Slots in the order of their last use, each with the event that follows its copy. They are made on first use.
#[derive(Default)]
pub(super) struct Staging(VecDeque<(Pinned, Event)>);

impl Staging {
    /// Queues an upload under the contract of [`Driver::upload`], or returns false if no slot can take it.
    pub(super) unsafe fn upload(
        &mut self,
        driver: &dyn Driver,
        to: Address,
        from: *const u8,
        bytes: usize,
        stream: Stream,
    ) -> Result<bool> {
        if bytes > SLOT_BYTES {
            return Ok(false);
        }
        if self.0.is_empty() {
            let Pinned { host, device } = driver.allocate_pinned(SLOTS * SLOT_BYTES)?;
            for offset in (0..SLOTS).map(|slot| slot * SLOT_BYTES) {
                let slot = Pinned { host: host.wrapping_add(offset), device: device + offset as u64 };
                self.0.push_back((slot, driver.create_event(false)?));
            }
        }
        let (slot, copied) = self.0[0];
        self.0.rotate_left(1);
        // SAFETY: the caller vouches for both ranges. The slot is large enough, and its last copy is over.
        unsafe {
            if !driver.event_is_done(copied)? {
                return Ok(false);
            }
            slot.host.copy_from_nonoverlapping(from, bytes);
            driver.submit(&Command::Copy { to, from: slot.device, bytes }, stream)?;
            driver.record_event(copied, stream)?;
        }
        Ok(true)
    }
}
