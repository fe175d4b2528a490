//! The per-user disk cache of compiled kernels. Any failure to read or write it is a miss.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;
use std::{env, fmt, process};

use xxhash_rust::xxh3::Xxh3;

use crate::Result;

/// Past this size the oldest entries are deleted.
const CAPACITY_BYTES: u64 = 1 << 30;
const EXTENSION: &str = "kernel";

/// A 128-bit hash of a list of byte strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(u128);

impl Key {
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Xxh3::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self(hasher.digest128())
    }

    /// The key of a compilation. The compiler is known by its file's real path, size and date, so a hit does
    /// not have to load it.
    pub(crate) fn of_compilation(compiler: &Path, options: &[String], program: &str) -> Self {
        let file = fs::metadata(compiler).ok();
        let changed = file.as_ref().and_then(|file| file.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        let identity = format!("{:?} {:?} {changed:?}", fs::canonicalize(compiler).ok(), file.map(|file| file.len()));
        Self::of([identity.as_bytes(), program.as_bytes()].into_iter().chain(options.iter().map(String::as_bytes)))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// What a compiler produced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Output {
    pub(crate) image: Vec<u8>,
    pub(crate) log: String,
}

/// The folder of the disk cache, or `None` if it is turned off or the user has no home.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("WARPLOOM_CACHE_DIR") {
        return (chosen != Path::new("off")).then_some(chosen);
    }
    let caches = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
    Some(caches.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("warploom"))
}

/// Whether the next kernel is sure to be a miss.
pub(crate) fn is_empty() -> bool {
    cache_folder().and_then(|folder| fs::read_dir(folder).ok()?.next()).is_none()
}

/// Reads an entry, or compiles and stores it. The flag is true for a hit.
pub(crate) fn get_or_compile(key: Key, compile: impl FnOnce() -> Result<Output>) -> Result<(Output, bool)> {
    get_or_compile_in(cache_folder().as_deref(), key, compile)
}

fn get_or_compile_in(
    folder: Option<&Path>,
    key: Key,
    compile: impl FnOnce() -> Result<Output>,
) -> Result<(Output, bool)> {
    let Some(folder) = folder else { return Ok((compile()?, false)) };
    let path = folder.join(format!("{key}.{EXTENSION}"));
    if let Some(output) = fs::read(&path).ok().and_then(|bytes| decode(key, &bytes)) {
        return Ok((output, true));
    }
    let output = compile()?;
    let _ = create_private(folder).and_then(|()| write_whole(&path, &encode(key, &output)));
    // Listing the folder is slow, so only one store in 256 does it.
    if key.0 as u8 == 0 {
        let _ = prune(folder, CAPACITY_BYTES);
    }
    Ok((output, false))
}

/// The checksum covers the key too, so an entry under the wrong name is a miss.
fn checksum(key: Key, body: &[u8]) -> [u8; 16] {
    Key::of([&key.0.to_le_bytes(), body]).0.to_le_bytes()
}

fn encode(key: Key, Output { image, log }: &Output) -> Vec<u8> {
    let body = [&(log.len() as u64).to_le_bytes(), log.as_bytes(), image].concat();
    [&checksum(key, &body), body.as_slice()].concat()
}

fn decode(key: Key, bytes: &[u8]) -> Option<Output> {
    let (_, body) = bytes.split_first_chunk().filter(|(sum, body)| **sum == checksum(key, body))?;
    let (log_bytes, rest) = body.split_first_chunk()?;
    let (log, image) = rest.split_at_checked(usize::try_from(u64::from_le_bytes(*log_bytes)).ok()?)?;
    Some(Output { image: image.to_vec(), log: str::from_utf8(log).ok()?.to_owned() })
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Writes a file by rename, so that no reader sees a part of it.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    let partial = path.with_extension(format!("{}-{}.partial", process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
    let written = File::create_new(&partial)?.write_all(bytes);
    written.and_then(|()| fs::rename(&partial, path)).inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Deletes the oldest entries until the rest fit. Files that are not entries are left alone.
fn prune(folder: &Path, capacity_bytes: u64) -> io::Result<()> {
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            let is_entry = path.extension()? == EXTENSION && path.file_stem()?.len() == 32;
            let file = fs::metadata(&path).ok().filter(|_| is_entry)?;
            Some((file.modified().ok()?, file.len(), path))
        })
        .collect();
    entries.sort();
    let mut kept = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept += bytes;
        if kept > capacity_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn output() -> Output {
        Output { image: vec![1, 2, 3], log: "used 8 registers".into() }
    }

    fn is_hit(folder: &Path, key: Key) -> bool {
        let (found, hit) = get_or_compile_in(Some(folder), key, || Ok(output())).unwrap();
        assert_eq!(found, output());
        hit
    }

    #[test]
    fn any_damage_is_a_miss_and_is_repaired() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, key) = (folder.path(), Key(7));
        assert!(!is_hit(folder, key));
        let path = folder.join(format!("{key}.kernel"));
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert!(!is_hit(folder, key));
                assert!(is_hit(folder, key));
            }
        }
        fs::rename(&path, folder.join(format!("{}.kernel", Key(8)))).unwrap();
        assert!(!is_hit(folder, Key(8)));
    }

    #[test]
    fn a_folder_that_cannot_be_made_only_costs_time() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(!is_hit(&file.path().join("cache"), Key(1)));
        assert!(!is_hit(&file.path().join("cache"), Key(1)));
    }

    #[test]
    fn the_key_follows_program_options_and_compiler() {
        let compiler = tempfile::NamedTempFile::new().unwrap();
        let key = |options: &[&str], program| {
            let options: Vec<_> = options.iter().map(|&option| option.to_owned()).collect();
            Key::of_compilation(compiler.path(), &options, program)
        };
        let first = key(&["-a", "-b"], "x");
        assert_eq!(first, key(&["-a", "-b"], "x"));
        assert_ne!(first, key(&["-a", "-b"], "y"));
        assert_ne!(first, key(&["-a-b"], "x"));
        fs::write(compiler.path(), "a new version").unwrap();
        assert_ne!(first, key(&["-a", "-b"], "x"));
    }

    #[test]
    fn pruning_keeps_the_newest_entries_and_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.kernel".to_owned(), format!("{}.kernel", Key(1)), format!("{}.kernel", Key(2))];
        for (age, name) in (0..).zip(&names) {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(age)).unwrap();
        }
        prune(folder.path(), 150).unwrap();
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true]);
    }
}
