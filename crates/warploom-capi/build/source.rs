//! Finds the exported functions and types in the crate's source.

use std::error::Error;
use std::fs;
use std::path::Path;

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, FnArg, Item, ItemFn, Lit, Meta, PathArguments, PathSegment, Token};

#[derive(Default)]
pub struct Exports {
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
}

/// An enum, or with no variants an object that C sees only through a pointer.
pub struct Type {
    pub name: String,
    pub module: String,
    pub documentation: String,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    pub value: String,
    pub documentation: String,
}

pub struct Function {
    pub path: String,
    pub documentation: String,
    pub generics: Vec<String>,
    /// Names and types, without spaces.
    pub parameters: Vec<(String, String)>,
    pub instances: Vec<Instance>,
}

/// One C name of a function, with the types that stand for its generics.
pub struct Instance {
    pub name: String,
    pub types: Vec<String>,
    pub is_blas: bool,
}

pub fn snake_case(name: &str) -> String {
    name.replace(char::is_uppercase, "_").chars().zip(name.chars()).fold(String::new(), |text, (mark, letter)| {
        let gap = if mark == '_' && !text.is_empty() { "_" } else { "" };
        format!("{text}{gap}{}", letter.to_ascii_lowercase())
    })
}

fn spelled(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

fn documentation(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    attributes.iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

fn marks(attributes: &[Attribute]) -> Vec<Meta> {
    let conditional = attributes.iter().filter(|attribute| spelled(attribute).starts_with("#[cfg_attr(false,"));
    let read = |input: syn::parse::ParseStream| {
        let _: (Lit, Token![,]) = (input.parse()?, input.parse()?);
        Punctuated::<Meta, Token![,]>::parse_terminated(input)
    };
    conditional.flat_map(|attribute| attribute.parse_args_with(read).expect("a list of marks")).collect()
}

fn function(item: &ItemFn, module: &str) -> syn::Result<Function> {
    let (name, mut instances) = (item.sig.ident.to_string(), Vec::new());
    for mark in marks(&item.attrs) {
        let Meta::List(list) = mark else {
            instances.push(Instance { name: name.clone(), types: Vec::new(), is_blas: false });
            continue;
        };
        for segment in list.parse_args_with(Punctuated::<PathSegment, Token![,]>::parse_terminated)? {
            let types = match &segment.arguments {
                PathArguments::AngleBracketed(types) => types.args.iter().map(spelled).collect(),
                _ => Vec::new(),
            };
            instances.push(Instance { name: segment.ident.to_string(), types, is_blas: list.path.is_ident("blas") });
        }
    }
    let parameter = |input: &FnArg| match input {
        FnArg::Typed(input) => Some((spelled(&input.pat).trim_start_matches('_').to_owned(), spelled(&input.ty))),
        FnArg::Receiver(_) => None,
    };
    Ok(Function {
        path: format!("{module}::{name}"),
        documentation: documentation(&item.attrs),
        generics: item.sig.generics.type_params().map(|generic| generic.ident.to_string()).collect(),
        parameters: item.sig.inputs.iter().filter_map(parameter).collect(),
        instances,
    })
}

impl Exports {
    /// Reads a folder of modules, in the order of their names.
    pub fn read(&mut self, folder: &Path, parent: &str) -> Result<(), Box<dyn Error>> {
        let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let module = if stem == "mod" { parent.to_owned() } else { format!("{parent}::{stem}") };
            if path.is_dir() {
                self.read(&path, &module)?;
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let file = syn::parse_file(&fs::read_to_string(&path)?);
                let file = file.map_err(|error| format!("{}: {error}", path.display()))?;
                file.items.iter().try_for_each(|item| self.add(item, &module))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, item: &Item, module: &str) -> syn::Result<()> {
        let variant = |variant: &syn::Variant| Variant {
            name: variant.ident.to_string(),
            value: spelled(&variant.discriminant.as_ref().expect("an exported variant states its value").1),
            documentation: documentation(&variant.attrs),
        };
        let mut add_type = |name: &syn::Ident, attributes, variants| {
            let (name, module) = (name.to_string(), module.to_owned());
            self.types.push(Type { name, module, documentation: documentation(attributes), variants });
        };
        match item {
            Item::Fn(item) if !marks(&item.attrs).is_empty() => self.functions.push(function(item, module)?),
            Item::Struct(item) if !marks(&item.attrs).is_empty() => add_type(&item.ident, &item.attrs, Vec::new()),
            Item::Enum(item) if !marks(&item.attrs).is_empty() => {
                add_type(&item.ident, &item.attrs, item.variants.iter().map(variant).collect());
            }
            _ => {}
        }
        Ok(())
    }
}
