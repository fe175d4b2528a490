//! Plain names for things that live in a driver. None of them owns what it names.

/// An address in a device's memory. Offsets are plain arithmetic.
pub type Address = u64;

/// A queue of work that runs in order. The number is the platform's `CUstream` or `hipStream_t`, so a
/// foreign stream of the device's primary context is adopted by wrapping it, and ours lent by unwrapping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Stream(pub usize);

impl Stream {
    /// The platform's legacy default stream. It always exists, and is never destroyed.
    pub const NULL: Self = Self(0);
}

/// A mark in a stream, which other streams and the host can wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Event(pub usize);

/// The entry point of a loaded kernel. It is valid for as long as its driver lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Function(pub usize);

/// A list of commands that is submitted as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Graph(pub usize);

/// Page-locked host memory that kernels can read and write while they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pinned {
    /// Where the host sees it; aligned to at least 256 bytes.
    pub host: *mut u8,
    /// Where kernels and copies see it.
    pub device: Address,
}

// SAFETY: it is a pair of addresses; every access through them is itself unsafe.
unsafe impl Send for Pinned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pinned {}
