//! Turns each Rust example of the README and `docs/` into a documentation test, so that none can be left out.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// An example with no `main` may take the prelude, a `stream` and `?` for granted.
fn whole(example: &str) -> String {
    if example.contains("fn main") {
        return example.to_owned();
    }
    format!(
        "use warploom::prelude::*;\nfn main() -> Result<(), Box<dyn std::error::Error>> {{\n\
         let stream = Device::best()?.stream()?;\n{{\n{example}}}\nOk(())\n}}\n"
    )
}

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pages = vec![root.join("README.md")];
    println!("cargo::rerun-if-changed={}\ncargo::rerun-if-changed={}", pages[0].display(), root.join("docs").display());
    for entry in fs::read_dir(root.join("docs"))? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|ending| ending == "md")));
    }
    // Its examples need MPI, so `warploom-mpi` runs them.
    pages.retain(|page| !page.ends_with("mpi.md"));
    let mut modules = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        for (number, rest) in (1..).zip(fs::read_to_string(&page)?.split("\n```rust").skip(1)) {
            let block = rest.split("```").next().unwrap_or_default();
            let (options, example) = block.split_once('\n').unwrap_or_default();
            let test = format!("```rust{options}\n{}```", whole(example));
            let _ = writeln!(modules, "#[doc = {test:?}]\nmod {name}_{number} {{}}");
        }
    }
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("pages.rs"), modules)
}
