//! The little that differs between CUDA and HIP.

use super::calls::Calls;
use super::pool::Pool;
use crate::loading::{Library, Search, Status};
use crate::{Address, Function, Platform, Stream};

/// A platform's own calls and facts. The unsafe methods have the contracts of the C functions behind them.
pub(crate) trait Vendor: Sized + Send + Sync + 'static {
    const PLATFORM: Platform;
    /// Its column in [`Calls`].
    const COLUMN: usize;
    const MAX_GRID_THREADS: u64;
    /// What pinned memory needs, beyond being mapped, for the host to see a running kernel's writes.
    const PINNED_COHERENT: u32;
    /// Whether a graph may be destroyed while a launch of it is queued.
    const KEEPS_RUNNING_GRAPHS: bool;

    /// The maker's number on the PCI bus, as Linux prints it.
    const PCI_VENDOR: &'static str;
    /// The file that the kernel's driver makes.
    const DEVICE_FILE: &'static str;
    /// Environment variables with which a user hides devices.
    const VISIBILITY: &'static [&'static str];
    /// What to do when the hardware is there and its library is missing or does not start.
    const CURE: &'static str;
    /// The oldest version that works, as `Calls::version` gives it.
    const OLDEST_VERSION: i32;

    fn search() -> Search<'static>;

    fn load(library: &Library) -> Result<Self, String>;

    /// What the compiler is told to compile for.
    fn architecture(&self, calls: &Calls, device: i32) -> Result<String, Status>;

    /// What a thread must make current to use the device: CUDA's primary context, or HIP's device number.
    fn context(&self, device: i32) -> Result<usize, Status>;

    /// The calling thread's context.
    fn current(&self) -> Result<usize, Status>;

    unsafe fn make_current(&self, context: usize) -> Result<(), Status>;

    /// The platform's own stream-ordered pool for the current device, if it has one that can be trusted.
    fn native_pool(&'static self, _calls: &Calls, _device: i32) -> Option<Box<dyn Pool>> {
        None
    }

    /// Keeps a failure that was dealt with from being reported to another library on this thread.
    fn clear_last_error(&self) {}

    /// Copies in any direction; the platform tells host from device by the address.
    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, stream: Stream) -> Result<(), Status>;

    /// Lets a function be launched with this much dynamic scratch.
    unsafe fn allow_scratch(&self, function: Function, bytes: u32) -> Result<(), Status>;
}
