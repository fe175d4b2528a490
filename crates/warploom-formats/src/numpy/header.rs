//! The header of an `.npy` array: its type, order and shape.
//!
//! It is a Python dictionary with three fixed keys. `npyz` reads it with a parser for all Python literals, which is
//! slow to build and needs a C compiler, and allocates whatever length the file claims.

use std::io::{self, Read, Write};

use crate::error::{fail, quoted};
use crate::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// The type of an array's items.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ItemType {
    /// NumPy's letter: `b`ool, `i`nteger, `u`nsigned, `f`loat, `c`omplex, byte `S`tring or `U`nicode string.
    pub(super) kind: char,
    pub(super) bytes: usize,
    pub(super) is_big_endian: bool,
}

impl ItemType {
    pub(super) const fn little_endian(kind: char, bytes: usize) -> Self {
        Self { kind, bytes, is_big_endian: false }
    }

    fn parse(text: &str) -> Option<Self> {
        let mut letters = text.chars();
        let is_big_endian = match letters.next()? {
            '<' | '|' => false,
            '>' => true,
            _ => return None,
        };
        let (kind, size) = (letters.next()?, letters.as_str().parse().ok()?);
        let bytes = match (kind, size) {
            ('b', 1) | ('i' | 'u', 1 | 2 | 4 | 8) | ('f', 2 | 4 | 8) | ('c', 8 | 16) | ('S', 1..=64) => size,
            ('U', 1..=64) => 4 * size,
            _ => return None,
        };
        Some(Self { kind, bytes, is_big_endian })
    }
}

pub(super) struct Header {
    pub(super) item: ItemType,
    /// Whether the first index moves fastest, not the last.
    pub(super) is_fortran_order: bool,
    pub(super) shape: Vec<usize>,
}

impl Header {
    pub(super) fn read(source: &mut dyn Read) -> Result<Self> {
        let mut next = |len| {
            let mut bytes = vec![0; len];
            source.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => Error::new("the array is truncated within its header"),
                _ => error.into(),
            })
        };
        let length_bytes = match next(MAGIC.len() + 2)?.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => fail!("this is not a NumPy array of format version 1 to 3"),
        };
        let len = next(length_bytes)?.iter().rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
        if len > MAX_HEADER_BYTES {
            fail!("the array's header claims {len} bytes, past the limit of {MAX_HEADER_BYTES}");
        }
        Self::parse(&String::from_utf8_lossy(&next(len)?))
    }

    fn parse(text: &str) -> Result<Self> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let damaged = || Error::new(format!("the array's header is damaged: {}", quoted(text.as_bytes())));
        let after = |key: &str| text.split_once(key).map(|(_, rest)| rest).ok_or_else(damaged);
        let until = |key, end| after(key)?.split_once(end).map(|(value, _)| value).ok_or_else(damaged);

        let description = until("'descr':", ',').or_else(|_| until("'descr':", '}'))?.trim_matches('\'');
        let Some(item) = ItemType::parse(description) else {
            fail!(
                "the array's type {} is not supported; use bool, or integer, real or complex numbers of up to 64 bits",
                quoted(description.as_bytes())
            );
        };
        let is_fortran_order = match after("'fortran_order':")? {
            rest if rest.starts_with("True") => true,
            rest if rest.starts_with("False") => false,
            _ => return Err(damaged()),
        };
        // Python 2 wrote `3L`.
        let extent = |digits: &str| digits.trim_end_matches('L').parse().map_err(|_| damaged());
        let shape = until("'shape':(", ')')?.split_terminator(',').map(extent).collect::<Result<_>>()?;
        Ok(Self { item, is_fortran_order, shape })
    }

    /// How many items the header claims.
    pub(super) fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        const ALIGNMENT: usize = 64;
        let ItemType { kind, bytes, is_big_endian } = self.item;
        let byte_order = if is_big_endian { '>' } else { '<' };
        let fortran = if self.is_fortran_order { "True" } else { "False" };
        let shape: String = self.shape.iter().map(|extent| format!("{extent},")).collect();
        let text =
            format!("{{'descr': '{byte_order}{kind}{bytes}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
        let before = MAGIC.len() + 4;
        let width = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
        out.write_all(&[MAGIC, &[1, 0], &(width as u16 + 1).to_le_bytes()].concat())?;
        writeln!(out, "{text:width$}")
    }
}
