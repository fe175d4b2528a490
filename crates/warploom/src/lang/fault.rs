//! Faults: how device code stops on the CPU, and the error that every device reports.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use warploom_codegen::{Location, Site, SiteKind};

use crate::device;

/// What went wrong in a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// An index lay outside an array.
    OutOfBounds {
        /// The index, by axis.
        index: Vec<usize>,
        /// The array's extents.
        shape: Vec<usize>,
    },
    /// An integer was divided by zero.
    DivisionByZero,
    /// The least integer was divided by -1.
    DivisionOverflow,
    /// An assertion failed or the code panicked, with this message.
    Panic(String),
}

/// A kernel stopped: it went out of bounds, divided by zero, or failed an assertion.
#[derive(Clone, Debug)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kernel: String,
    cause: Cause,
    /// The source text of the array that was indexed, and whether it was written.
    access: Option<(String, Option<bool>)>,
    location: Option<Location>,
}

impl Fault {
    fn new(kernel: &str, cause: Cause, location: Option<Location>, site: Option<&Site>) -> Fault {
        let access = site.and_then(|site| Some((site.subject.clone()?, site.writes)));
        Fault(Box::new(Details { kernel: kernel.into(), cause, access, location }))
    }

    /// Reads the record that a GPU left.
    ///
    /// # Safety
    /// `payload` must be what the generated code sent from `site`.
    pub unsafe fn from_device(kernel: &str, site: &Site, payload: &[u8]) -> Fault {
        let cause = match site.kind {
            SiteKind::OutOfBounds { rank } => {
                let mut numbers = payload.chunks_exact(8).map(bytemuck::pod_read_unaligned);
                Cause::OutOfBounds { index: numbers.by_ref().take(rank).collect(), shape: numbers.take(rank).collect() }
            }
            SiteKind::DivisionByZero => Cause::DivisionByZero,
            SiteKind::DivisionOverflow => Cause::DivisionOverflow,
            // SAFETY: the caller vouches for the payload.
            SiteKind::Panic(_) | SiteKind::Print(_) => Cause::Panic(unsafe { printed(site, payload) }),
        };
        Fault::new(kernel, cause, Some(site.location), Some(site))
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        &self.0.kernel
    }

    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// The file, line and column. Only a panic from outside device code, as on most overflows in a debug build, has none.
    pub fn location(&self) -> Option<Location> {
        self.0.location
    }
}

/// Says what happened, as the predicate of a sentence.
fn explain(cause: &Cause, access: Option<&(String, Option<bool>)>) -> String {
    match (cause, access) {
        (Cause::OutOfBounds { index, shape }, _) => {
            let action = match access {
                Some((array, Some(writes))) => format!("{} `{array}`", if *writes { "wrote" } else { "read" }),
                Some((array, None)) => format!("used `{array}`"),
                None => "went".into(),
            };
            // An index that has wrapped below zero is shown as its author would think of it.
            let index: Vec<_> = index.iter().map(|at| at.cast_signed()).collect();
            format!("{action} out of bounds at index {index:?}; its shape is {shape:?}")
        }
        (Cause::DivisionByZero, _) => "divided by zero".into(),
        (Cause::DivisionOverflow, _) => "divided the least integer by -1".into(),
        (Cause::Panic(message), Some((array, _))) => format!("failed on `{array}`: {message}"),
        (Cause::Panic(message), None) => format!("failed: {message}"),
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kernel, cause, access, location } = &*self.0;
        write!(f, "kernel `{kernel}` {}", explain(cause, access.as_ref()))?;
        location.iter().try_for_each(|location| write!(f, "\n  --> {location}"))
    }
}

impl std::error::Error for Fault {}

/// The text of a print or panic that a GPU recorded.
///
/// # Safety
/// `payload` must be what the generated code sent from `site`.
pub unsafe fn printed(site: &Site, payload: &[u8]) -> String {
    match site.kind {
        // SAFETY: the site's formatter reads the values that the site sends.
        SiteKind::Panic(format) | SiteKind::Print(format) => unsafe { format(payload) },
        _ => String::new(),
    }
}

thread_local! {
    /// Whether a launch on this thread will catch a fault.
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Stops device code on the CPU. Outside a launch, or where panics abort, it is an ordinary panic.
#[cold]
#[inline(never)]
#[track_caller]
pub(super) fn raise(cause: Cause) -> ! {
    if CATCHING.get() && cfg!(panic = "unwind") {
        let caller = panic::Location::caller();
        let location = Location { file: caller.file(), line: caller.line(), column: caller.column() };
        panic::resume_unwind(Box::new((cause, location)));
    }
    panic!("device code {}", explain(&cause, None))
}

/// Faults because `index` lies outside `shape`. Under `#[track_caller]`, the error names the caller's array and line.
#[device(builtin = OutOfBounds)]
#[inline(always)]
#[track_caller]
pub fn out_of_bounds<const N: usize>(index: [usize; N], shape: [usize; N]) -> ! {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn report(index: &[usize], shape: &[usize]) -> ! {
        raise(Cause::OutOfBounds { index: index.to_vec(), shape: shape.to_vec() })
    }
    // Copies made on this path keep the caller's index and shape out of memory on the usual one.
    report(&std::array::from_fn::<_, N, _>(|axis| index[axis]), &std::array::from_fn::<_, N, _>(|axis| shape[axis]))
}

/// A fault on the CPU that does not know its kernel yet.
pub struct Caught(Box<dyn Any + Send>);

/// Runs device code on this thread, and stops a fault from unwinding further.
#[inline(always)]
pub fn catch<R>(run: impl FnOnce() -> R) -> Result<R, Caught> {
    let outer = note_catching(true);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    note_catching(outer);
    result.map_err(Caught)
}

#[inline(always)]
fn note_catching(catching: bool) -> bool {
    CATCHING.with(|flag| flag.replace(catching))
}

impl Caught {
    /// Completes the error with what the kernel's `sites` know about the place.
    #[cold]
    pub fn into_fault(self, kernel: &str, sites: &[Site]) -> Fault {
        match self.0.downcast::<(Cause, Location)>() {
            Ok(raised) => {
                let (cause, location) = *raised;
                Fault::new(kernel, cause, Some(location), sites.iter().find(|site| site.location == location))
            }
            Err(other) => {
                let text = other.downcast_ref::<String>().map(String::as_str).or(other.downcast_ref::<&str>().copied());
                Fault::new(kernel, Cause::Panic(text.unwrap_or("it panicked").into()), None, None)
            }
        }
    }
}
