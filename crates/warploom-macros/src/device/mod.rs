//! `#[device]`: gives each function a twin that also yields its syntax tree, and each type a description.

mod bounds;
mod data;
mod implementation;
mod twin;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Error, Expr, Ident, Item, LitStr, Result};

pub(crate) use twin::twin_name;

/// The module that generated code calls into, with `span` so that errors and locations point at the user's code.
pub(crate) fn hidden(span: Span) -> TokenStream {
    quote_spanned!(span=> ::warploom::lang::hidden)
}

/// Adds to `generics` the bounds that a marked function's get.
pub(crate) fn strengthen(generics: &mut syn::Generics) {
    bounds::Closures::default().with(generics);
}

/// What a GPU runs in place of a function's body.
enum Native {
    /// A C++ function in the namespace `wl`, by default of the same name.
    Intrinsic(Option<LitStr>),
    /// A function of C's math library.
    Math(LitStr),
    /// A variant of the translator's `Builtin`.
    Builtin(Expr),
}

/// What stands in the attribute's parentheses. All of it serves the device library, not its users.
#[derive(Default)]
struct Options {
    native: Option<Native>,
    /// An intrinsic takes the launch's context.
    context: bool,
    /// The operator is implemented elsewhere, and this body does the same.
    foreign: bool,
    /// The CPU too runs this body in place of the foreign operator, where it can.
    replaces: bool,
    /// The methods are for another crate's type, and go into a trait of this name.
    extend: Option<Ident>,
}

impl Options {
    fn read(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        // These let the CPU run other code than the translator sees, on whose word bounds checks are dropped.
        if std::env::var_os("CARGO_PKG_NAME").is_none_or(|name| name != "warploom") {
            return Err(meta.error("#[device] takes no options"));
        }
        match meta.path.require_ident()?.to_string().as_str() {
            "intrinsic" => self.native = Some(Native::Intrinsic(meta.value().ok().map(|v| v.parse()).transpose()?)),
            "math" => self.native = Some(Native::Math(meta.value()?.parse()?)),
            "builtin" => self.native = Some(Native::Builtin(meta.value()?.parse()?)),
            "context" => self.context = true,
            "foreign" => self.foreign = true,
            "replaces" => self.replaces = true,
            "extend" => self.extend = Some(meta.value()?.parse()?),
            _ => return Err(meta.error("#[device] takes no such option")),
        }
        Ok(())
    }

    /// Takes a method's own `#[device]` out of its attributes.
    fn take(attributes: &mut Vec<Attribute>) -> Result<Options> {
        let mut options = Options::default();
        let is_ours = |attribute: &mut Attribute| attribute.path().segments.last().is_some_and(|s| s.ident == "device");
        for attribute in attributes.extract_if(.., is_ours) {
            if attribute.meta.require_list().is_ok() {
                attribute.parse_nested_meta(|meta| options.read(&meta))?;
            }
        }
        Ok(options)
    }
}

/// Removes the attributes that only this macro understands.
struct Unmark;

impl VisitMut for Unmark {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !attribute.path().is_ident("unroll") && !attribute.path().is_ident("device"));
    }
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = match syn::parse2::<Item>(item) {
        Ok(item) => item,
        Err(error) => return error.to_compile_error(),
    };
    mark(options, item.clone()).unwrap_or_else(|error| {
        // The item stays, so that its uses do not bury the error under others.
        Unmark.visit_item_mut(&mut item);
        [error.to_compile_error(), item.to_token_stream()].into_iter().collect()
    })
}

fn mark(tokens: TokenStream, item: Item) -> Result<TokenStream> {
    let mut options = Options::default();
    syn::meta::parser(|meta| options.read(&meta)).parse2(tokens)?;
    match item {
        Item::Fn(function) => twin::free_function(function, &options),
        Item::Impl(implementation) => implementation::implementation(implementation, &options),
        Item::Trait(definition) => implementation::definition(definition),
        Item::Struct(structure) => data::structure(&structure),
        Item::Enum(enumeration) => data::enumeration(&enumeration),
        other => Err(Error::new_spanned(other, "#[device] goes on a function, `impl`, trait, struct or enum")),
    }
}
