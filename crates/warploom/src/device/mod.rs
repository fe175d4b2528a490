//! The places where arrays live and kernels run.

mod select;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use warploom_driver::{Driver, Function, Limits, Platform};

pub use select::Finding;

use crate::{Result, Stream};

/// The host's CPU, or one GPU. Clones are the same device.
///
/// ```
/// use warploom::Device;
///
/// let device: Device = "cpu".parse()?;
/// assert_eq!(device, Device::cpu());
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Option<Arc<Gpu>>);

pub(crate) static CPU: Device = Device::cpu();

/// An open GPU.
pub(crate) struct Gpu {
    /// Never reused, so compiled kernels can be filed under it.
    pub id: u64,
    pub driver: Arc<dyn Driver>,
    pub limits: Limits,
    /// The kernel that passes a fault from one stream to another.
    pub forward_fault: OnceLock<Function>,
}

/// A CPU takes any policy that some GPU would.
const CPU_LIMITS: Limits = Limits {
    wave_width: 1,
    multiprocessors: 1,
    max_threads_per_multiprocessor: 1024,
    max_block: 1024,
    max_grid: u32::MAX,
    max_grid_threads: u64::MAX,
    max_scratch_bytes: 64 << 20,
    max_argument_bytes: 4096,
};

impl Device {
    /// The host's cores. Kernels run on rayon's current thread pool.
    pub const fn cpu() -> Self {
        Self(None)
    }

    /// A new emulated GPU with the given limits, for tests.
    #[cfg(feature = "emulated")]
    pub fn emulated(options: warploom_driver::emulated::Options) -> Result<Self> {
        Ok(Self::from_driver(warploom_driver::emulated::open(options)?))
    }

    fn from_driver(driver: Arc<dyn Driver>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let limits = driver.properties().limits;
        Self(Some(Arc::new(Gpu { id, driver, limits, forward_fault: OnceLock::new() })))
    }

    /// Makes a new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self, None)
    }

    /// Whether this is the host.
    #[inline]
    pub fn is_cpu(&self) -> bool {
        self.0.is_none()
    }

    /// The product's name, such as `NVIDIA H100 80GB HBM3`.
    pub fn name(&self) -> String {
        match self.properties() {
            Some(properties) => properties.name.clone(),
            None => format!("CPU, {} threads, {}", rayon::current_num_threads(), crate::backend::cpu::Simd::detect()),
        }
    }

    /// What a launch must respect.
    pub fn limits(&self) -> &Limits {
        self.0.as_ref().map_or(&CPU_LIMITS, |gpu| &gpu.limits)
    }

    /// A GPU's platform, architecture and sizes.
    pub fn properties(&self) -> Option<&warploom_driver::Properties> {
        self.0.as_ref().map(|gpu| gpu.driver.properties())
    }

    /// Returns the memory that the device's pool keeps for reuse to the system. It waits for a GPU.
    pub fn trim(&self) -> Result<()> {
        match &self.0 {
            Some(gpu) => gpu.driver.trim()?,
            None => crate::array::trim_host_pool(),
        }
        Ok(())
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<Gpu>> {
        self.0.as_ref()
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    /// Writes the name that selects the device, such as `cuda:0`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self.properties() {
            None => "cpu".into(),
            Some(gpu) if gpu.platform == Platform::Emulated => format!("emulated{}", gpu.limits.wave_width),
            Some(gpu) => format!("{}:{}", gpu.platform, gpu.ordinal),
        })
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({self})")
    }
}
