//! The handle: a device, a stream, a policy and a pointer mode.

use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

use warploom::Foreign;
use warploom::prelude::*;

use crate::arguments::{destroy, hand_over, size, store};
use crate::sparse::convert::Counted;
use crate::status::{Result, fail};

/// How many streams a handle can go back to at no cost.
const MOST_EARLIER: usize = 32;

/// Where and how calls run. Threads may share one while none of them changes it.
#[cfg_attr(false, export)]
pub struct Handle {
    pub stream: Stream,
    /// Stands for the caller's arrays.
    pub memory: Foreign,
    /// The streams that it had before, oldest first. Adopting one and letting it go both wait for the device.
    earlier: Vec<Stream>,
    mode: PointerMode,
    alpha_stride: usize,
    policy: Option<Arc<dyn Policy>>,
    /// The last count of blocks, kept for the conversion that follows it.
    pub counted: Mutex<Option<Counted>>,
}

/// Where coefficients and results are.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum PointerMode {
    /// On the host. A call that has a result waits for it.
    Host = 0,
    /// On the handle's device.
    Device = 1,
}

/// How work is cut into blocks of threads, under SUNDIALS' names.
#[cfg_attr(false, export)]
#[derive(Clone, Copy)]
pub enum PolicyKind {
    /// The library chooses.
    Automatic = 0,
    /// One thread for each element.
    ThreadDirect = 1,
    /// A fixed number of blocks, which loop.
    GridStride = 2,
    /// A reduction that gives the same bits in every run. With 0 blocks, the length decides.
    BlockReduce = 3,
    /// A reduction whose blocks merge atomically.
    BlockReduceAtomic = 4,
}

impl Handle {
    pub fn new(device: &Device) -> Result<Self> {
        // SAFETY: the default stream lasts as long as the device.
        let stream = unsafe { Stream::from_raw(device, std::ptr::null_mut()) }?;
        let memory = Foreign::new(&stream);
        crate::fork::note_use();
        Ok(Self {
            stream,
            memory,
            earlier: Vec::new(),
            mode: PointerMode::Host,
            alpha_stride: 0,
            policy: None,
            counted: Mutex::default(),
        })
    }

    /// Whether the host can follow a pointer to a coefficient or a result.
    pub fn has_scalars_on_host(&self) -> bool {
        self.mode == PointerMode::Host || self.stream.device().is_cpu()
    }

    /// A stream of the device that coefficients and results are on.
    pub fn scalar_stream(&self) -> Result<Stream> {
        Ok(if self.is_near_scalars() { self.stream.clone() } else { Device::cpu().stream()? })
    }

    /// Whether its kernels can follow a pointer to a coefficient or a result.
    pub fn is_near_scalars(&self) -> bool {
        self.mode == PointerMode::Device || self.stream.device().is_cpu()
    }

    /// How far apart a batch's coefficients are, if each vector has its own.
    pub fn alpha_stride(&self) -> Option<usize> {
        (self.mode == PointerMode::Device && self.alpha_stride > 0).then_some(self.alpha_stride)
    }

    fn run_on(&mut self, stream: Stream, policy: Option<Arc<dyn Policy>>) -> Result {
        self.stream = policy.as_ref().map_or(Ok(stream.without_policy()), |policy| policy.on(&stream))?;
        (self.memory, self.policy) = (Foreign::new(&self.stream), policy);
        Ok(())
    }
}

/// Makes a handle on the null stream of `device`: "cpu", "cuda:0", "hip:1", or NULL for the best one.
#[cfg_attr(false, export)]
pub unsafe fn create_handle(handle: *mut *mut Handle, device: *const c_char) -> Result {
    // SAFETY: the crate's contract.
    unsafe {
        let device = if device.is_null() { Device::best() } else { CStr::from_ptr(device).to_string_lossy().parse() };
        hand_over("handle", handle, Handle::new(&device?)?)
    }
}

/// Frees a handle. Like every `destroy`, it accepts NULL.
#[cfg_attr(false, export)]
pub unsafe fn destroy_handle(handle: *mut Handle) -> Result {
    // SAFETY: the crate's contract.
    unsafe { destroy(handle) }
}

