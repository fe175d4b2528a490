//! Generates the C entry points and `warploom.h` from the items in `src/` that are marked for export.
//!
//! The mark is `#[cfg_attr(false, export)]`, which the compiler ignores. A generic function lists its C names, as in
//! `export(sscal<f32, f32>, ..)`; those in a `blas(..)` list also get CBLAS and Fortran names.

mod blas_names;
mod entry;
mod source;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use entry::Entry;
use source::{Exports, snake_case};

fn comment(text: &str, indent: &str) -> String {
    format!("{indent}/* {} */\n", text.replace('\n', &format!("\n{indent}   ")).replace("\n   \n", "\n\n"))
}

fn declare_types(exports: &Exports) -> String {
    let mut text = String::new();
    for ty in &exports.types {
        let name = format!("warploom_{}", snake_case(&ty.name));
        text += &comment(&ty.documentation, "");
        if ty.variants.is_empty() {
            text += &format!("typedef struct {name}_object *{name};\n\n");
            continue;
        }
        text += "typedef enum {\n";
        for variant in &ty.variants {
            text += &comment(&variant.documentation, "    ");
            text += &format!("    {name}_{} = {},\n", snake_case(&variant.name), variant.value);
        }
        text += &format!("}} {name};\n\n");
    }
    text
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src\ncargo::rerun-if-changed=build");
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libwarploom.so.0");
    }
    let mut exports = Exports::default();
    exports.read(Path::new("src"), "crate")?;

    let (mut rust, mut header) = (String::new(), declare_types(&exports));
    for function in &exports.functions {
        header += &comment(&function.documentation, "");
        for instance in &function.instances {
            for form in function.forms() {
                let entry = Entry::new(&exports, function, instance, *form);
                header += &entry.prototype();
                rust += &entry.definition();
                if instance.is_blas && *form == entry::Form::Single && cfg!(feature = "blas-names") {
                    rust += &blas_names::definitions(&instance.name, &entry);
                }
            }
        }
        header += "\n";
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("entries.rs"), rust)?;
    let frame = include_str!("frame.h").replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    Ok(fs::write(folder.join("warploom.h"), frame.replace("@DECLARATIONS@\n", &header))?)
}
