//! `#[derive(Argument)]`: gives a struct of kernel parameters a twin that holds the caller's argument for each field.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Error, Fields, GenericParam, Ident, ItemStruct, Lifetime, Result, Type, parse_quote};

use crate::binding::{Supplied, list, take_marker, unpack};

/// Replaces a struct's own lifetimes.
struct Rename<'a> {
    item: &'a ItemStruct,
    to: &'static str,
}

impl Rename<'_> {
    fn apply(&mut self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.visit_type_mut(&mut ty);
        ty
    }
}

impl VisitMut for Rename<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.item.generics.lifetimes().any(|own| own.lifetime == *lifetime) {
            *lifetime = Lifetime::new(self.to, lifetime.span());
        }
    }
}

pub(crate) fn expand(item: TokenStream) -> Result<TokenStream> {
    let item: ItemStruct = syn::parse2(item)?;
    let Fields::Named(fields) = &item.fields else {
        return Err(Error::new(item.ident.span(), "`Argument` is derived for a struct with named fields"));
    };
    let (name, twin, visibility) = (&item.ident, format_ident!("{}Args", item.ident), &item.vis);
    let (_, own_arguments, _) = item.generics.split_for_impl();
    let own_type: Type = parse_quote!(#name #own_arguments);
    let mut elide = Rename { item: &item, to: "'_" };
    let (elided, lasting) = (elide.apply(&own_type), Rename { item: &item, to: "'static" }.apply(&own_type));

    let mut generics = item.generics.clone();
    generics.params =
        generics.params.into_iter().filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_))).collect();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::warploom::lang::Element)));
    crate::device::strengthen(&mut generics);

    let (mut twin_generics, mut declarations, mut bindings) = (generics.clone(), Vec::new(), Vec::new());
    let (mut holders, mut held) = (Vec::new(), Vec::new());
    for (position, field) in fields.named.iter().enumerate() {
        let supplied =
            Supplied { ty: elide.apply(&field.ty), constant: take_marker(&mut field.attrs.clone(), "constant")? };
        let (holder, bound, ty) = (format_ident!("Field{position}"), supplied.bound(), &supplied.ty);
        if supplied.constant {
            held.push(quote!(#ty));
        } else {
            held.push(quote!(#holder));
            twin_generics.params.push(parse_quote!(#holder: #bound));
        }
        let (field_name, field_visibility) = (&field.ident, &field.vis);
        let documentation = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        declarations.push(quote!(#(#documentation)* #field_visibility #field_name: #holder));
        bindings.push(supplied.binding(quote!(self.#field_name)));
        holders.push(holder);
    }

    let field_names: Vec<_> = fields.named.iter().filter_map(|field| field.ident.as_ref()).collect();
    let labels = field_names.iter().map(ToString::to_string);
    let (values, local) = (Ident::new("values", Span::mixed_site()), Ident::new("bindings", Span::mixed_site()));
    let ((names, unpacking), bindings) = (unpack(field_names.len(), &values), list(bindings.iter()));
    let ((bounded, _, clause), (twin_bounded, ..)) = (generics.split_for_impl(), twin_generics.split_for_impl());
    let documentation = format!("What a caller passes for a kernel's `{name}`: an argument for each of its fields.");
    Ok(quote! {
        #[doc = #documentation]
        #[derive(Clone, Copy)]
        #visibility struct #twin<#(#holders),*> { #(#declarations),* }

        #[allow(clippy::all, clippy::pedantic, clippy::restriction)]
        unsafe impl #bounded ::warploom::plumbing::Assemble for #lasting #clause {
            const FIELDS: &'static [&'static str] = &[#(#labels),*];

            #[inline(always)]
            unsafe fn assemble<WarploomValues>(#values: WarploomValues) -> Self {
                #unpacking
                Self { #(#field_names: #names),* }
            }
        }

        #[allow(refining_impl_trait, clippy::all, clippy::pedantic, clippy::restriction)]
        impl #twin_bounded ::warploom::Arg<fn(#elided)> for #twin<#(#held),*> #clause {
            #[inline]
            fn binding(self) -> impl ::warploom::Binding<fn(#elided)> {
                let #local = #bindings;
                unsafe { ::warploom::plumbing::Fields::<#lasting, _, fn(#elided)>::new(#local) }
            }
        }
    })
}