/// The device's name, such as "cuda:0", which needs no more than 32 bytes.
#[cfg_attr(false, export)]
pub unsafe fn get_device(handle: &Handle, name: *mut c_char, capacity: usize) -> Result {
    let text = format!("{}\0", handle.stream.device());
    if text.len() > capacity {
        fail!(InvalidSize, "`capacity` is {capacity}, but the name needs {} bytes", text.len());
    }
    // SAFETY: the crate's contract.
    unsafe { crate::arguments::checked("name", name)?.copy_from(text.as_ptr().cast(), text.len()) };
    Ok(())
}

/// Queues later work on a `cudaStream_t` or `hipStream_t`; the CPU ignores it. The handle holds on to its streams, which
/// must not be destroyed until it is, or until it has been given NULL. That waits for them.
#[cfg_attr(false, export)]
pub unsafe fn set_stream(handle: &mut Handle, stream: *mut c_void) -> Result {
    if stream == handle.stream.as_raw() || handle.stream.device().is_cpu() {
        return Ok(());
    }
    let next = match handle.earlier.iter().position(|earlier| earlier.as_raw() == stream) {
        Some(place) => handle.earlier.remove(place),
        // SAFETY: the caller keeps the stream alive.
        None => unsafe { Stream::from_raw(handle.stream.device(), stream) }?,
    };
    handle.counted = Mutex::default();
    handle.earlier.push(handle.stream.clone());
    handle.run_on(next, handle.policy.clone())?;
    let kept = if stream.is_null() { 0 } else { MOST_EARLIER };
    handle.earlier.drain(..handle.earlier.len().saturating_sub(kept));
    Ok(())
}

/// The handle's stream.
#[cfg_attr(false, export)]
pub unsafe fn get_stream(handle: &Handle, stream: *mut *mut c_void) -> Result {
    // SAFETY: the crate's contract.
    unsafe { store("stream", stream, handle.stream.as_raw()) }
}

/// Waits for the handle's stream.
#[cfg_attr(false, export)]
pub fn synchronize(handle: &Handle) -> Result {
    Ok(handle.stream.synchronize()?)
}

/// Says where coefficients and results are. At first they are on the host.
#[cfg_attr(false, export)]
pub fn set_pointer_mode(handle: &mut Handle, mode: PointerMode) -> Result {
    handle.mode = mode;
    Ok(())
}

/// The handle's pointer mode.
#[cfg_attr(false, export)]
pub unsafe fn get_pointer_mode(handle: &Handle, mode: *mut PointerMode) -> Result {
    // SAFETY: the crate's contract.
    unsafe { store("mode", mode, handle.mode) }
}

/// In the device's pointer mode, gives each vector of a batched scal or axpy its own `alpha`, `stride` elements past
/// the one before. With 0, as at first, one serves them all.
#[cfg_attr(false, export)]
pub fn set_batch_alpha_stride(handle: &mut Handle, stride: i64) -> Result {
    handle.alpha_stride = size("stride", stride)?;
    Ok(())
}

/// Sets the policy of later calls. One that the device cannot run is refused.
#[cfg_attr(false, export)]
pub fn set_policy(handle: &mut Handle, kind: PolicyKind, threads: i32, blocks: i64) -> Result {
    let (threads, blocks) = (size("threads", threads)? as u32, size("blocks", blocks)? as u64);
    let policy: Option<Arc<dyn Policy>> = match kind {
        PolicyKind::Automatic => None,
        PolicyKind::ThreadDirect => Some(Arc::new(ThreadDirect::new(threads))),
        PolicyKind::GridStride => Some(Arc::new(GridStride::new(threads, blocks))),
        PolicyKind::BlockReduce => Some(Arc::new(BlockReduce::new(threads, blocks))),
        PolicyKind::BlockReduceAtomic => Some(Arc::new(BlockReduceAtomic::new(threads, blocks))),
    };
    handle.run_on(handle.stream.clone(), policy)
}
