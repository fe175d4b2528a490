//! Marks in a stream, to wait for and to time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{GpuQueue, Queue, Stream};
use crate::Result;
use crate::error::refuse;

/// The point that a stream had reached when [`Stream::event`] was called.
pub struct Event {
    queue: Arc<Queue>,
    mark: Mark,
}

enum Mark {
    Cpu(Instant),
    Gpu(warploom_driver::Event),
}

impl Stream {
    /// Marks the end of the work queued so far.
    pub fn event(&self) -> Result<Event> {
        self.refuse_if_recording("make an event")?;
        let queue = self.queue.clone();
        let Some(GpuQueue { channel, .. }) = &self.queue.gpu else {
            return Ok(Event { queue, mark: Mark::Cpu(Instant::now()) });
        };
        let raw = channel.driver().create_event(true)?;
        let event = Event { queue, mark: Mark::Gpu(raw) };
        // SAFETY: both are live and of one device.
        unsafe { channel.driver().record_event(raw, channel.raw) }?;
        Ok(event)
    }

    /// Makes later work wait for an event, and inherit a fault from its stream. If the event is of another device,
    /// the host does the waiting.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.refuse_if_recording("wait for an event")?;
        match (&self.queue.gpu, event.on_gpu()) {
            (Some(gpu), Some((earlier, raw))) if *self.device() == event.queue.device => {
                // SAFETY: both are live and of one device.
                unsafe { gpu.channel.driver().order_after(gpu.channel.raw, raw) }?;
                if self.queue.id == event.queue.id { Ok(()) } else { gpu.inherit_fault(earlier) }
            }
            _ => event.synchronize(),
        }
    }
}

impl Event {
    fn on_gpu(&self) -> Option<(&GpuQueue, warploom_driver::Event)> {
        match self.mark {
            Mark::Cpu(_) => None,
            Mark::Gpu(raw) => Some((self.queue.gpu.as_ref()?, raw)),
        }
    }

    /// Whether the work before the event has finished.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        Ok(self.on_gpu().map_or(Ok(true), |(gpu, raw)| unsafe { gpu.channel.driver().event_is_done(raw) })?)
    }

    /// Waits for the work before the event, and returns its stream's fault, if any.
    pub fn synchronize(&self) -> Result<()> {
        let Some((gpu, raw)) = self.on_gpu() else { return Ok(()) };
        // SAFETY: the event is live.
        unsafe { gpu.channel.driver().wait_for_event(raw) }?;
        if gpu.channel.has_printed() || gpu.channel.fault_origin().is_some() { gpu.synchronize() } else { gpu.tell() }
    }

    /// Waits for both events, and gives the device's time from `start` to this one.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        start.synchronize()?;
        self.synchronize()?;
        match (&start.mark, &self.mark, &self.queue.gpu) {
            (Mark::Cpu(start), Mark::Cpu(end), _) => Ok(end.saturating_duration_since(*start)),
            (Mark::Gpu(first), Mark::Gpu(last), Some(gpu)) if start.queue.device == self.queue.device => {
                // SAFETY: both are live, timed, done and of one device.
                Ok(unsafe { gpu.channel.driver().elapsed(*first, *last) }?)
            }
            _ => refuse!("events on {} and {} have no clock in common", start.queue.device, self.queue.device),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Some((gpu, raw)) = self.on_gpu() {
            // SAFETY: nothing else holds the event.
            unsafe { gpu.channel.driver().destroy_event(raw) };
        }
    }
}
