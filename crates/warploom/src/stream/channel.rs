//! A driver's stream, with the memory through which its kernels report faults and print.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use warploom_codegen::skeleton::{self, PRINT_CAPACITY};
use warploom_codegen::{PAYLOAD_BYTES, Site};
use warploom_driver::{self as driver, Address, Command, Driver, Pinned, Source};

use super::sharers::Sharers;
use crate::backend::gpu::Variant;
use crate::device::Gpu;
use crate::lang::{self, Fault};
use crate::sync::lock;
use crate::{Error, Result};

/// The skeleton's `Record`: a fault or a print, in pinned memory.
#[repr(C, align(16))]
struct Record {
    ready: AtomicU32,
    site: u32,
    /// The address of a `&'static Variant`.
    variant: u64,
    payload: [u8; PAYLOAD_BYTES],
}

/// The skeleton's `Status`: where a kernel reports.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Status {
    control: Address,
    fault: Address,
    prints: Address,
    variant: u64,
}

/// The size of the skeleton's `Control`, which starts with the fault flag and the count of prints. A second one
/// follows it, whose flag is never raised.
const CONTROL_BYTES: usize = 32;
const PRINT_COUNT_OFFSET: Address = 4;

/// Tells one fault from another: its kernel and its site.
type Origin = (u64, u32);

pub(crate) struct Channel {
    pub gpu: Arc<Gpu>,
    pub raw: driver::Stream,
    adopted: bool,
    control: Address,
    fault: Pinned,
    /// The fault last taken. The lock also serialises taking one.
    last_fault: Mutex<Option<Error>>,
    pub(super) sharers: Mutex<Sharers>,
    /// Channels that have been given a kernel that reads this one's fault.
    heirs: Mutex<Vec<Weak<Channel>>>,
    /// How many launches could have faulted, and how many of them the host has seen the end of.
    risks: AtomicU64,
    settled_risks: AtomicU64,
    /// The thread that queued the last of them.
    risk_taker: AtomicUsize,
    /// Held while a printing launch is queued and while prints are read.
    prints: Mutex<Option<Pinned>>,
    has_printed: AtomicBool,
}

impl Channel {
    pub fn new(gpu: &Arc<Gpu>, adopted: Option<driver::Stream>) -> Result<Self> {
        let mut channel = Self {
            gpu: gpu.clone(),
            raw: adopted.unwrap_or(driver::Stream::NULL),
            adopted: true,
            control: 0,
            fault: gpu.driver.allocate_pinned(size_of::<Record>())?,
            last_fault: Mutex::default(),
            sharers: Mutex::default(),
            heirs: Mutex::default(),
            risks: AtomicU64::new(0),
            settled_risks: AtomicU64::new(0),
            risk_taker: AtomicUsize::new(0),
            prints: Mutex::default(),
            has_printed: AtomicBool::new(false),
        };
        if adopted.is_none() {
            (channel.raw, channel.adopted) = (gpu.driver.create_stream()?, false);
        }
        channel.control = channel.allocate(2 * CONTROL_BYTES)?;
        channel.clear(0, 2 * CONTROL_BYTES)?;
        Ok(channel)
    }

    #[inline]
    pub fn driver(&self) -> &dyn Driver {
        &*self.gpu.driver
    }

    /// Takes uninitialised memory from the pool.
    pub fn allocate(&self, bytes: usize) -> Result<Address> {
        // SAFETY: the stream is live.
        unsafe { self.driver().allocate(bytes, self.raw) }.map_err(|error| match error {
            driver::Error::OutOfMemory { .. } => {
                Error::OutOfMemory { device: self.driver().properties().name.clone(), bytes: bytes as u128 }
            }
            other => other.into(),
        })
    }

    fn clear(&self, offset: Address, bytes: usize) -> Result<()> {
        // SAFETY: callers name a part of the control block, which only this stream's work writes.
        Ok(unsafe { self.driver().submit(&Command::Fill { to: self.control + offset, value: 0, bytes }, self.raw) }?)
    }

