//! Device memory that only one stream ever uses.

use std::sync::Arc;

use warploom_driver::Address;

use super::channel::Channel;
use crate::Result;

/// It is freed in its stream's order.
pub(crate) struct Allocation {
    channel: Arc<Channel>,
    pub address: Address,
    pub bytes: usize,
}

impl Allocation {
    pub fn new(channel: &Arc<Channel>, bytes: usize) -> Result<Self> {
        Ok(Self { channel: channel.clone(), address: channel.allocate(bytes)?, bytes })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: every use was queued on this stream. A device that fails here has lost its memory anyway.
        let _ = unsafe { self.channel.driver().free(self.address, self.channel.raw) };
    }
}
