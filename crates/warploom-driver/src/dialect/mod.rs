//! Turns a source in Warploom's C++ dialect into a whole program for one platform's compiler.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use crate::cache::Key;
use crate::{Error, Platform, Result, Source};

fn prelude(platform: Platform) -> String {
    let own = match platform {
        Platform::Cuda => include_str!("cuda.h"),
        Platform::Hip => include_str!("hip.h"),
        Platform::Emulated => include_str!("emulated.h"),
    };
    ["#line 1 \"prelude\"\n", include_str!("types.h"), own, include_str!("portable.h")].concat()
}

/// The name under which `WL_KERNEL` exports an entry. The suffix keeps a kernel called `norm` or `exp` apart
/// from the math library's function.
pub(crate) fn symbol(entry: &str) -> String {
    format!("{entry}_kernel")
}

/// The prelude and the source. Compilers number lines from the start of the source.
pub(crate) fn program(platform: Platform, source: &Source<'_>) -> Result<String> {
    check(source)?;
    Ok(format!("{}#line 1 \"{}\"\n{}\n", prelude(platform), source.entry, source.text))
}

/// One program with many sources, each in its own namespace, and the symbol of each one's entry.
pub(crate) fn batch(platform: Platform, sources: &[Source<'_>]) -> Result<(String, Vec<String>)> {
    let (mut program, mut symbols) = (prelude(platform), Vec::new());
    for (number, source) in sources.iter().enumerate() {
        check(source)?;
        let Source { text, entry, .. } = source;
        let _ = write!(
            program,
            "#undef WL_SYMBOL\n#define WL_SYMBOL(name) source{number}_##name\n\
             namespace source{number} {{ namespace wl {{ using namespace ::wl; }}\n#line 1 \"{entry}\"\n{text}\n}}\n"
        );
        symbols.push(format!("source{number}_{}", symbol(entry)));
    }
    Ok((program, symbols))
}

fn check(Source { text, entry, .. }: &Source<'_>) -> Result<()> {
    let starts_well = entry.starts_with(|first: char| !first.is_ascii_digit());
    if !starts_well || !entry.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Error::Invalid(format!("the kernel name {entry:?} is not an ASCII identifier")));
    }
    if text.contains('\0') {
        return Err(Error::Invalid(format!("the source of kernel `{entry}` holds a NUL character")));
    }
    Ok(())
}

/// Identifies a source among those compiled by one compiler for one target. If `WARPLOOM_SAVE_SOURCES` names a
/// folder, this also saves it there, as `ENTRY.KEY.cpp` or `ENTRY.KEY.contract.cpp`.
pub(crate) fn register(source: &Source<'_>) -> Result<Key> {
    check(source)?;
    let key = Key::of([source.entry.as_bytes(), source.text.as_bytes(), &[u8::from(source.contract)]]);
    if let Some(folder) = env::var_os("WARPLOOM_SAVE_SOURCES").filter(|name| !name.is_empty()).map(PathBuf::from) {
        let mode = if source.contract { ".contract" } else { "" };
        let path = folder.join(format!("{}.{key}{mode}.cpp", source.entry));
        fs::create_dir_all(&folder)
            .and_then(|()| crate::cache::write_whole(&path, source.text.as_bytes()))
            .map_err(|error| Error::Invalid(format!("WARPLOOM_SAVE_SOURCES: {}: {error}", path.display())))?;
    }
    Ok(key)
}
