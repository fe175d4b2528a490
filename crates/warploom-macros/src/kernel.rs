//! `#[kernel]`: replaces a function by one that takes the caller's arguments and returns a launch of it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, ItemFn, Pat, Result, ReturnType, Type, Visibility};

use crate::binding::{Supplied, generic_arguments, list, take_marker, unpack};

/// A kernel's parameters.
#[derive(Default)]
struct Parameters {
    /// Of all, for errors.
    labels: Vec<String>,
    index: Option<(usize, Type)>,
    supplied: Vec<(Ident, Supplied)>,
}

impl Parameters {
    /// Reads them, and takes their markers off.
    fn take(function: &mut ItemFn) -> Result<Self> {
        let mut parameters = Self::default();
        for (position, input) in function.sig.inputs.iter_mut().enumerate() {
            let FnArg::Typed(input) = input else {
                return Err(Error::new_spanned(
                    input,
                    "a kernel is a free function; pass `self` as a struct parameter",
                ));
            };
            let (index, constant) =
                (take_marker(&mut input.attrs, "index")?, take_marker(&mut input.attrs, "constant")?);
            let name = match &*input.pat {
                Pat::Ident(pattern) => pattern.ident.clone(),
                pattern => {
                    format_ident!("parameter_{}", position + 1, span = Span::mixed_site().located_at(pattern.span()))
                }
            };
            parameters.labels.push(name.unraw().to_string());
            let ty = (*input.ty).clone();
            match (index, constant) {
                (true, true) => return Err(Error::new_spanned(input, "the `#[index]` cannot be `#[constant]`")),
                (true, _) if parameters.index.is_some() => {
                    return Err(Error::new_spanned(
                        input,
                        "a kernel has one `#[index]`; for several axes use an array",
                    ));
                }
                (true, _) => parameters.index = Some((position, ty)),
                _ if matches!(ty, Type::ImplTrait(_)) => {
                    return Err(Error::new_spanned(
                        ty,
                        "a kernel's parameter cannot be `impl Trait`; name a type parameter",
                    ));
                }
                _ => parameters.supplied.push((name, Supplied { ty, constant })),
            }
        }
        Ok(parameters)
    }
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut contract = false;
    let read_option = |option: syn::meta::ParseNestedMeta| {
        contract = option.path.is_ident("contract");
        if contract { Ok(()) } else { Err(option.error("the only option of #[kernel] is `contract`")) }
    };
    syn::meta::parser(read_option).parse2(options)?;

    let mut function: ItemFn = syn::parse2(item)?;
    if let Some(lifetime) = function.sig.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a kernel's borrows last for one call; leave their lifetimes out"));
    }
    let parameters = Parameters::take(&mut function)?;
    let mut generics = function.sig.generics.clone();
    crate::device::strengthen(&mut generics);
    let (clause, arguments) = (&generics.where_clause, generic_arguments(&generics));

    // The wrapper is the item that callers see. Lint levels on it also cover the function inside.
    let attributes =
        function.attrs.extract_if(.., |attribute| !attribute.path().is_ident("inline")).collect::<Vec<_>>();
    function.attrs.clear();
    let visibility = std::mem::replace(&mut function.vis, Visibility::Inherited);
    let (name, unsafety) = (&function.sig.ident, function.sig.unsafety);
    let output = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let inputs = parameters.supplied.iter().map(|(name, supplied)| {
        let (ty, bound) = (&supplied.ty, supplied.bound());
        if supplied.constant { quote!(#name: #ty) } else { quote_spanned!(ty.span()=> #name: impl #bound) }
    });
    let bindings = list(parameters.supplied.iter().map(|(name, supplied)| supplied.binding(name)));
    let (body, local) =
        (body(&function, &generics, &parameters, &output, contract), Ident::new("bindings", Span::mixed_site()));
    let (fn_token, generic_parameters) = (function.sig.fn_token, &generics.params);
    Ok(quote! {
        #(#attributes)*
        #[inline]
        #[allow(clippy::too_many_arguments, clippy::used_underscore_binding, clippy::multiple_bound_locations)]
        #visibility #unsafety #fn_token #name<#generic_parameters>(#(#inputs),*)
            -> ::warploom::Launch<impl ::warploom::Kernel<Output = #output>>
        #clause
        {
            // Outside the block, where the function cannot hide a parameter of the same name.
            let #local = #bindings;
            {
                #[::warploom::device]
                #[inline(always)]
                #function

                #body

                unsafe { ::warploom::plumbing::launch::<WarploomBody<#(#arguments),*>, _>(#local) }
            }
        }
    })
}

/// A type that stands for the function with its own generics, and none of its caller's.
fn body(
    function: &ItemFn,
    generics: &syn::Generics,
    parameters: &Parameters,
    output: &TokenStream,
    contract: bool,
) -> TokenStream {
    let (name, labels, arguments) = (&function.sig.ident, &parameters.labels, generic_arguments(generics));
    let label = name.unraw().to_string();
    let (index, values) = (Ident::new("index", Span::mixed_site()), Ident::new("values", Span::mixed_site()));
    let (mut passed, unpacking) = unpack(parameters.supplied.len(), &values);
    let (index_position, index_type) = match &parameters.index {
        Some((position, ty)) => {
            passed.insert(*position, index.clone());
            (quote!(::core::option::Option::Some(#position)), ty.to_token_stream())
        }
        None => (quote!(::core::option::Option::None), quote!(())),
    };
    let nevers = labels.iter().map(|_| quote!(::warploom::lang::never()));
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let (bounded, _, clause) = generics.split_for_impl();
    quote! {
        struct WarploomBody #bounded (::core::marker::PhantomData<fn() -> (#(*const #types,)*)>) #clause;

        #[allow(unused_unsafe, unused_variables, clippy::all, clippy::pedantic, clippy::restriction)]
        unsafe impl #bounded ::warploom::plumbing::Body for WarploomBody<#(#arguments),*> #clause {
            type Index = #index_type;
            type Output = #output;

            #[inline(always)]
            fn definition() -> &'static ::warploom::plumbing::Definition {
                static DEFINITION: ::warploom::plumbing::Definition =
                    ::warploom::plumbing::Definition::new(#label, &[#(#labels),*], #index_position, #contract);
                &DEFINITION
            }

            fn tree() -> ::warploom::plumbing::Function {
                ::warploom::lang::tree_of(|| unsafe { #name::on_device::<#(#arguments),*>(#(#nevers),*) })()
            }

            // Unoptimised, each inlined copy would have its own locals on the stack.
            #[cfg_attr(debug_assertions, inline)]
            #[cfg_attr(not(debug_assertions), inline(always))]
            unsafe fn call<WarploomValues>(#index: Self::Index, #values: WarploomValues) -> Self::Output {
                #unpacking
                unsafe { #name::<#(#arguments),*>(#(#passed),*) }
            }
        }
    }
}
