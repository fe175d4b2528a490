//! Writes programs as header-free C++.

mod declaration;
mod expression;
mod hoist;
mod registers;
mod statement;

use std::collections::HashMap;

use crate::{Constant, Program, Site, Type};

/// The C++ functions that generated code calls for what Rust does differently.
const PRELUDE: &str = include_str!("prelude.hpp");

/// A whole translation unit, apart from the device's dialect.
#[derive(Clone, Debug)]
pub struct Source {
    /// The C++.
    pub text: String,
    /// What the site numbers in it stand for.
    pub sites: Vec<Site>,
}

/// A translation unit in the making.
#[derive(Debug, Default)]
pub struct Unit {
    /// The name of each struct that has been declared.
    names: HashMap<Type, String>,
    tables: HashMap<(Type, Constant), String>,
    declarations: String,
    functions: String,
    sites: Vec<Site>,
}

impl Unit {
    /// An empty unit.
    pub fn new() -> Unit {
        Unit::default()
    }

    /// Adds `template <class Cx> bool name(Cx& cx, Result& result, parameters…)`, which gives false after a fault.
    ///
    /// It calls `cx.fault(site, payload)` and `cx.print(site, payload)`; the caller supplies those.
    pub fn function(&mut self, name: &str, program: &Program) {
        let text = statement::function(self, name, program);
        self.functions += &text;
        self.sites.extend_from_slice(&program.sites);
    }

    /// Puts the types and functions together, followed by `entry`.
    pub fn finish(self, entry: &str) -> Source {
        Source { text: format!("{PRELUDE}\n{}\n{}{entry}", self.declarations, self.functions), sites: self.sites }
    }
}

/// `name` with only the characters that C++ allows everywhere, starting with a lower-case letter.
fn sanitise(name: &str) -> String {
    let name = name.strip_prefix("r#").unwrap_or(name);
    let mut clean = String::new();
    for character in name.trim_start_matches('_').chars() {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => clean.push(character),
            _ => clean += &format!("u{:x}", u32::from(character)),
        }
    }
    if clean.starts_with(|first: char| first.is_ascii_lowercase()) { clean } else { format!("v{clean}") }
}

/// The words that Rust allows as a field's name and that C++, or a GPU compiler's macros, take for themselves.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class compl \
    concept const constexpr continue decltype default delete do double else enum errno explicit export extern false \
    float for friend goto if inline int linux long mutable namespace new noexcept not not_eq nullptr offsetof operator \
    or or_eq private protected public register requires restrict return short signed sizeof static static_assert \
    struct switch template this thread_local throw true try typedef typeid typename typeof union unix unsigned using \
    virtual void volatile while xor xor_eq u8 u16 u32 u64 i8 i16 i32 i64 f32 f64";

/// The name of a struct's field in C++: its own where C++ allows it, and `_0`, `_1` for a tuple's.
pub fn field_name(name: &str) -> String {
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        return format!("_{name}");
    }
    if sanitise(name) == name && !name.ends_with('_') && !RESERVED.split(' ').any(|word| word == name) {
        return name.to_owned();
    }
    // Names that are clean never end in `_`, and the length keeps apart those that differ only in what was dropped.
    format!("{}_{}_", sanitise(name), name.len())
}
