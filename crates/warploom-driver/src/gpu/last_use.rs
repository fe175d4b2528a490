//! The point of a stream after which a piece of memory may be used again.

use super::calls::{Calls, is_done, output};
use super::constants;
use crate::loading::Status;
use crate::{Event, Stream};

/// An event that is used only in the ways that HIP allows. It is not moved while it is pending, which HIP leaves
/// undefined, and it is not asked once its stream is gone, since ROCm 6.2 then reads the freed stream.
///
/// The unsafe methods need the device to be current, and each stream to be live until it is forgotten.
#[derive(Default)]
pub(super) struct LastUse(Option<(Stream, Event)>);

impl LastUse {
    /// Marks the present end of a stream.
    pub(super) unsafe fn mark(&mut self, calls: &Calls, stream: Stream) -> Result<(), Status> {
        // SAFETY: the caller's contract; the event is new.
        unsafe {
            self.clear(calls);
            let event = output(|event| calls.create_event(event, constants::EVENT_UNTIMED))?;
            self.0 = Some((stream, event));
            calls.record_event(event, stream)
        }
    }

    pub(super) fn is_on(&self, stream: Stream) -> bool {
        self.0.is_some_and(|(own, _)| own == stream)
    }

    pub(super) unsafe fn is_over(&self, calls: &Calls) -> Result<bool, Status> {
        // SAFETY: the caller's contract.
        self.0.map_or(Ok(true), |(_, event)| is_done(unsafe { calls.query_event(event) }))
    }

    /// If the mark is on this stream, waits for it and drops it.
    pub(super) unsafe fn forget_stream(&mut self, calls: &Calls, stream: Stream) {
        let Some((_, event)) = self.0.filter(|_| self.is_on(stream)) else { return };
        // SAFETY: the caller's contract. A device that fails here runs nothing more.
        unsafe {
            let _ = calls.wait_for_event(event);
            self.clear(calls);
        }
    }

    pub(super) unsafe fn clear(&mut self, calls: &Calls) {
        if let Some((_, event)) = self.0.take() {
            // SAFETY: nothing else holds the event, and one that is pending may be destroyed.
            let _ = unsafe { calls.destroy_event(event) };
        }
    }
}
