//! Statuses, the last error's message, and the guard that keeps panics from reaching C.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use warploom::Error;

/// How a call ended. The numbers below 100 are rocSPARSE's.
#[cfg_attr(false, export)]
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Status {
    /// The work is done, or queued.
    Success = 0,
    /// The handle is null.
    InvalidHandle = 1,
    /// The library has no such mix of types, operation or kind of matrix.
    NotImplemented = 2,
    /// A pointer that is needed is null or misaligned.
    InvalidPointer = 3,
    /// A size is negative or too large.
    InvalidSize = 4,
    /// The device is out of memory.
    MemoryError = 5,
    /// A device is missing, or its driver, its compiler or a kernel failed.
    InternalError = 6,
    /// An enum, a name or the contents of an array are not valid.
    InvalidValue = 7,
    /// An object holds values of another type.
    TypeMismatch = 11,
    /// A descriptor says that the columns are unsorted.
    RequiresSortedStorage = 12,
    /// A solve ended above its tolerance.
    NotConverged = 100,
}

pub struct Failure(pub Status, pub String);

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Returns a [`Failure`] with a formatted message.
macro_rules! fail {
    ($status:ident, $($message:tt)*) => {
        return Err($crate::status::Failure($crate::status::Status::$status, format!($($message)*)))
    };
}
pub(crate) use fail;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Invalid(_) => Status::InvalidValue,
            Error::OutOfMemory { .. } => Status::MemoryError,
            _ => Status::InternalError,
        };
        Self(status, error.to_string())
    }
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

#[unsafe(no_mangle)]
pub extern "C" fn warploom_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of the C function `name`.
pub fn guard(name: &str, body: &dyn Fn() -> Result) -> Status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return Status::Success,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Failure(Status::InternalError, format!("internal error: {}", text.unwrap_or("a panic")))
        }
    };
    let message = CString::new(format!("{name}: {message}").replace('\0', " ")).unwrap_or_default();
    // A thread that is ending has nowhere to keep it.
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

/// Lets a test see what becomes of a panic, which no argument of the other calls is known to cause.
#[cfg(feature = "emulated")]
#[unsafe(no_mangle)]
extern "C" fn warploom_provoke_panic(number: i32) -> Status {
    guard("warploom_provoke_panic", &|| panic!("provoked with {number}"))
}
