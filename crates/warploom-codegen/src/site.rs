//! The places in device code that can fault or print.

use std::fmt;

/// The most bytes of values that one fault or print can carry to the host.
pub const PAYLOAD_BYTES: usize = 128;

/// Turns the bytes of the values that a site sent into its message.
pub type Formatter = unsafe fn(&[u8]) -> String;

/// A place in Rust source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// What happens at a [`Site`].
#[derive(Clone, Copy, Debug)]
pub enum SiteKind {
    /// The payload is the index and then the shape, `rank` 64-bit numbers each.
    OutOfBounds {
        /// The number of axes.
        rank: usize,
    },
    /// An integer was divided by zero.
    DivisionByZero,
    /// The least integer was divided by -1.
    DivisionOverflow,
    /// A panic or failed assertion.
    Panic(Formatter),
    /// A print, after which the kernel goes on.
    Print(Formatter),
}

/// One place that can fault or print.
#[derive(Clone, Debug)]
pub struct Site {
    /// What happens there.
    pub kind: SiteKind,
    /// Where it is in the user's code.
    pub location: Location,
    /// The source text of the array that is indexed there, if any.
    pub subject: Option<String>,
    /// Whether that access writes; unknown if it is a call of one of the array's methods.
    pub writes: Option<bool>,
}
