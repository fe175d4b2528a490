//! Builds one function's twin, which calls it and pairs the result with a closure that describes it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse_quote;
use syn::spanned::Spanned;
use syn::{Attribute, Block, Error, FnArg, GenericParam, Ident, ItemFn, Result, ReturnType, Signature, Type};

use super::bounds::Closures;
use super::{Native, Options, hidden};
use crate::body::{self, Slots};

/// The name of a method's twin. It is what rustc says is missing when a kernel calls an unmarked method.
pub(crate) fn twin_name(name: &Ident) -> Ident {
    format_ident!("{}_on_device", name, span = name.span())
}

fn argument(position: usize) -> Ident {
    format_ident!("argument{position}", span = Span::mixed_site())
}

/// The attributes of a twin: those of its function that decide whether it exists and whom it blames.
pub(super) fn attributes(original: &[Attribute]) -> TokenStream {
    let kept = original.iter().filter(|a| a.path().is_ident("cfg") || a.path().is_ident("track_caller"));
    quote!(#(#kept)* #[doc(hidden)] #[allow(warnings, clippy::all, clippy::pedantic, clippy::restriction)])
}

/// `signature` with a plain name for each parameter.
pub(super) fn plain(signature: &Signature) -> Signature {
    let mut plain = signature.clone();
    for (position, input) in plain.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) if receiver.reference.is_none() => receiver.mutability = None,
            FnArg::Receiver(_) => {}
            FnArg::Typed(typed) => {
                let name = argument(position);
                (typed.attrs, *typed.pat) = (Vec::new(), parse_quote!(#name));
            }
        }
    }
    plain
}

/// The signature of the twin of a function.
pub(super) fn signature(original: &Signature, name: Ident) -> Result<Signature> {
    let refusal = [
        original.constness.map(|token| (token.span, "be `const`; compute the value in a `const` item")),
        original.asyncness.map(|token| (token.span, "be `async`")),
        original.abi.as_ref().map(|abi| (abi.span(), "be `extern`")),
    ];
    if let Some((span, what)) = refusal.into_iter().flatten().next() {
        return Err(Error::new(span, format!("a function that runs on a device cannot {what}")));
    }
    let result = match &original.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(::warploom::lang::hidden::Never),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let opaque = body::is_opaque(&original.output).then(|| quote!(true));
    let output = parse_quote!(-> ::warploom::lang::Call<#result, impl ::warploom::lang::Callee, #opaque>);
    Ok(Signature { ident: name, output, ..plain(original) })
}

/// A function with a body, wherever it stands.
pub(super) struct Marked<'a> {
    pub attributes: &'a mut Vec<Attribute>,
    pub signature: &'a mut Signature,
    pub block: &'a mut Block,
}

/// How a twin is declared.
pub(super) struct Site<'a> {
    pub name: Ident,
    /// The prefix by which it reaches its function, such as `Self::`.
    pub owner: TokenStream,
    pub visibility: &'a syn::Visibility,
    /// Whether its item may compute in `f16` or `bf16`.
    pub halves: bool,
}

