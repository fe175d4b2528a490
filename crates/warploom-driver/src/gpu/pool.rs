//! Where a GPU's memory comes from: a pool that keeps what is freed, and hands it out again in stream order.

use super::calls::Calls;
use crate::loading::Status;
use crate::{Address, Stream};

/// A device's pool. Each method needs the device to be current, and has the contract of [`crate::Driver`]'s.
pub(crate) trait Pool: Send + Sync {
    /// Memory that it keeps already, if it does not look for that in [`Pool::allocate`].
    unsafe fn reuse(&self, _calls: &Calls, _bytes: usize, _stream: Stream) -> Result<Option<Address>, Status> {
        Ok(None)
    }

    /// `bytes` is not zero, and not more than the device has.
    unsafe fn allocate(&self, calls: &Calls, bytes: usize, stream: Stream) -> Result<Address, Status>;

    unsafe fn free(&self, calls: &Calls, address: Address, stream: Stream) -> Result<(), Status>;

    /// Nothing may be captured meanwhile, since it waits for the device.
    unsafe fn trim(&self, calls: &Calls) -> Result<(), Status>;

    /// Whether it keeps so much that it should be trimmed before it grows.
    fn is_bloated(&self) -> bool {
        false
    }

    unsafe fn forget_stream(&self, _calls: &Calls, _stream: Stream) {}
}
