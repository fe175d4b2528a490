//! Marks traits and `impl` blocks: each method gets its twin beside it.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, GenericArgument, ImplItem, ItemImpl, ItemTrait, Path, PathArguments, Result, TraitItem, Type};
use syn::{Visibility, parse_quote};

use super::Options;
use super::bounds::{self, Closures};
use super::twin::{self, Marked, Site, twin_name};
use crate::body::may_have_halves;

/// A marked trait requires this, so that an unmarked `impl` cannot override a method and leave its twin behind.
fn marker() -> TokenStream {
    quote!(#[doc(hidden)] fn mark_this_impl_with_device())
}

pub(super) fn definition(mut definition: ItemTrait) -> Result<TokenStream> {
    let halves = may_have_halves(&definition);
    let closures = Closures::default().with(&mut definition.generics);
    bounds::strengthen(&mut definition.supertraits);
    let (name, generics) = (&definition.ident, definition.generics.split_for_impl().1);
    let owner = quote!(<Self as #name #generics>::);
    let marker = marker();
    let mut twins = vec![quote!(#marker;)];
    for item in &mut definition.items {
        match item {
            TraitItem::Type(associated) => bounds::strengthen(&mut associated.bounds),
            TraitItem::Fn(method) => {
                let (options, name) = (Options::take(&mut method.attrs)?, twin_name(&method.sig.ident));
                twins.push(if let Some(block) = &mut method.default {
                    let site = Site { name, owner: owner.clone(), visibility: &Visibility::Inherited, halves };
                    let marked = Marked { attributes: &mut method.attrs, signature: &mut method.sig, block };
                    marked.twin(&site, &closures, &options)?
                } else {
                    closures.with(&mut method.sig.generics);
                    let (attributes, signature) =
                        (twin::attributes(&method.attrs), twin::signature(&method.sig, name)?);
                    quote!(#attributes #signature;)
                });
            }
            _ => {}
        }
    }
    definition.items.extend(twins.into_iter().map(TraitItem::Verbatim));
    Ok(definition.to_token_stream())
}

pub(super) fn implementation(mut block: ItemImpl, options: &Options) -> Result<TokenStream> {
    if let Some(name) = &options.extend {
        return extension(block, name);
    }
    let halves = may_have_halves(&block);
    let closures = Closures::default().with(&mut block.generics);
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path.clone());
    let operator = implemented.as_ref().and_then(bounds::operator_twin);
    let owner = implemented.as_ref().map_or(quote!(Self::), |path| quote!(<Self as #path>::));
    let mut twins = Vec::new();
    for item in &mut block.items {
        match item {
            ImplItem::Fn(method) => {
                let name = &method.sig.ident;
                if operator.is_some() && ["ne", "lt", "le", "gt", "ge"].iter().any(|derived| name == derived) {
                    return Err(Error::new(
                        name.span(),
                        "devices compare by `eq` and `partial_cmp`; remove this method",
                    ));
                }
                twins.extend(options.replaces.then(|| replacement(method)));
                let options = Options::take(&mut method.attrs)?;
                let site = Site { name: twin_name(name), owner: owner.clone(), visibility: &method.vis, halves };
                let marked =
                    Marked { attributes: &mut method.attrs, signature: &mut method.sig, block: &mut method.block };
                twins.push(marked.twin(&site, &closures, &options)?);
            }
            ImplItem::Macro(call) => return Err(Error::new_spanned(call, "#[device] cannot see into this macro")),
            _ => {}
        }
    }
    let (Some(operator), Some(implemented)) = (operator, &implemented) else {
        let marker = marker();
        twins.extend(implemented.map(|_| quote!(#marker {})));
        block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
        return Ok(block.to_token_stream());
    };
    let ((generics, _, clause), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let own = (!options.foreign).then(|| [block.to_token_stream(), checked_indexing(&block, implemented)]);
    let own = own.into_iter().flatten();
    Ok(quote!(#(#own)* impl #generics #operator for #ty #clause { #(#twins)* }))
}

/// A foreign operator's body, as what the CPU runs in its place.
fn replacement(method: &syn::ImplItemFn) -> TokenStream {
    let (mut signature, body) = (method.sig.clone(), &method.block);
    signature.ident = format_ident!("{}_on_cpu", signature.ident);
    quote!(#[inline(always)] #signature #body)
}

/// Device code indexes with `At(index)`, so an `Index` or `IndexMut` gets a second `impl` that unwraps it.
fn checked_indexing(block: &ItemImpl, implemented: &Path) -> TokenStream {
    let last = implemented.segments.last().expect("a path has a segment");
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return quote!() };
    let Some(GenericArgument::Type(index)) = arguments.args.first() else { return quote!() };
    let ((generics, _, clause), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let (name, at) = (&last.ident, quote!(::warploom::lang::hidden::At<#index>));
    let (output, method, reference) = match name.to_string().as_str() {
        "Index" => (quote!(type Output = <Self as #implemented>::Output;), quote!(index), quote!(&)),
        "IndexMut" => (quote!(), quote!(index_mut), quote!(&mut)),
        _ => return quote!(),
    };
    quote! {
        #[doc(hidden)]
        impl #generics ::core::ops::#name<#at> for #ty #clause {
            #output
            #[inline(always)]
            #[track_caller]
            fn #method(#reference self, at: #at) -> #reference Self::Output {
                <Self as #implemented>::#method(self, at.0)
            }
        }
    }
}

/// Turns methods for another crate's type into a marked trait and its `impl`.
fn extension(mut block: ItemImpl, name: &syn::Ident) -> Result<TokenStream> {
    let signatures = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(twin::plain(&method.sig)),
        _ => None,
    });
    let (generics, arguments, clause) = block.generics.split_for_impl();
    let sized = (!matches!(*block.self_ty, Type::Slice(_))).then(|| quote!(: Sized));
    let definition = definition(parse_quote! {
        #[doc(hidden)]
        #[allow(clippy::all)]
        pub trait #name #generics #sized #clause { #(#signatures;)* }
    })?;
    block.trait_ = Some((None, parse_quote!(#name #arguments), Default::default()));
    let block = implementation(block, &Options::default())?;
    Ok(quote!(#definition #block))
}
