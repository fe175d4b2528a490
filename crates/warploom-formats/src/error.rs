//! The crate's one error type: a cause, with the file and line where they are known.

use std::collections::TryReserveError;
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of reading, writing or converting a matrix.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a matrix could not be read, written or converted. Prints as `a.mtx, line 7: the cause`.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    path: Option<PathBuf>,
    line: Option<u64>,
    cause: String,
    io_kind: Option<io::ErrorKind>,
}

impl Error {
    /// The file at fault, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The line at fault, counted from 1, if there is one.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What the system refused, or `None` when the data is at fault.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }

    #[cold]
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(Details { path: None, line: None, cause: cause.into(), io_kind: None }))
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path = Some(path.into());
        self
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Puts `context` before the cause.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.cause = format!("{context}: {}", self.0.cause);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.path(), self.line()) {
            (Some(path), Some(line)) => write!(out, "{}, line {line}: ", path.display())?,
            (Some(path), None) => write!(out, "{}: ", path.display())?,
            (None, _) => {}
        }
        out.write_str(&self.0.cause)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(source: io::Error) -> Self {
        source.downcast().unwrap_or_else(|source| {
            let mut error = Self::new(source.to_string());
            error.0.io_kind = Some(source.kind());
            error
        })
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        io::Error::new(io::ErrorKind::OutOfMemory, "there is not enough memory for the matrix").into()
    }
}

/// Shows a piece of a file in a message: shortened, and with anything invisible spelled out.
pub(crate) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 48;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    let shown = shown.escape_default().to_string().replace("\\'", "'").replace("\\\"", "\"");
    format!("`{shown}{}`", if text.len() > SHOWN { "..." } else { "" })
}

/// Returns an [`Error`] with a formatted cause.
macro_rules! fail {
    ($($cause:tt)*) => {
        return Err($crate::Error::new(format!($($cause)*)))
    };
}
pub(crate) use fail;
