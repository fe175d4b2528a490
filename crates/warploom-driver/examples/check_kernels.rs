//! Compiles saved kernels with the real NVRTC or hipRTC, with no GPU, and lists what each one uses.
//!
//! ```text
//! WARPLOOM_SAVE_SOURCES=$PWD/target/kernels cargo test
//! cargo run -p warploom-driver --example check_kernels -- gfx90a target/kernels
//! ```

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use warploom_driver::{Compiler, Resources, Source};

const USAGE: &str = "usage: check_kernels ARCHITECTURE [--deny-spills] [--images FOLDER] FILE_OR_FOLDER...";

/// Kernels in one run of the compiler. More save little time, and make an error slower to pin down.
const BATCH: usize = 40;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A file written under `WARPLOOM_SAVE_SOURCES`: `ENTRY.KEY.cpp` or `ENTRY.KEY.contract.cpp`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Saved {
    contract: bool,
    name: String,
    text: String,
}

impl Saved {
    fn source(&self) -> Source<'_> {
        Source { text: &self.text, entry: self.name.split('.').next().unwrap_or_default(), contract: self.contract }
    }
}

fn collect(path: &Path, kernels: &mut Vec<Saved>) -> Result<()> {
    let blame = |error| format!("{}: {error}", path.display());
    if fs::metadata(path).map_err(blame)?.is_dir() {
        return fs::read_dir(path).map_err(blame)?.try_for_each(|entry| collect(&entry?.path(), kernels));
    }
    if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".cpp")) {
        let text = fs::read_to_string(path).map_err(blame)?;
        kernels.push(Saved { contract: name.ends_with(".contract"), name: name.to_owned(), text });
    }
    Ok(())
}

/// Returns whether every kernel passed.
fn check() -> Result<bool> {
    let mut arguments = env::args().skip(1);
    let architecture = arguments.next().ok_or(USAGE)?;
    let (mut deny_spills, mut images, mut kernels) = (false, None, Vec::new());
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--deny-spills" => deny_spills = true,
            "--images" => images = Some(PathBuf::from(arguments.next().ok_or(USAGE)?)),
            path => collect(Path::new(path), &mut kernels)?,
        }
    }
    if kernels.is_empty() {
        return Err(format!("there is no kernel to check\n{USAGE}").into());
    }
    kernels.sort();
    kernels.dedup();
    let compiler = Compiler::find(&architecture)?;
    compiler.check()?;

    let mut failures = 0;
    println!("registers  spill  local  shared  kernel");
    for batch in kernels.chunks(BATCH) {
        let sources: Vec<_> = batch.iter().map(Saved::source).collect();
        for (kernel, result) in batch.iter().zip(compiler.survey(&sources)) {
            let name = &kernel.name;
            let Ok(Resources { registers, spill_bytes, local_bytes, shared_bytes }) =
                result.inspect_err(|error| eprintln!("{name}: {error}"))
            else {
                failures += 1;
                continue;
            };
            println!("{registers:9} {spill_bytes:6} {local_bytes:6} {shared_bytes:7}  {name}");
            if deny_spills && spill_bytes > 0 {
                eprintln!("{name} spills {spill_bytes} bytes on {architecture}");
                failures += 1;
            }
            if let Some(folder) = &images {
                fs::create_dir_all(folder)?;
                fs::write(folder.join(format!("{name}.{architecture}.o")), compiler.compile(&kernel.source())?.image)?;
            }
        }
    }
    eprintln!("{architecture}: {} kernels, {failures} failed", kernels.len());
    Ok(failures == 0)
}

fn main() -> ExitCode {
    let passed = check().inspect_err(|error| eprintln!("error: {error}"));
    if passed.unwrap_or(false) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
