//! Streams: queues of work on a device, and the one door through which work enters them.

mod allocation;
mod channel;
mod claims;
mod event;
mod queue;
mod recording;
mod sharers;
mod slots;

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use warploom_driver::Command;

pub(crate) use allocation::Allocation;
pub use event::Event;
pub(crate) use queue::{Effects, GpuQueue, Queue};
pub use recording::Recording;
pub(crate) use slots::Slot;

use crate::array::Use;
use crate::error::refuse;
use crate::{Device, Policy, Result};
use recording::{Step, Tape};

/// A queue of work on one device, which runs in order. Clones are the same queue, and any thread may use it.
///
/// On a GPU a call returns once its work is queued. If a kernel faults, the launches after it are skipped, and the
/// next wait or read returns the fault and clears it. On the CPU a call returns when its work is done, with its fault.
///
/// An array may move freely between the streams of its device: each use waits for the one before.
#[derive(Clone)]
pub struct Stream {
    pub(crate) queue: Arc<Queue>,
    /// For launches that name none.
    pub(crate) policy: Option<Arc<dyn Policy>>,
    /// Where work goes instead of to the queue, inside [`Stream::record`].
    tape: Option<Arc<Tape>>,
}

impl Stream {
    pub(crate) fn new(device: &Device, adopted: Option<warploom_driver::Stream>) -> Result<Self> {
        Ok(Self::of(Arc::new(Queue::new(device, adopted)?)))
    }

    pub(crate) fn of(queue: Arc<Queue>) -> Self {
        Self { queue, policy: None, tape: None }
    }

    /// The same queue with the default policy, on which work runs even while this handle records.
    pub(crate) fn unrecorded(&self) -> Self {
        Self::of(self.queue.clone())
    }

    /// The queue of a stream that is known to be a GPU's.
    #[inline]
    pub(crate) fn gpu_queue(&self) -> &GpuQueue {
        self.queue.gpu.as_ref().expect("the stream is a GPU's")
    }

    /// Adopts a `CUstream` or `hipStream_t`, which is never destroyed. Null is the default stream.
    ///
    /// # Safety
    ///
    /// The handle belongs to the device's primary context. It outlives the result, its clones and every array that
    /// was last used on it.
    pub unsafe fn from_raw(device: &Device, handle: *mut c_void) -> Result<Self> {
        Self::new(device, Some(warploom_driver::Stream(handle as usize)))
    }

    /// The `CUstream` or `hipStream_t`, for other libraries to queue work on; null on the CPU.
    pub fn as_raw(&self) -> *mut c_void {
        self.queue.gpu.as_ref().map_or(0, |gpu| gpu.channel.raw.0) as *mut c_void
    }

    /// Where its work runs.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Waits for all work queued so far, writes what its kernels printed, and returns its fault, if any.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_if_recording("wait for a stream")?;
        self.queue.gpu.as_ref().map_or(Ok(()), GpuQueue::synchronize)
    }

    /// The same queue with the default policy, whatever [`Policy::on`] set.
    pub fn without_policy(&self) -> Self {
        Self { policy: None, ..self.clone() }
    }

    /// Whether this is the handle given out by [`Stream::record`], on which nothing can be read to the host.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.tape.is_some()
    }

    #[inline]
    pub(crate) fn refuse_if_recording(&self, action: &str) -> Result<()> {
        if self.is_recording() {
            refuse!("cannot {action} while recording, because recorded work has not run yet");
        }
        Ok(())
    }

    /// Queues or records a GPU command. The stream is a GPU's, and so are the arrays.
    ///
    /// # Safety
    ///
    /// The command touches only `uses`, `scratch` and the stream's own memory, and writes no array that is only read.
    pub(crate) unsafe fn submit(
        &self,
        command: &Command<'_>,
        uses: &[Use<'_>],
        effects: Effects,
        scratch: Option<Arc<Allocation>>,
    ) -> Result<()> {
        if let Some(tape) = &self.tape {
            return tape.push(Step::command(command, effects, scratch), uses);
        }
        let gpu = self.queue.gpu.as_ref().expect("commands are for GPUs");
        // SAFETY: the caller vouches for the command, and `access` orders it with other uses of its arrays.
        self.queue.access(uses, || gpu.enqueue(effects, |driver, raw| unsafe { driver.submit(command, raw) }))
    }

    /// Runs or records a CPU job, which is given a launch's argument bytes.
    ///
    /// # Safety
    ///
    /// The job touches only `uses`, and writes no array that is only read.
    #[inline]
    pub(crate) unsafe fn execute(
        &self,
        bytes: &[u8],
        uses: &[Use<'_>],
        job: impl Fn(&[u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        if let Some(tape) = &self.tape {
            let bytes = bytes.to_vec();
            return tape.push(Step::Job(Box::new(move || job(&bytes))), uses);
        }
        self.queue.access(uses, || job(bytes))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Stream({} on {})", self.queue.id, self.device())
    }
}
