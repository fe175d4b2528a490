//! What `#[kernel]` and `#[derive(Argument)]` share: the way from a parameter's type to its argument and back.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Ident, Result, Type};

/// Removes a marker such as `#[index]`, and says whether it was there.
pub(crate) fn take_marker(attributes: &mut Vec<Attribute>, name: &str) -> Result<bool> {
    let markers: Vec<_> = attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect();
    markers.iter().try_for_each(|marker| marker.meta.require_path_only().map(drop))?;
    Ok(!markers.is_empty())
}

/// A parameter, or a field, that a caller supplies.
pub(crate) struct Supplied {
    /// Its type in the kernel, with no lifetime named.
    pub ty: Type,
    pub constant: bool,
}

impl Supplied {
    /// The `F` of its `Arg<F>`.
    ///
    /// A slice has a stand-in, because with `T` still to be inferred, `&T` would match `&[T]` as well.
    fn signature(&self) -> TokenStream {
        let ty = &self.ty;
        if let Type::Reference(reference) = bare(ty)
            && reference.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident == "_")
            && let Type::Slice(slice) = bare(&reference.elem)
        {
            let (marker, element) =
                (if reference.mutability.is_some() { quote!(SliceMut) } else { quote!(Slice) }, &slice.elem);
            return quote_spanned!(ty.span()=> fn(::warploom::#marker<#element>));
        }
        quote_spanned!(ty.span()=> fn(#ty))
    }

    /// The trait that an argument must implement.
    pub fn bound(&self) -> TokenStream {
        let signature = self.signature();
        quote_spanned!(self.ty.span()=> ::warploom::Arg<#signature>)
    }

    /// The binding of the argument `value`.
    pub fn binding(&self, value: impl ToTokens) -> TokenStream {
        let signature = self.signature();
        let value = if self.constant { quote!(::warploom::Constant(#value)) } else { value.into_token_stream() };
        quote_spanned!(self.ty.span()=> ::warploom::Arg::<#signature>::binding(#value))
    }
}

/// A type without the parentheses, or the invisible ones of a macro, around it.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        other => other,
    }
}

/// Nested pairs that end in `()`, as an expression, a pattern or a type.
pub(crate) fn list(items: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// Names for `count` values, and the statement that takes them out of the list `values`.
pub(crate) fn unpack(count: usize, values: &Ident) -> (Vec<Ident>, TokenStream) {
    let names: Vec<_> = (0..count).map(|number| Ident::new(&format!("value{number}"), Span::mixed_site())).collect();
    let pattern = list(names.iter());
    (names, quote!(let #pattern = unsafe { ::warploom::plumbing::reinterpret(#values) };))
}

/// The type and const parameters of `generics`, as the arguments of a turbofish.
pub(crate) fn generic_arguments(generics: &syn::Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(parameter) => Some(&parameter.ident),
        syn::GenericParam::Const(parameter) => Some(&parameter.ident),
        syn::GenericParam::Lifetime(_) => None,
    });
    names.collect()
}
