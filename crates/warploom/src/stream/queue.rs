//! The state that a stream's handles share, and the ordering of one queue after another.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use warploom_driver::{self as driver, Driver};

use super::Allocation;
use super::channel::Channel;
use super::claims::Claim;
use super::slots::Slots;
use crate::array::Use;
use crate::sync::lock;
use crate::{Device, Result};

/// What every clone of a stream points to.
pub(crate) struct Queue {
    /// Never zero and never reused.
    pub id: u64,
    pub device: Device,
    pub gpu: Option<GpuQueue>,
}

/// What a launch may do besides computing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effects {
    pub faults: bool,
    pub prints: bool,
}

pub(crate) struct GpuQueue {
    pub channel: Arc<Channel>,
    pub slots: Slots,
    /// Streams whose fault this one may yet inherit. Channels do not point back, so there is no cycle.
    upstream: Mutex<Vec<Arc<Channel>>>,
    scratch: Mutex<Option<Arc<Allocation>>>,
    scan_state: Mutex<Option<Arc<Allocation>>>,
    graph_state: Mutex<Option<Arc<Allocation>>>,
}

/// How many streams are kept alive for their faults before the host waits to let them go.
const MAX_UPSTREAM: usize = 64;

impl Queue {
    pub fn new(device: &Device, adopted: Option<driver::Stream>) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let gpu = device.gpu().map(|gpu| Channel::new(gpu, adopted)).transpose()?.map(|channel| {
            let channel = Arc::new(channel);
            GpuQueue {
                slots: Slots::new(&channel),
                channel,
                upstream: Mutex::default(),
                scratch: Mutex::default(),
                scan_state: Mutex::default(),
                graph_state: Mutex::default(),
            }
        });
        Ok(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), device: device.clone(), gpu })
    }

    /// Calls `work`, which does or queues something here, in order with every other use of the arrays.
    #[inline(always)]
    pub fn access<R>(self: &Arc<Self>, uses: &[Use<'_>], work: impl FnOnce() -> Result<R>) -> Result<R> {
        let recorded = uses.iter().any(|used| used.unsettled(self).iter().any(|buffer| buffer.is_recorded()));
        let _claim = if recorded { Some(Claim::of_uses(uses)?) } else { None };
        if self.gpu.is_none() {
            return work();
        }
        self.attract(uses)?;
        let result = work();
        // Another thread may have drawn a shared array to its stream before the work was queued. Drawing it back puts
        // whatever comes next, its release included, after both.
        std::sync::atomic::fence(Ordering::SeqCst);
        self.attract(uses)?;
        result
    }

    fn attract(self: &Arc<Self>, uses: &[Use<'_>]) -> Result<()> {
        uses.iter().flat_map(|used| used.unsettled(self)).try_for_each(|buffer| buffer.move_to(self))
    }
}

impl GpuQueue {
    /// Calls the driver to queue work that has the given effects.
    pub fn enqueue(
        &self,
        effects: Effects,
        call: impl FnOnce(&dyn Driver, driver::Stream) -> driver::Result<()>,
    ) -> Result<()> {
        let channel = &*self.channel;
        let _printing = effects.prints.then(|| channel.start_printing());
        let mut sharers = lock(&channel.sharers);
        sharers.tell()?;
        call(channel.driver(), channel.raw)?;
        sharers.note_work();
        if effects.faults {
            channel.note_risk();
        }
        Ok(())
    }

    /// Makes later work wait for what `earlier` now holds, and inherit its fault.
    pub fn follow(&self, earlier: &Self) -> Result<()> {
        let driver = self.channel.driver();
        let event = driver.create_event(false)?;
        // SAFETY: the event and both streams are live and of this device; a wait outlives its event.
        unsafe {
            let ordered = (driver.record_event(event, earlier.channel.raw))
                .and_then(|()| driver.order_after(self.channel.raw, event));
            driver.destroy_event(event);
            ordered?;
        }
        self.inherit_fault(earlier)
    }

    /// Takes over the fault of `earlier`, another queue of the same device: one that may yet come, or one that another
    /// thread has cleared since this thread's work there.
    pub fn inherit_fault(&self, earlier: &Self) -> Result<()> {
        if earlier.channel.is_at_risk() {
            self.forward_fault_from(earlier)?;
        }
        if let Err(fault) = earlier.tell() {
            lock(&self.channel.sharers).keep_untold(fault);
        }
        Ok(())
    }

    fn forward_fault_from(&self, earlier: &Self) -> Result<()> {
        let mut sources = lock(&earlier.upstream).clone();
        sources.push(earlier.channel.clone());
        let mut upstream = lock(&self.upstream);
        if upstream.len() >= MAX_UPSTREAM {
            self.channel.wait()?;
            upstream.retain(|channel| channel.fault_origin().is_some());
        }
        for source in sources {
            if !upstream.iter().chain([&self.channel]).any(|known| Arc::ptr_eq(known, &source)) {
                upstream.push(source);
            }
        }
        // SAFETY: `upstream` keeps the other channel until a wait that starts after this lock is released.
        unsafe { self.channel.forward_fault_from(&earlier.channel) }
    }

    /// Waits, prints, and takes the fault. An inherited one is also cleared where it came from, unless another thread
    /// queued the work there: that thread's launches were skipped too, and it has yet to be told.
    pub fn synchronize(&self) -> Result<()> {
        let upstream = std::mem::take(&mut *lock(&self.upstream));
        let Some((origin, fault)) = self.channel.settle()? else { return self.tell() };
        for channel in upstream.iter().filter(|channel| channel.fault_origin() == Some(origin)) {
            if channel.is_risked_by_this_thread() {
                channel.settle()?;
            }
        }
        Err(fault)
    }

    /// Returns a fault that another thread has cleared, if this one's work may have been skipped for it.
    pub fn tell(&self) -> Result<()> {
        lock(&self.channel.sharers).tell()
    }

    /// Device memory that one launch may use from its start to its end. Launches of a stream never overlap, so
    /// all host threads share it.
    pub fn scratch(&self, bytes: usize) -> Result<Arc<Allocation>> {
        self.at_least(bytes, &self.scratch, |_| Ok(()))
    }

    /// The same for scans alone, which find it zeroed or as the last of them left it.
    pub fn scan_state(&self, bytes: usize) -> Result<Arc<Allocation>> {
        self.zeroed_at_first(bytes, &self.scan_state)
    }

    /// The same for work graphs alone.
    pub fn graph_state(&self, bytes: usize) -> Result<Arc<Allocation>> {
        self.zeroed_at_first(bytes, &self.graph_state)
    }

    fn zeroed_at_first(&self, bytes: usize, kept: &Mutex<Option<Arc<Allocation>>>) -> Result<Arc<Allocation>> {
        self.at_least(bytes, kept, |state| {
            let clear = driver::Command::Fill { to: state.address, value: 0, bytes: state.bytes };
            // SAFETY: the memory is new, and was taken on this stream.
            Ok(unsafe { self.channel.driver().submit(&clear, self.channel.raw) }?)
        })
    }

    fn at_least(
        &self,
        bytes: usize,
        kept: &Mutex<Option<Arc<Allocation>>>,
        prepare: impl FnOnce(&Allocation) -> Result<()>,
    ) -> Result<Arc<Allocation>> {
        let mut kept = lock(kept);
        match &*kept {
            Some(allocation) if allocation.bytes >= bytes => Ok(allocation.clone()),
            _ => {
                let allocation = Allocation::new(&self.channel, bytes.next_power_of_two().max(64 << 10))?;
                prepare(&allocation)?;
                Ok(kept.insert(Arc::new(allocation)).clone())
            }
        }
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        let is_upstream = |origin| lock(&self.upstream).iter().any(|channel| channel.fault_origin() == Some(origin));
        match self.channel.settle() {
            Ok(None) => {}
            Ok(Some((origin, _))) if is_upstream(origin) => {}
            Ok(Some((_, error))) | Err(error) => super::channel::report_unread(&error),
        }
    }
}
