//! Finds a shared library's file, if possible without loading it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Library;

/// Where to look for one library.
pub(crate) struct Search<'a> {
    /// The environment variable that names the file or its folder. If it is set, nothing else is tried.
    pub(crate) variable: &'static str,
    /// File names, best first.
    pub(crate) names: &'a [&'a str],
    /// Folders to try after those of the library path.
    pub(crate) folders: Vec<PathBuf>,
    /// Any function of the library, by which the system's loader can say where it found it.
    pub(crate) symbol: &'static str,
}

impl Search<'_> {
    /// The library's path, or a sentence on where it was looked for.
    pub(crate) fn find(&self) -> Result<PathBuf, String> {
        let in_folder = |folder: &Path| self.names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        let names = self.names.join(" or ");
        if let Some(chosen) = env::var_os(self.variable).filter(|value| !value.is_empty()).map(PathBuf::from) {
            let found = if chosen.is_file() { std::path::absolute(&chosen).ok() } else { in_folder(&chosen) };
            let (variable, chosen) = (self.variable, chosen.display());
            return found
                .ok_or_else(|| format!("{variable} is {chosen}, which is not a file, nor a folder with {names}"));
        }
        let library_path = env::var_os(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" }).unwrap_or_default();
        env::split_paths(&library_path)
            .chain(self.folders.iter().cloned())
            .filter(|folder| folder.is_absolute())
            .find_map(|folder| in_folder(&folder))
            .or_else(|| self.names.iter().find_map(|name| Library::open(Path::new(name)).ok()?.path_of(self.symbol)))
            .ok_or_else(|| {
                let folders = self.folders.iter().filter(|folder| folder.is_dir());
                let folders: String = folders.map(|folder| format!(" or in {}", folder.display())).collect();
                format!("{names} is not on the library path{folders}")
            })
    }
}

/// The library folders of the toolkits that these environment variables name, and then of the usual one.
pub(crate) fn toolkit_folders(variables: &[&str], usual: &str) -> Vec<PathBuf> {
    let inside = if cfg!(windows) { ["bin", "bin/x64"] } else { ["lib64", "lib"] };
    let roots = variables.iter().filter_map(env::var_os).map(PathBuf::from).chain([usual.into()]);
    roots.flat_map(|root| inside.map(|name| root.join(name))).collect()
}

/// What is in `folder` with a name that starts with `prefix`, highest version first.
pub(crate) fn siblings(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}
