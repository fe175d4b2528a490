//! Writes a file whole or not at all, by renaming a finished temporary file over it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::fail;
use crate::{Error, Result};

/// Runs `fill`, and puts what it wrote at `path` only if it succeeds.
pub(super) fn write_whole(path: &Path, fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        Ok(out.flush()?)
    };
    let Some((draft, target)) = draft_for(path)? else { return fill(&File::options().write(true).open(path)?) };
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(target).map_err(io::Error::from)?;
    Ok(())
}

/// Checks that [`write_whole`] could start.
pub(super) fn check(path: &Path) -> Result<()> {
    draft_for(path).map(drop)
}

/// A temporary file and the path that it is to take, or `None` for a pipe or device, which must not be replaced.
fn draft_for(path: &Path) -> Result<Option<(NamedTempFile, PathBuf)>> {
    let permissions = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => fail!("this is a folder, not a file"),
        Ok(existing) if !existing.is_file() => return Ok(None),
        Ok(existing) => {
            // A rename asks only the folder, and would pass over a read-only file.
            File::options().write(true).open(path)?;
            Some(existing.permissions())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    // The links have no cycle, or `metadata` would have failed. The last may dangle, so `canonicalize` will not do.
    let mut target = path.to_owned();
    while let Ok(link) = fs::read_link(&target) {
        target = folder_of(&target).join(link);
    }
    let folder = folder_of(&target);
    // `create_new` gives the permissions of any new file, where `tempfile_in` would make it private.
    let draft = tempfile::Builder::new().prefix(".warploom-").make_in(folder, |name| File::create_new(name));
    let draft = draft
        .map_err(|error| Error::from(error).within(format_args!("cannot create a file in {}", folder.display())))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    Ok(Some((draft, target)))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
