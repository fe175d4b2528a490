//! Cuts a stream into chunks of whole lines, which threads can parse separately.

use std::io::Read;

use crate::Result;
use crate::limits::MAX_LINE_BYTES;

/// Leaves room for a longest line, its CRLF, and a byte to see that the line end is over.
const CHUNK_BYTES: usize = MAX_LINE_BYTES + 3;

pub(super) struct Chunks<'a> {
    source: &'a mut (dyn Read + Send),
    /// The start of a line that did not end within the last chunk.
    carried: Vec<u8>,
}

impl<'a> Chunks<'a> {
    pub(super) fn new(source: &'a mut (dyn Read + Send)) -> Self {
        Self { source, carried: Vec::new() }
    }

    /// Replaces `chunk` with the next lines, or nothing at the end of the stream.
    ///
    /// A line that is too long is cut, and then [`starts_with_overlong_line`].
    pub(super) fn fill(&mut self, chunk: &mut Vec<u8>) -> Result<()> {
        chunk.clear();
        chunk.try_reserve(CHUNK_BYTES)?;
        chunk.append(&mut self.carried);
        self.source.take((CHUNK_BYTES - chunk.len()) as u64).read_to_end(chunk)?;
        if chunk.len() == CHUNK_BYTES {
            // A last CR may be half of a CRLF.
            let searched = chunk.strip_suffix(b"\r").unwrap_or(chunk);
            if let Some(end) = searched.iter().rposition(|&byte| is_line_end(byte)) {
                self.carried.extend(chunk.drain(end + 1..));
            }
        }
        Ok(())
    }
}

/// Only a chunk's first line can be much over the limit.
pub(super) fn starts_with_overlong_line(chunk: &[u8]) -> bool {
    chunk.len() > MAX_LINE_BYTES && !chunk[..=MAX_LINE_BYTES].iter().any(|&byte| is_line_end(byte))
}

#[inline]
pub(super) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
