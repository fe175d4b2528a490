//! Paths in and out: picks a file's format and hands it to that format's reader or writer.

pub(crate) mod deflate;
mod gzip;
mod replace;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use crate::error::fail;
use crate::{Matrix, Result, limits, market, numpy};

#[derive(Clone, Copy)]
enum Format {
    Market,
    GzipMarket,
    Npz,
    Npy,
}

impl Format {
    fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let endings = [
            (".mtx", Self::Market),
            (".mm", Self::Market),
            (".mtx.gz", Self::GzipMarket),
            (".mm.gz", Self::GzipMarket),
            (".npz", Self::Npz),
            (".npy", Self::Npy),
        ];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }

    fn of_output(path: &Path) -> Result<Self> {
        match Self::of_name(path) {
            Some(format) => Ok(format),
            None => fail!("an output's name picks its format, and must end in .mtx, .mtx.gz, .npz or .npy"),
        }
    }

    /// Content outranks the name, because browsers unpack gzip without renaming and pipes have no extension.
    fn of_input(path: &Path, start: &[u8]) -> Self {
        match (start, Self::of_name(path)) {
            ([0x1f, 0x8b, ..], _) => Self::GzipMarket,
            ([b'P', b'K', 3, 4, ..], _) => Self::Npz,
            _ if start.starts_with(numpy::MAGIC) => Self::Npy,
            ([b'%', ..], _) => Self::Market,
            (_, Some(format @ (Self::Npz | Self::Npy))) => format,
            _ => Self::Market,
        }
    }
}

/// Reads a Matrix Market file (`.mtx`, `.mtx.gz`), a SciPy sparse matrix (`.npz`) or a NumPy array (`.npy`).
///
/// The file's first bytes pick the format, or else its extension. A file past the [`limits`] is refused.
pub fn read(path: impl AsRef<Path>) -> Result<Matrix> {
    read_path(path.as_ref(), None).map_err(|error| error.in_file(path.as_ref()))
}

/// As [`read()`], but hands over the matrix in one or more parts. Each has the whole shape, and they add up to it.
///
/// A Matrix Market file of coordinates comes a few megabytes at a time, and is never whole in memory. Any other file is
/// one part. An error may follow parts that were sound.
pub fn read_in_parts(path: impl AsRef<Path>, mut take: impl FnMut(Matrix)) -> Result<()> {
    read_path(path.as_ref(), Some(&mut take)).map(take).map_err(|error| error.in_file(path.as_ref()))
}

fn read_path(path: &Path, early: market::Early<'_>) -> Result<Matrix> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut start = Vec::new();
    (&file).take(8).read_to_end(&mut start)?;
    if start.is_empty() {
        fail!("the file is empty");
    }
    let mut whole = start.chain(&file);
    match Format::of_input(path, &start) {
        Format::Market => market::read(&mut whole, u64::MAX, early),
        Format::GzipMarket => {
            let budget = if metadata.is_file() { limits::unpacked_bytes(metadata.len()) } else { u64::MAX };
            gzip::unpack(&mut whole, |text| market::read(text, budget, early))
        }
        Format::Npz if !metadata.is_file() => fail!("an .npz archive must be a regular file, not a pipe"),
        Format::Npz => numpy::read_npz(file, metadata.len()),
        Format::Npy => numpy::read_npy(&mut whole),
    }
}

/// Writes `matrix` in the format that the extension picks: `.mtx`, `.mtx.gz`, `.npz` or `.npy`.
///
/// The file is written whole or not at all: after a failure, one that was already there is untouched. A replaced
/// file keeps its permissions, and a symbolic link is followed.
pub fn write(path: impl AsRef<Path>, matrix: &Matrix) -> Result<()> {
    write_path(path.as_ref(), matrix).map_err(|error| error.in_file(path.as_ref()))
}

fn write_path(path: &Path, matrix: &Matrix) -> Result<()> {
    let format = Format::of_output(path)?;
    replace::write_whole(path, |out: &mut (dyn Write + Send)| match format {
        Format::Market => market::write(out, matrix),
        Format::GzipMarket => gzip::pack(out, |text| market::write(text, matrix)),
        Format::Npz => numpy::write_npz(out, matrix),
        Format::Npy => numpy::write_npy(out, matrix),
    })
}

/// Writes any other kind of file in the manner of [`write()`]: whole or not at all.
pub fn write_bytes(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    replace::write_whole(path, |out| Ok(out.write_all(bytes)?)).map_err(|error| error.in_file(path))
}

/// Checks that [`write()`] knows the extension and may write there, so that a program can fail before long work.
pub fn check_output(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    Format::of_output(path).and_then(|_| replace::check(path)).map_err(|error| error.in_file(path))
}
