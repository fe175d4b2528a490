//! Adds the bounds that let generic code describe itself, and tells closures, which cannot, from other types.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse_quote;
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Generics, Ident, Path, PathArguments, Token, Type, TypeParamBound, WherePredicate};

type Bounds = Punctuated<TypeParamBound, Token![+]>;

const OPERATORS: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// For one of the standard operator traits, its counterpart that has the twins.
pub(super) fn operator_twin(path: &Path) -> Option<Path> {
    let mut last = path.segments.last()?.clone();
    let name = last.ident.to_string();
    let is_operator = OPERATORS.contains(&name.strip_suffix("Assign").unwrap_or(&name))
        || ["Neg", "Not", "PartialEq", "PartialOrd", "Index", "IndexMut"].contains(&name.as_str());
    if let PathArguments::AngleBracketed(arguments) = &mut last.arguments {
        let types = arguments.args.iter().filter(|argument| matches!(argument, GenericArgument::Type(_)));
        arguments.args = types.cloned().collect();
    }
    is_operator.then(|| parse_quote!(::warploom::lang::ops::#last))
}

fn traits(bounds: &Bounds) -> impl Iterator<Item = &Path> {
    bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(&bound.path),
        _ => None,
    })
}

fn is_callable(bounds: &Bounds) -> bool {
    traits(bounds)
        .any(|path| path.segments.last().is_some_and(|s| matches!(s.arguments, PathArguments::Parenthesized(_))))
}

/// Makes the bounds of a type that is not a closure enough for device code.
pub(super) fn strengthen(bounds: &mut Bounds) {
    let twins: Vec<_> = traits(bounds).filter_map(operator_twin).collect();
    bounds.extend(twins.into_iter().map(|twin| -> TypeParamBound { parse_quote!(#twin) }));
    bounds.push(parse_quote!(::warploom::lang::DeviceType));
}

/// The type parameters in scope that are closures.
#[derive(Clone, Default)]
pub(super) struct Closures(Vec<Ident>);

impl Closures {
    /// Strengthens the bounds in `generics`, and adds its closures to these.
    pub(super) fn with(&self, generics: &mut Generics) -> Closures {
        let mut closures = self.clone();
        let mut settled = Vec::new();
        let mut predicates: Vec<_> = (generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates))
            .filter_map(|predicate| match predicate {
                WherePredicate::Type(predicate) => Some(predicate),
                _ => None,
            })
            .collect();
        let name = |ty: &Type| syn::parse2::<Ident>(ty.to_token_stream()).ok();
        closures.0.extend(predicates.iter().filter(|p| is_callable(&p.bounds)).filter_map(|p| name(&p.bounded_ty)));
        for parameter in &generics.params {
            match parameter {
                syn::GenericParam::Type(ty) if is_callable(&ty.bounds) => closures.0.push(ty.ident.clone()),
                _ => {}
            }
        }
        for predicate in predicates.iter_mut().filter(|predicate| !closures.hides(&predicate.bounded_ty)) {
            strengthen(&mut predicate.bounds);
            settled.extend(name(&predicate.bounded_ty));
        }
        for parameter in generics.type_params_mut().filter(|parameter| !closures.0.contains(&parameter.ident)) {
            if !parameter.bounds.is_empty() || !settled.contains(&parameter.ident) {
                strengthen(&mut parameter.bounds);
            }
        }
        closures
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a type has no description, because it is or holds a closure.
    pub(super) fn hides(&self, ty: &Type) -> bool {
        self.mentioned_in(ty.to_token_stream()) || matches!(ty, Type::Never(_))
    }

    fn mentioned_in(&self, tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(ident) => ident == "impl" || self.0.contains(&ident),
            TokenTree::Group(group) => self.mentioned_in(group.stream()),
            _ => false,
        })
    }

    /// The description of a type that [`Closures::hides`]: only its references.
    pub(super) fn open(ty: &Type) -> TokenStream {
        match ty {
            Type::Reference(reference) => {
                let (target, mutable) = (Closures::open(&reference.elem), reference.mutability.is_some());
                quote::quote!(#target.reference(#mutable))
            }
            _ => quote::quote!(::warploom::lang::hidden::Type::Inferred),
        }
    }
}
