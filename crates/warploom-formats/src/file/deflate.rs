//! A deflate stream compressed on all cores, for gzip files and zip members alike.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;

const PIECE_BYTES: usize = 256 << 10;
const BATCH_BYTES: usize = 32 * PIECE_BYTES;

/// On digits and floats, higher levels take several times as long to save a few percent.
const LEVEL: Compression = Compression::new(2);

/// A last block with no content.
const END_OF_STREAM: [u8; 2] = [3, 0];

/// Compresses pieces of its input separately. Each ends on a byte boundary, so together they are one stream.
pub(crate) struct Deflater<W> {
    out: W,
    pending: Vec<u8>,
    checksum: Crc,
    len: u64,
}

impl<W: Write> Deflater<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out, pending: Vec::new(), checksum: Crc::new(), len: 0 }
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
        for piece in compress_pieces(&self.pending) {
            self.out.write_all(&piece?)?;
        }
        self.checksum.update(&self.pending);
        self.len += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}

fn compress_pieces(bytes: &[u8]) -> Vec<io::Result<Vec<u8>>> {
    let compress = |piece| {
        let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
        encoder.write_all(piece)?;
        encoder.flush_finish()
    };
    bytes.par_chunks(PIECE_BYTES).map(compress).collect()
}