    /// What a launch of `variant` is told. One that cannot fault may be `unconditional`: it runs even after a fault.
    pub fn status(&self, variant: &'static Variant, unconditional: bool) -> Result<Status> {
        let mut prints = 0;
        if variant.effects.prints {
            let mut ring = lock(&self.prints);
            prints = match *ring {
                Some(ring) => ring.device,
                None => ring.insert(self.driver().allocate_pinned(PRINT_CAPACITY * size_of::<Record>())?).device,
            };
        }
        let control = self.control + if unconditional { CONTROL_BYTES as Address } else { 0 };
        let variant = std::ptr::from_ref(variant).expose_provenance() as u64;
        Ok(Status { control, fault: self.fault.device, prints, variant })
    }

    pub fn start_printing(&self) -> MutexGuard<'_, Option<Pinned>> {
        let guard = lock(&self.prints);
        self.has_printed.store(true, Ordering::Relaxed);
        guard
    }

    pub fn has_printed(&self) -> bool {
        self.has_printed.load(Ordering::Relaxed)
    }

    /// Notes that work just queued could fault.
    pub fn note_risk(&self) {
        self.risk_taker.store(this_thread(), Ordering::Relaxed);
        self.risks.fetch_add(1, Ordering::SeqCst);
    }

    pub fn is_risked_by_this_thread(&self) -> bool {
        self.risk_taker.load(Ordering::Relaxed) == this_thread()
    }

    pub fn is_at_risk(&self) -> bool {
        self.risks.load(Ordering::SeqCst) > self.settled_risks.load(Ordering::SeqCst)
    }

    /// Queues a kernel that raises this stream's flag, and copies the record, if that of `source` is up.
    ///
    /// # Safety
    ///
    /// `source` is another channel of the same device, and lives until the kernel has run.
    pub unsafe fn forward_fault_from(self: &Arc<Self>, source: &Self) -> Result<()> {
        let function = match self.gpu.forward_fault.get() {
            Some(function) => *function,
            None => {
                let (text, entry) = skeleton::forward_fault();
                let kernel = self.driver().compile(&Source::new(&text, entry))?;
                *self.gpu.forward_fault.get_or_init(|| kernel.function)
            }
        };
        let addresses = [source.control, source.fault.device, self.control, self.fault.device];
        let arguments = bytemuck::bytes_of(&addresses);
        let launch = driver::Launch { function, grid: 1, block: 1, scratch_bytes: 0, arguments };
        // Neither fault is cleared meanwhile. Locking in the order of the addresses avoids a deadlock.
        let _earlier = (source.control < self.control).then(|| lock(&source.sharers));
        let mut sharers = lock(&self.sharers);
        let _later = (source.control > self.control).then(|| lock(&source.sharers));
        let mut heirs = lock(&source.heirs);
        heirs.retain(|heir| heir.strong_count() > 0 && heir.as_ptr() != Arc::as_ptr(self));
        heirs.push(Arc::downgrade(self));
        // SAFETY: the kernel touches the two channels' own memory, which the caller keeps alive.
        unsafe { self.driver().submit(&Command::Launch(launch), self.raw) }?;
        sharers.note_work();
        self.note_risk();
        Ok(())
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live.
        Ok(unsafe { self.driver().wait_for_stream(self.raw) }?)
    }

    /// The fault record, once a kernel has finished writing it.
    fn fault_record(&self) -> Option<&Record> {
        let record = self.fault.host.cast::<Record>();
        // SAFETY: the memory is a zeroed `Record`. No kernel writes it between raising `ready` and the flag's reset.
        unsafe { ((*record).ready.load(Ordering::Acquire) != 0).then(|| &*record) }
    }

    pub fn fault_origin(&self) -> Option<Origin> {
        let _taking = lock(&self.last_fault);
        self.fault_record().map(|record| (record.variant, record.site))
    }

    pub fn last_fault(&self) -> Option<Error> {
        lock(&self.last_fault).clone()
    }

    /// Waits for the stream, writes its prints, and takes its fault.
    pub fn settle(&self) -> Result<Option<(Origin, Error)>> {
        let (risks, queued) = (self.risks.load(Ordering::SeqCst), lock(&self.sharers).queued());
        self.wait()?;
        if self.has_printed() {
            self.write_prints()?;
        }
        let (mut last_fault, mut sharers) = (lock(&self.last_fault), lock(&self.sharers));
        let mut taken = None;
        if let Some(record) = self.fault_record() {
            // A stream that is yet to inherit the fault would miss it, or copy half of it and half of the next.
            std::mem::take(&mut *lock(&self.heirs))
                .iter()
                .filter_map(Weak::upgrade)
                .try_for_each(|heir| heir.wait())?;
            // SAFETY: a kernel wrote the record, with the payload of its site.
            let fault =
                unsafe { Error::from(Fault::from_device(record.variant().name, record.site(), &record.payload)) };
            sharers.note_fault(&fault);
            taken = Some(((record.variant, record.site), last_fault.insert(fault).clone()));
            record.ready.store(0, Ordering::Release);
            self.clear(0, size_of::<u32>())?;
        } else {
            sharers.note_success(queued);
        }
        self.settled_risks.fetch_max(risks, Ordering::SeqCst);
        Ok(taken)
    }

    fn write_prints(&self) -> Result<()> {
        let guard = lock(&self.prints);
        let Some(ring) = *guard else { return Ok(()) };
        let mut count = 0u32;
        // SAFETY: the count is four bytes of the control block.
        unsafe { self.driver().download((&raw mut count).cast(), self.control + PRINT_COUNT_OFFSET, 4, self.raw) }?;
        self.clear(PRINT_COUNT_OFFSET, size_of::<u32>())?;
        self.has_printed.store(false, Ordering::Relaxed);
        let kept = PRINT_CAPACITY.min(count as usize);
        // SAFETY: the download waited for the kernels that wrote these records, and the lock holds back others.
        for record in unsafe { std::slice::from_raw_parts(ring.host.cast::<Record>(), kept) } {
            // SAFETY: a kernel wrote the record, with the payload of its site.
            print!("{}", unsafe { lang::printed(record.site(), &record.payload) });
        }
        if count as usize > kept {
            eprintln!("warploom: {} prints were dropped; a stream keeps {kept} between waits", count as usize - kept);
        }
        Ok(())
    }
}

