//! Pinned buffers through which a small upload goes without waiting for its stream.
//!
//! Neither platform promises to have read host memory when an asynchronous copy returns, and neither does if the
//! memory happens to be pinned. So the bytes are copied here first, or the upload waits.

use std::collections::VecDeque;

use super::calls::Calls;
use super::device::Gpu;
use super::last_use::LastUse;
use super::vendor::Vendor;
use crate::{Address, Command, Driver, Pinned, Result, Stream};

const SLOTS: usize = 16;
const SLOT_BYTES: usize = 64 << 10;

/// Slots in the order of their last use. They are made on first use.
#[derive(Default)]
pub(super) struct Staging(VecDeque<(Pinned, LastUse)>);

impl Staging {
    /// Queues an upload under the contract of [`Driver::upload`], or returns false if no slot can take it.
    pub(super) unsafe fn upload<V: Vendor>(
        &mut self,
        gpu: &Gpu<V>,
        to: Address,
        from: *const u8,
        bytes: usize,
        stream: Stream,
    ) -> Result<bool> {
        if bytes > SLOT_BYTES {
            return Ok(false);
        }
        if self.0.is_empty() {
            let Pinned { host, device } = gpu.allocate_pinned(SLOTS * SLOT_BYTES)?;
            self.0.extend((0..SLOTS).map(|slot| slot * SLOT_BYTES).map(|offset| {
                (Pinned { host: host.wrapping_add(offset), device: device + offset as u64 }, LastUse::default())
            }));
        }
        self.0.rotate_left(1);
        let (slot, used) = &mut self.0[0];
        // SAFETY: the caller vouches for both ranges. The slot is large enough, and its last copy is over.
        gpu.bound(|calls| unsafe {
            if !used.is_over(calls)? {
                return Ok(false);
            }
            slot.host.copy_from_nonoverlapping(from, bytes);
            gpu.queue(&Command::Copy { to, from: slot.device, bytes }, stream)?;
            used.mark(calls, stream).map(|()| true)
        })
    }

    /// The device is current, and the stream is live.
    pub(super) unsafe fn forget_stream(&mut self, calls: &Calls, stream: Stream) {
        // SAFETY: the caller's contract.
        self.0.iter_mut().for_each(|(_, used)| unsafe { used.forget_stream(calls, stream) });
    }
}
