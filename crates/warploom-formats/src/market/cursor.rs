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

/// Spaces, tabs, page breaks, the end-of-file mark of DOS, and the two bytes of a web page's no-break space.
#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c | 0x1a | 0xc2 | 0xa0)
}

#[inline]
fn ends_content(byte: u8) -> bool {
    is_line_end(byte) || byte == b'%' || byte == b'#'
}

#[inline]
fn ends_word(byte: u8) -> bool {
    byte == b' ' || byte == b'\n' || is_blank(byte) || ends_content(byte)
}

/// The value and number of the digits that `bytes` starts with, found with no branch on their number.
#[inline]
fn leading_digits(bytes: [u8; 8]) -> (u64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let digits = u64::from_le_bytes(bytes) ^ (EACH * 0x30);
    let others = (digits.wrapping_add(EACH * 0x76) | digits) & (EACH * 0x80);
    let len = others.trailing_zeros() / 8;
    // With the last digit in the top byte, neighbours are joined into twos, fours and then all eight.
    let ones = digits.unbounded_shl(64 - 8 * len);
    let twos = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100).wrapping_add(twos >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff, len as usize)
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
    #[inline]
    pub(super) fn rest_of_line(&self) -> &'a [u8] {
        &self.rest[..self.rest.iter().take_while(|&&byte| !is_line_end(byte)).count()]
    }

    /// Moves past blanks, and says whether anything but a comment is left on the line.
    #[inline(always)]
    pub(super) fn has_word(&mut self) -> bool {
        while let [byte, rest @ ..] = self.rest {
            match byte {
                b'-'..=b'9' => return true,
                b'\n' => return false,
                _ if is_blank(*byte) => self.rest = rest,
                _ => return !ends_content(*byte),
            }
        }
        false
    }

    /// Moves to the start of the next line.
    #[inline(always)]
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
    #[inline(always)]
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
    #[inline]
    pub(super) fn word(&mut self) -> Option<&'a [u8]> {
        self.has_word().then(|| {
            let word;
            (word, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| !ends_word(byte)).count());
            word
        })
    }

    /// Moves on by `len` bytes, and a space after them, if a word ends there.
    #[inline(always)]
    fn accept(&mut self, len: usize) -> bool {
        self.rest = match &self.rest[len..] {
            _ if len == 0 => return false,
            [b' ', rest @ ..] => rest,
            [byte, ..] if !ends_word(*byte) => return false,
            rest => rest,
        };
        true
    }

    /// Reads a whole number; `what` names it in an error.
    #[inline(always)]
    pub(super) fn integer(&mut self, what: &str) -> Result<i64> {
        self.has_word();
        let is_negative = self.rest.first() == Some(&b'-');
        if let Some(&bytes) = self.rest[usize::from(is_negative)..].first_chunk()
            && let (value, len @ 1..) = leading_digits(bytes)
            && self.accept(usize::from(is_negative) + len)
        {
            return Ok(if is_negative { -(value as i64) } else { value as i64 });
        }
        unusual_integer(self.word(), what)
    }

    /// Reads a real number, correctly rounded; `what` names it in an error.
    #[inline(always)]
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
