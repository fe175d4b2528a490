//! The gzip wrapper: unpacked within the limits, and packed on all cores.

use std::io::{self, BufReader, Read, Write};

use flate2::bufread::MultiGzDecoder;

use super::deflate::Deflater;
use crate::{Error, Result, limits};

/// Deflate, with no name, no time and an unknown system: the same matrix always gives the same bytes.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// How far past a bad line to look for damage.
const DAMAGE_SEARCH_BYTES: u64 = 32 << 20;

/// Writes what `fill` writes as a gzip file.
pub(super) fn pack(
    out: &mut (dyn Write + Send),
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    out.write_all(&HEADER)?;
    let mut deflater = Deflater::new(&mut *out);
    fill(&mut deflater)?;
    let (checksum, len) = deflater.finish()?;
    out.write_all(&checksum.to_le_bytes())?;
    Ok(out.write_all(&(len as u32).to_le_bytes())?)
}

/// Runs `parse` on the content of a gzip file.
pub(super) fn unpack<T>(
    packed: &mut (dyn Read + Send),
    parse: impl FnOnce(&mut (dyn Read + Send)) -> Result<T>,
) -> Result<T> {
    let decoder = MultiGzDecoder::new(BufReader::with_capacity(64 << 10, packed.take(u64::MAX)));
    let mut content = Unpacker { decoder, unpacked: 0, damage: None };
    parse(&mut content).or_else(|error| {
        // Damage unpacks as nonsense before the checksum reveals it, and is then the better explanation.
        if error.line().is_some() {
            io::copy(&mut content.take(DAMAGE_SEARCH_BYTES), &mut io::sink())?;
        }
        Err(error)
    })
}

struct Unpacker<R> {
    /// The `Take` only counts the bytes read.
    decoder: MultiGzDecoder<BufReader<io::Take<R>>>,
    unpacked: u64,
    /// What was wrong with the data. The decoder says it only once.
    damage: Option<String>,
}

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let refuse = |cause: String| io::Error::other(Error::new(cause));
        if let Some(damage) = &self.damage {
            return Err(refuse(damage.clone()));
        }
        let len = self.decoder.read(buffer).map_err(|error| {
            let damage = match error.kind() {
                io::ErrorKind::UnexpectedEof => "the gzip data is truncated".into(),
                io::ErrorKind::InvalidInput => format!("the gzip data is damaged: {error}"),
                _ => return error,
            };
            refuse(self.damage.insert(damage).clone())
        })?;
        self.unpacked += len as u64;
        let packed = u64::MAX - self.decoder.get_ref().get_ref().limit();
        let limit = limits::unpacked_bytes(packed);
        if self.unpacked > limit {
            return Err(refuse(format!(
                "{packed} bytes of gzip data unpack to more than their limit of {limit}; if you trust the file, unpack \
                 it first"
            )));
        }
        Ok(len)
    }
}
