//! The zip archive around an `.npz` file's arrays.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Write};

use flate2::read::DeflateDecoder;
use rawzip::{
    CompressionMethod, DataDescriptorOutput, FileReader, ZipArchive, ZipArchiveEntryWayfinder, ZipArchiveWriter,
};

use super::array::Array;
use crate::error::{fail, quoted};
use crate::file::deflate::Deflater;
use crate::{Error, Result, limits};

/// Far more than the handful that a sparse matrix needs.
const MAX_MEMBERS: usize = 1024;

struct Member {
    /// The array's name, without `.npy`.
    name: String,
    method: CompressionMethod,
    place: ZipArchiveEntryWayfinder,
}

/// An archive of arrays.
pub(super) struct Archive {
    zip: ZipArchive<FileReader>,
    members: Vec<Member>,
    /// The memory that all arrays together may take.
    budget: u64,
    spent: Cell<u64>,
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::new(format!("the zip archive is truncated or damaged ({error})"))
}

impl Archive {
    pub(super) fn open(file: File, file_bytes: u64) -> Result<Self> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let zip = ZipArchive::from_file(file, &mut buffer).map_err(damaged)?;
        let mut members = Vec::new();
        let mut records = zip.entries(&mut buffer);
        while let Some(record) = records.next_entry().map_err(damaged)? {
            if members.len() == MAX_MEMBERS {
                fail!("the zip archive has more than the limit of {MAX_MEMBERS} members");
            }
            if let Some(name) = record.file_path().as_ref().strip_suffix(b".npy") {
                let name = String::from_utf8_lossy(name).into_owned();
                members.push(Member { name, method: record.compression_method(), place: record.wayfinder() });
            }
        }
        Ok(Self { zip, members, budget: limits::unpacked_bytes(file_bytes), spent: Cell::new(0) })
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.members.iter().map(|member| member.name.as_str()).collect()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names().contains(&name)
    }

    /// Decodes the array called `name`. Of two with one name, the later counts, as in NumPy.
    pub(super) fn read<T>(&self, name: &str, decode: impl FnOnce(&mut Array<'_>) -> Result<T>) -> Result<T> {
        let shown = quoted(name.as_bytes());
        let Some(member) = self.members.iter().rfind(|member| member.name == name) else {
            fail!("the archive has no array {shown}");
        };
        let read = || {
            let mut source = self.unpack(member)?;
            let mut array = Array::open(&mut source)?;
            self.pay_for(&array)?;
            decode(&mut array)
        };
        read().map_err(|error| error.within(format_args!("array {shown}")))
    }

    fn unpack(&self, member: &Member) -> Result<Unpacker<'_>> {
        let entry = self.zip.get_entry(member.place).map_err(damaged)?;
        Ok(Unpacker(match member.method {
            CompressionMethod::STORE => Box::new(entry.verifying_reader(entry.reader())),
            CompressionMethod::DEFLATE => Box::new(entry.verifying_reader(DeflateDecoder::new(entry.reader()))),
            other => fail!("the compression method {other:?} is not supported; NumPy writes only deflate"),
        }))
    }

    fn pay_for(&self, array: &Array<'_>) -> Result<()> {
        let count = array.header.count();
        let bytes = (count as u64).saturating_mul(array.header.item.bytes.max(8) as u64);
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > self.budget {
            fail!(
                "its header declares {count} items, which takes the archive past the limit of {} unpacked bytes for a \
                 file of this size; if you trust the file, save it with `compressed=False`",
                self.budget
            );
        }
        Ok(())
    }
}

/// Tells damaged data from a failing disk.
struct Unpacker<'a>(Box<dyn Read + 'a>);

impl Read for Unpacker<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(damaged(error)),
        })
    }
}

/// Writes an archive of compressed arrays.
pub(super) struct ArchiveWriter<'a>(ZipArchiveWriter<&'a mut dyn Write>);

impl<'a> ArchiveWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write) -> Self {
        Self(ZipArchiveWriter::new(out))
    }

    /// Adds what `fill` writes as the array called `name`.
    pub(super) fn add(&mut self, name: &str, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let name = format!("{name}.npy");
        let member = self.0.new_file(name.as_str()).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, _) = member.start().map_err(io::Error::other)?;
        let mut deflater = Deflater::new(&mut entry);
        fill(&mut deflater)?;
        let (checksum, len) = deflater.finish()?;
        entry.finish(DataDescriptorOutput::new(checksum, len)).map(drop).map_err(io::Error::other)
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.0.finish().map(drop).map_err(io::Error::other)
    }
}