impl Marked<'_> {
    /// Rewrites the function for the CPU, and returns its twin.
    pub(super) fn twin(self, site: &Site, outer: &Closures, options: &Options) -> Result<TokenStream> {
        let Site { name, owner, visibility, halves } = site;
        let closures = outer.with(&mut self.signature.generics);
        let (twin, twin_attributes) = (signature(self.signature, name.clone())?, attributes(self.attributes));
        let hidden = hidden(Span::call_site());
        let slot = |name: String, span| Ident::new(&format!("__{name}"), span);
        let describe = |slot: &Ident, ty: &Type| match closures.hides(ty) {
            true => Closures::open(ty),
            false => quote_spanned!(ty.span()=> ::warploom::lang::hidden::type_of(#slot)),
        };

        let (mut values, mut parameters, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for (position, input) in self.signature.inputs.iter().enumerate() {
            let (value, ty) = match input {
                FnArg::Receiver(receiver) => (receiver.self_token.to_token_stream(), &receiver.ty),
                FnArg::Typed(typed) => (argument(position).to_token_stream(), &typed.ty),
            };
            parameters.push(slot(format!("parameter{position}"), ty.span()));
            types.push(describe(&parameters[position], ty));
            values.push(value);
        }
        let result = slot("returns".into(), self.signature.output.span());
        let result_type = match &self.signature.output {
            ReturnType::Default => quote!(#hidden::type_of(#result)),
            ReturnType::Type(_, ty) => describe(&result, ty),
        };

        let function = &self.signature.ident;
        let body = match &options.native {
            Some(Native::Intrinsic(name)) => {
                let (name, context) =
                    (name.as_ref().map_or(function.to_string(), |name| name.value()), options.context);
                quote!(#hidden::Body::Intrinsic { name: #name, context: #context })
            }
            Some(Native::Math(name)) => quote!(#hidden::Body::Math(#name)),
            Some(Native::Builtin(builtin)) => quote!(#hidden::Body::Builtin(#hidden::Builtin::#builtin)),
            None => {
                let blames_caller = self.attributes.iter().any(|attribute| attribute.path().is_ident("track_caller"));
                // The rewritten body holds forms that its author did not choose.
                self.attributes.push(parse_quote!(#[allow(
                    clippy::blocks_in_conditions, clippy::double_parens, clippy::match_single_binding,
                    clippy::needless_lifetimes, clippy::neg_cmp_op_on_partial_ord, clippy::nonminimal_bool,
                    clippy::question_mark, clippy::unit_arg, clippy::while_let_loop, clippy::let_and_return,
                    clippy::match_like_matches_macro, clippy::redundant_pattern_matching, clippy::useless_format,
                    clippy::assign_op_pattern, clippy::redundant_closure, unused_braces
                )]));
                body::record(
                    self.signature,
                    self.block,
                    &Slots { parameters: &parameters, result: &result },
                    blames_caller,
                    *halves,
                )?
            }
        };
        if !self
            .attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("inline") || attribute.path().is_ident("cold"))
        {
            // Only code that is inlined into its kernel's loop gets that loop's instruction set, and can vectorise.
            self.attributes.push(parse_quote!(#[cfg_attr(debug_assertions, inline)]));
            self.attributes.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
        }

        let generics = self.signature.generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            GenericParam::Const(parameter) => Some(&parameter.ident),
            GenericParam::Lifetime(_) => None,
        });
        let (unsafety, value) =
            (self.signature.unsafety.map(|_| quote!(unsafe)), slot("value".into(), Span::call_site()));
        Ok(quote! {
            #twin_attributes
            #[inline(always)]
            #visibility #twin {
                #(let #parameters = #hidden::slot_of(&#values);)*
                let #value = #unsafety { #owner #function::<#(#generics),*>(#(#values),*) };
                let #result = #hidden::slot_of(&#value);
                #hidden::pair(#value, move || #hidden::function([#(#types),*], #result_type, #body))
            }
        })
    }
}

/// A free function's twin is `name::on_device`: an enum shares its name, so that one `use` brings both.
pub(super) fn free_function(mut function: ItemFn, options: &Options) -> Result<TokenStream> {
    let conditions: Vec<_> = function.attrs.iter().filter(|a| a.path().is_ident("cfg")).cloned().collect();
    let (name, visibility, halves) =
        (function.sig.ident.clone(), function.vis.clone(), body::may_have_halves(&function));
    let marked = Marked { attributes: &mut function.attrs, signature: &mut function.sig, block: &mut function.block };
    let site = Site { name: Ident::new("on_device", name.span()), owner: quote!(), visibility: &visibility, halves };
    let twin = marked.twin(&site, &Closures::default(), options)?;
    Ok(quote! {
        #function
        #(#conditions)*
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility enum #name {}
        #(#conditions)*
        impl #name { #twin }
    })
}
