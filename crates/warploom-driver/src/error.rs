//! What can go wrong between Warploom and a GPU.

use crate::Platform;

/// The result of a call to a back end.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A back end's failure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no such device. Choosing the best device passes over this quietly.
    #[error("no {platform} device: {reason}")]
    Absent {
        /// The platform asked for.
        platform: Platform,
        /// What was looked for and not found.
        reason: String,
    },
    /// The device is there but cannot be used. This is always worth telling the user.
    #[error("{platform} is unusable: {problem}; {cure}")]
    Unusable {
        /// The platform asked for.
        platform: Platform,
        /// What is wrong.
        problem: String,
        /// What to do about it.
        cure: String,
    },
    /// An allocation failed, even after the pool gave back what it kept. The device stays usable.
    #[error("out of memory: {requested_bytes} bytes were asked for, and {free_bytes} of {total_bytes} are free")]
    OutOfMemory {
        /// The size of the allocation.
        requested_bytes: u64,
        /// What was free after the failure.
        free_bytes: u64,
        /// The size of the device's memory.
        total_bytes: u64,
    },
    /// The compiler refused a kernel.
    #[error("kernel `{entry}` did not compile for {architecture}:\n{log}")]
    Compile {
        /// The kernel's name.
        entry: String,
        /// The target.
        architecture: String,
        /// The compiler's messages.
        log: String,
    },
    /// A call to the vendor's library failed.
    #[error("{call} failed with {message} (error {code})")]
    Call {
        /// The function's name.
        call: &'static str,
        /// Its status.
        code: i32,
        /// The library's name and words for that status.
        message: String,
    },
    /// A request that no device could serve, or something the emulated device caught a kernel doing.
    #[error("{0}")]
    Invalid(String),
}
