//! Walks a chunk's lines and reads the words and numbers on them.

use super::chunks::{is_line_end, starts_with_overlong_line};
use crate::error::{fail, quoted};
use crate::limits::MAX_LINE_BYTES;
use crate::matrix::values::exact_integer;
use crate::{Error, Result};

/// A place in a chunk of whole lines, which end in LF, CRLF or CR.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    /// The number of the current line.
    pub(super) line: u64,
}

/// Spaces, tabs, page breaks, and the end-of-file mark of DOS.
#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c | 0x1a)
}

#[inline]
fn ends_content(byte: u8) -> bool {
    is_line_end(byte) || byte == b'%' || byte == b'#'
}

#[inline]
fn ends_word(byte: u8) -> bool {
    is_blank(byte) || ends_content(byte)
}

impl<'a> Cursor<'a> {
    /// Starts at the beginning of `chunk`, which is line number `line`.
    pub(super) fn new(chunk: &'a [u8], line: u64) -> Result<Self> {
        if starts_with_overlong_line(chunk) {
            return Err(
                Error::new(format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes")).at_line(line)
            );
        }
        Ok(Self { rest: chunk, line })
    }

    /// The text that is still to come.
    pub(super) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The rest of the current line, with any comment.
    pub(super) fn rest_of_line(&self) -> &'a [u8] {
        &self.rest[..self.rest.iter().take_while(|&&byte| !is_line_end(byte)).count()]
    }

    /// Moves past blanks, and says whether anything but a comment is left on the line.
    #[inline]
    pub(super) fn has_word(&mut self) -> bool {
        while let [byte, rest @ ..] = self.rest {
            if !is_blank(*byte) {
                return !ends_content(*byte);
            }
            self.rest = rest;
        }
        false
    }

    /// Moves to the start of the next line.
    #[inline]
    pub(super) fn next_line(&mut self) {
        self.rest = match &self.rest[self.rest_of_line().len()..] {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => {
                self.line += 1;
                rest
            }
            [] => &[],
        };
    }

    /// Moves past empty lines and comments, and says whether there is a word.
    #[inline]
    pub(super) fn find_word(&mut self) -> bool {
        while !self.has_word() {
            if self.rest.is_empty() {
                return false;
            }
            self.next_line();
        }
        true
    }

    /// The next word on this line.
    pub(super) fn word(&mut self) -> Option<&'a [u8]> {
        self.has_word().then(|| {
            let word;
            (word, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| !ends_word(byte)).count());
            word
        })
    }

    /// Moves on by `len` bytes if a word ends there.
    #[inline]
    fn accept(&mut self, len: usize) -> bool {
        let is_whole = len > 0 && self.rest.get(len).is_none_or(|&byte| ends_word(byte));
        if is_whole {
            self.rest = &self.rest[len..];
        }
        is_whole
    }

    /// Reads a whole number; `what` names it in an error.
    #[inline]
    pub(super) fn integer(&mut self, what: &str) -> Result<i64> {
        /// So many digits cannot overflow.
        const SAFE_DIGITS: usize = 18;
        self.has_word();
        let sign_len = usize::from(self.rest.first() == Some(&b'-'));
        let (mut value, mut len) = (0, sign_len);
        while let Some(digit @ b'0'..=b'9') = self.rest.get(len)
            && len < SAFE_DIGITS
        {
            value = value * 10 + i64::from(digit - b'0');
            len += 1;
        }
        if len > sign_len && self.accept(len) {
            return Ok(if sign_len == 0 { value } else { -value });
        }
        unusual_integer(self.word(), what)
    }

    /// Reads a real number, correctly rounded; `what` names it in an error.
    #[inline]
    pub(super) fn real(&mut self, what: &str) -> Result<f64> {
        self.has_word();
        match fast_float2::parse_partial(self.rest) {
            Ok((value, len)) if self.accept(len) => Ok(value),
            _ => unusual_real(self.word(), what),
        }
    }
}

/// Reads long integers, `+7`, and the `7.0e0` of programs that print every column as a float.
#[cold]
fn unusual_integer(word: Option<&[u8]>, what: &str) -> Result<i64> {
    if let Some(value) = word.and_then(|word| str::from_utf8(word).ok()?.parse().ok()) {
        return Ok(value);
    }
    let value = unusual_real(word, what)?;
    let shown = || quoted(word.unwrap_or_default());
    match exact_integer(value) {
        Some(value) => Ok(value),
        None if value.fract() == 0.0 => fail!("the {what} {} is too large to read as an exact 64-bit integer", shown()),
        None => fail!("the {what} {} is not an integer", shown()),
    }
}

/// Reads Fortran's exponents: `1.5D+02`, and `1.5+100`, where a third digit has pushed out the letter.
#[cold]
fn unusual_real(word: Option<&[u8]>, what: &str) -> Result<f64> {
    let Some(word) = word else { fail!("the {what} is missing") };
    let mut standard = word.to_vec();
    if let Some(letter) = standard.iter_mut().find(|byte| matches!(byte, b'd' | b'D' | b'q' | b'Q')) {
        *letter = b'e';
    } else if let [.., b'0'..=b'9', b'+' | b'-', _, _, _] = word
        && word.contains(&b'.')
    {
        standard.insert(word.len() - 4, b'e');
    }
    fast_float2::parse(standard).map_err(|_| {
        let has_separator = word.iter().any(|byte| b",;".contains(byte));
        let hint = if has_separator { "; use spaces between numbers and a point for decimals" } else { "" };
        Error::new(format!("the {what} {} is not a number{hint}", quoted(word)))
    })
}
