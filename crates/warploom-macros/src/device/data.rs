//! Describes structs and fieldless enums to the translator.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Generics, Ident, ItemEnum, ItemStruct, Result, parse_quote};

use super::bounds::Closures;
use super::implementation::implementation;
use super::{Options, hidden};

/// Finds `word` in an attribute such as `#[derive(word)]`.
fn listed(attributes: &[Attribute], attribute: &str, word: &str) -> Option<Span> {
    let lists = attributes.iter().filter(|a| a.path().is_ident(attribute)).filter_map(|a| a.meta.require_list().ok());
    let mut tokens = lists.flat_map(|list| list.tokens.clone());
    tokens.find(|token| matches!(token, TokenTree::Ident(ident) if ident == word)).map(|token| token.span())
}

/// `generics` with further bounds. Under `for<'a>`, one that fails leaves the `impl` out and is no error.
fn provided(generics: &Generics, types: &[TokenStream], bound: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    for ty in types {
        generics.make_where_clause().predicates.push(parse_quote!(for<'provided> #ty: #bound));
    }
    generics
}

/// Lets devices use a derived `PartialEq`, which does what `body` does.
fn equality(attributes: &[Attribute], name: &Ident, generics: &Generics, body: TokenStream) -> Result<TokenStream> {
    if listed(attributes, "derive", "PartialEq").is_none() {
        return Ok(quote!());
    }
    let (generics, arguments, clause) = generics.split_for_impl();
    let block = parse_quote! {
        impl #generics ::core::cmp::PartialEq for #name #arguments #clause {
            fn eq(&self, other: &Self) -> bool { #body }
        }
    };
    implementation(block, &Options { foreign: true, ..Options::default() })
}

pub(super) fn structure(item: &ItemStruct) -> Result<TokenStream> {
    if let Some(span) = listed(&item.attrs, "repr", "packed") {
        return Err(Error::new(span, "a GPU cannot read the unaligned fields of a packed struct"));
    }
    let (name, hidden, mut bounded) = (&item.ident, hidden(Span::call_site()), item.generics.clone());
    let closures = Closures::default().with(&mut bounded);
    let members: Vec<_> = item.fields.members().collect();
    let (mut fields, mut constants) = (Vec::new(), Vec::new());
    for (field, member) in item.fields.iter().zip(&members) {
        let (ty, label) = (&field.ty, member.to_token_stream().to_string());
        let (describe, constant) = if closures.hides(ty) {
            (Closures::open(ty), quote!(#hidden::Constant::Zero))
        } else {
            let described = quote_spanned!(ty.span()=> <#ty as ::warploom::lang::DeviceType>);
            (quote!(#described::describe()), quote!(#described::constant(&self.#member)))
        };
        fields.push(quote!((#label, ::core::mem::offset_of!(Self, #member), #describe)));
        constants.push(constant);
    }
    let types: Vec<_> = item.fields.iter().map(|field| field.ty.to_token_stream()).collect();
    let (generics, arguments, clause) = bounded.split_for_impl();
    let element = (item.generics.lifetimes().next().is_none() && closures.is_empty()).then(|| {
        let plain = provided(&bounded, &types, &quote!(::warploom::lang::Element));
        let clause = provided(&plain, &[quote!(Self)], &quote!(Copy + Send + Sync + 'static)).where_clause;
        quote!(unsafe impl #generics ::warploom::lang::Element for #name #arguments #clause {})
    });
    let mut comparable = provided(&bounded, &types, &quote!(::warploom::lang::ops::PartialEq));
    comparable.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::core::cmp::PartialEq)));
    let equality = equality(&item.attrs, name, &comparable, quote!(true #(&& self.#members == other.#members)*))?;
    let label = name.to_string();
    Ok(quote! {
        #item
        unsafe impl #generics ::warploom::lang::DeviceType for #name #arguments #clause {
            fn describe() -> #hidden::Type {
                #hidden::structure::<Self, _>(#label, || [#(#fields),*])
            }
            fn constant(&self) -> #hidden::Constant {
                #hidden::Constant::Parts(::std::vec![#(#constants),*])
            }
        }
        #element
        #equality
    })
}

pub(super) fn enumeration(item: &ItemEnum) -> Result<TokenStream> {
    if let Some(variant) = item.variants.iter().find(|variant| !matches!(variant.fields, syn::Fields::Unit)) {
        return Err(Error::new_spanned(&variant.fields, "the variants of an enum in device code cannot have fields"));
    }
    if item.variants.len() < 2 {
        return Err(Error::new(item.ident.span(), "an enum in device code needs two variants; use a unit struct"));
    }
    if let Some(span) = ["align", "u128", "i128"].iter().find_map(|word| listed(&item.attrs, "repr", word)) {
        return Err(Error::new(span, "an enum in device code must be a plain integer of at most 64 bits"));
    }
    let (name, label, hidden) = (&item.ident, item.ident.to_string(), hidden(Span::call_site()));
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let labels = variants.iter().map(ToString::to_string);
    let equality = equality(&item.attrs, name, &item.generics, quote!(*self as u64 == *other as u64))?;
    Ok(quote! {
        #item
        unsafe impl ::warploom::lang::DeviceType for #name {
            fn describe() -> #hidden::Type {
                #hidden::enumeration::<Self>(#label, &[#((#labels, Self::#variants as i128)),*])
            }
            fn constant(&self) -> #hidden::Constant {
                #hidden::discriminant::<Self>(match self { #(Self::#variants => Self::#variants as i128),* })
            }
        }
        unsafe impl ::warploom::lang::Element for #name where for<'provided> Self: Copy {}
        #equality
    })
}
