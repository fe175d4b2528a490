//! A result on its way to the host.

use std::sync::Arc;

use warploom_driver::Address;

use crate::stream::{GpuQueue, Queue, Slot};
use crate::{Error, Result, Stream};

/// The result of a reduction, which may still be running. Other work can be queued before it is read.
#[must_use = "the result, and any fault, is read with `get`"]
pub struct Pending<T>(State<T>);

enum State<T> {
    Ready(T),
    Awaited(Lease),
}

/// A slot that goes back to its stream when dropped.
struct Lease(Arc<Queue>, Option<Slot>);

impl Lease {
    fn parts(&self) -> (&GpuQueue, &Slot) {
        self.0.gpu.as_ref().zip(self.1.as_ref()).expect("a lease is a GPU's slot until it is dropped")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let (Some(gpu), Some(slot)) = (&self.0.gpu, self.1.take()) {
            gpu.slots.give_back(slot);
        }
    }
}

impl<T> Pending<T> {
    #[inline]
    pub(crate) fn ready(value: T) -> Self {
        Self(State::Ready(value))
    }

    /// Takes a slot of a GPU's stream. The result may be read only once a launch that writes it has been queued.
    pub(crate) fn awaited(stream: &Stream) -> Result<Self> {
        let gpu = stream.queue.gpu.as_ref().expect("only a GPU's results are awaited");
        Ok(Self(State::Awaited(Lease(stream.queue.clone(), Some(gpu.slots.take(size_of::<T>())?)))))
    }

    /// What the skeleton's `publish` needs.
    pub(crate) fn address_and_ticket(&self) -> (Address, u32) {
        let State::Awaited(lease) = &self.0 else { unreachable!("a ready result has no slot") };
        let (_, slot) = lease.parts();
        (slot.memory.device, slot.ticket)
    }

    /// Waits for the result. If its launch, or one before it on the stream, faulted, that is the error.
    #[inline]
    pub fn get(self) -> Result<T> {
        match self.0 {
            State::Ready(value) => Ok(value),
            State::Awaited(lease) => Self::receive(&lease),
        }
    }

    #[inline(never)]
    fn receive(lease: &Lease) -> Result<T> {
        let (gpu, slot) = lease.parts();
        // SAFETY: the slot was taken for a `T`, and given to a launch that writes one.
        let value = unsafe { gpu.slots.receive(slot) }?;
        if value.is_none() || gpu.channel.has_printed() {
            gpu.synchronize()?;
        }
        // The fault may already have been returned elsewhere; it still explains why there is no result.
        value.ok_or_else(|| gpu.channel.last_fault().unwrap_or_else(|| Error::invalid("a fault stopped the reduction")))
    }
}