impl Record {
    /// # Safety
    ///
    /// A kernel wrote the record.
    unsafe fn variant(&self) -> &'static Variant {
        // SAFETY: kernels copy this number from their `Status`.
        unsafe { &*std::ptr::with_exposed_provenance(self.variant as usize) }
    }

    /// # Safety
    ///
    /// A kernel wrote the record.
    unsafe fn site(&self) -> &'static Site {
        // SAFETY: the caller's promise.
        &unsafe { self.variant() }.sites[self.site as usize]
    }
}

/// A number that no other running thread has.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// Shows an error that has nobody left to be returned to.
pub(super) fn report_unread(error: &Error) {
    // There is nowhere to report a failure to report.
    let _ = writeln!(std::io::stderr(), "warploom: a stream was dropped with an error that nobody read:\n{error}");
}

impl Drop for Channel {
    fn drop(&mut self) {
        let driver = &*self.gpu.driver;
        // SAFETY: the queue waited for all kernels before letting go of its channel, and nothing else holds these.
        unsafe {
            // A device that fails here has lost its memory anyway.
            let _ = driver.free(self.control, self.raw);
            for pinned in lock(&self.prints).iter().chain([&self.fault]) {
                driver.free_pinned(*pinned);
            }
            if self.adopted {
                driver.forget_stream(self.raw);
            } else {
                driver.destroy_stream(self.raw);
            }
        }
    }
}
