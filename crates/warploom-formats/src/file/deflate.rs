//! A deflate stream compressed on all cores, for gzip files and zip members alike.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;

use crate::limits;

const PIECE_BYTES: usize = 256 << 10;
const BATCH_BYTES: usize = 32 * PIECE_BYTES;

/// A fast level: digits and floats have few long matches for a slower one to find.
const LEVEL: Compression = Compression::new(2);

/// The most that a byte of a stream counts for when read: a value widens, and an archive's arrays share one limit.
const GROWTH_IN_MEMORY: u64 = 6;

/// A last block with no content.
const END_OF_STREAM: [u8; 2] = [3, 0];

/// Compresses pieces of its input separately. Each ends on a byte boundary, so together they are one stream.
pub(crate) struct Deflater<W> {
    out: W,
    pending: Vec<u8>,
    checksum: Crc,
    len: u64,
    packed_len: u64,
}

impl<W: Write> Deflater<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out, pending: Vec::new(), checksum: Crc::new(), len: 0, packed_len: 0 }
    }

    /// Ends the stream, and returns the CRC-32 and length of the input.
    pub(crate) fn finish(mut self) -> io::Result<(u32, u64)> {
        self.flush()?;
        self.out.write_all(&END_OF_STREAM)?;
        Ok((self.checksum.sum(), self.len))
    }
}

impl<W: Write> Write for Deflater<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == BATCH_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(BATCH_BYTES - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        for (piece, packed) in self.pending.chunks(PIECE_BYTES).zip(compress_pieces(&self.pending)) {
            self.len += piece.len() as u64;
            // Long runs of zeros would pack so well that reading them back would pass the limit.
            let is_readable = self.len * GROWTH_IN_MEMORY <= limits::unpacked_bytes(self.packed_len);
            let packed = if is_readable { packed? } else { compress(piece, Compression::none())? };
            self.packed_len += packed.len() as u64;
            self.out.write_all(&packed)?;
        }
        self.checksum.update(&self.pending);
        self.pending.clear();
        Ok(())
    }
}

fn compress_pieces(bytes: &[u8]) -> Vec<io::Result<Vec<u8>>> {
    bytes.par_chunks(PIECE_BYTES).map(|piece| compress(piece, LEVEL)).collect()
}

fn compress(piece: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), level);
    encoder.write_all(piece)?;
    encoder.flush_finish()
}
