//! What can go wrong in a call to Warploom.

use crate::lang::Fault;

/// The result of a call to Warploom.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Unless it is an [`Error::Driver`], the device and its streams remain usable.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel indexed out of bounds, divided by zero or failed an assertion.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A request was refused before it changed anything.
    #[error("{0}")]
    Invalid(String),
    /// A kernel does something that no device may run, such as recursion.
    #[error("{0}")]
    Language(String),
    /// An allocation failed.
    #[error("out of memory on {device}: {bytes} bytes were asked for")]
    OutOfMemory {
        /// The device's name.
        device: String,
        /// The size of the allocation.
        bytes: u128,
    },
    /// A GPU is missing or unusable, or its driver or compiler failed.
    #[error(transparent)]
    Driver(#[from] warploom_driver::Error),
}

impl Error {
    /// A refusal of bad input. The message should name the culprit.
    #[cold]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}

/// Returns from the function with an [`Error::Invalid`], whose message is written as for `format!`.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::invalid(::std::format!($($message)*))) };
}
pub(crate) use refuse;
