//! Rewrites conveniences into the smaller Rust that the recorder reads. Every device runs the rewritten form.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Expr, Ident, Pat, RangeLimits, Result, Stmt, parse_quote_spanned};

use super::expression::bare;
use super::{message, operator, temporary};
use crate::device::hidden;

/// The standard library's free functions that have a counterpart for devices.
const STANDARD: [&str; 7] = [
    "mem::swap",
    "mem::replace",
    "cmp::min",
    "cmp::max",
    "array::from_fn",
    "slice::from_raw_parts",
    "slice::from_raw_parts_mut",
];

#[derive(Default)]
struct Desugar {
    error: Option<Error>,
}

pub(super) fn block(block: &mut Block) -> Result<()> {
    let mut desugar = Desugar::default();
    desugar.visit_block_mut(block);
    desugar.error.map_or(Ok(()), Err)
}

/// Gives the closure that ends a `-> impl Fn(A, B)` function those parameter types, which its typed copy cannot infer.
pub(super) fn annotate_returned_closure(result: &syn::ReturnType, block: &mut Block) {
    if let syn::ReturnType::Type(_, ty) = result
        && let syn::Type::ImplTrait(opaque) = &**ty
        && let Some(syn::TypeParamBound::Trait(bound)) = opaque.bounds.first()
        && let Some(syn::PathArguments::Parenthesized(call)) = bound.path.segments.last().map(|last| &last.arguments)
        && let Some(Stmt::Expr(Expr::Closure(closure), None)) = block.stmts.last_mut()
    {
        for (input, ty) in
            closure.inputs.iter_mut().zip(&call.inputs).filter(|(input, _)| !matches!(input, Pat::Type(_)))
        {
            *input = Pat::Type(parse_quote_spanned!(input.span()=> #input: #ty));
        }
    }
}

impl VisitMut for Desugar {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if attribute.path().is_ident("cfg") {
            self.error.get_or_insert(Error::new_spanned(attribute, "in device code, write `if cfg!(..)`"));
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = statement {
            *statement =
                Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs: attrs.clone(), mac: mac.clone() }), *semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Macro(call) = expr {
            call.attrs.iter_mut().for_each(|attribute| self.visit_attribute_mut(attribute));
            match message::expand(&call.mac, self) {
                Ok(Some(expanded)) => *expr = expanded,
                Ok(None) => {}
                Err(error) => drop(self.error.get_or_insert(error)),
            }
            return;
        }
        if let Expr::ForLoop(repeat) = expr
            && let Some(counted) = count(repeat)
        {
            *expr = counted;
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Some(simpler) = simplify(expr) {
            *expr = simpler;
        }
    }
}

/// The simpler form of an expression whose parts are already simple.
fn simplify(expr: &mut Expr) -> Option<Expr> {
    match expr {
        Expr::While(syn::ExprWhile { attrs, label, while_token, cond, body }) => {
            Some(parse_quote_spanned! {while_token.span=>
                #(#attrs)* #label loop { if #cond #body else { break; } }
            })
        }
        Expr::ForLoop(repeat) => for_loop(repeat),
        Expr::Try(syn::ExprTry { expr, question_token, .. }) => {
            let value = temporary("value", question_token.span);
            Some(parse_quote_spanned! {question_token.span=> match #expr {
                ::core::option::Option::Some(#value) => #value,
                ::core::option::Option::None => return ::core::option::Option::None,
            }})
        }
        // The standard inclusive range hides its fields.
        Expr::Range(syn::ExprRange { start: Some(start), limits: RangeLimits::Closed(token), end, .. }) => {
            let hidden = hidden(token.span());
            Some(parse_quote_spanned!(token.span()=> #hidden::through(#start, #end)))
        }
        Expr::Path(syn::ExprPath { path, qself: None, .. }) if path.segments.len() == 3 => {
            let (root, last) = (&path.segments[0].ident, &path.segments[2]);
            let name = format!("{}::{}", path.segments[1].ident, last.ident);
            let hidden = hidden(root.span());
            ((root == "std" || root == "core") && STANDARD.contains(&name.as_str()))
                .then(|| parse_quote_spanned!(root.span()=> #hidden::#last))
        }
        Expr::Assign(syn::ExprAssign { left, eq_token, right, .. }) if destructures(left) => {
            let mut assignments = Vec::new();
            let pattern = destructure(left, &mut assignments);
            Some(parse_quote_spanned!(eq_token.span=> { let #pattern = #right; #(#assignments;)* }))
        }
        Expr::Assign(syn::ExprAssign { left, eq_token, right, .. }) => {
            let indices = hoist_indices(left);
            (!indices.is_empty()).then(|| value_first(left, eq_token, right, &indices))
        }
        // For primitives Rust evaluates the value before the place, and otherwise after. Generic code gets one order.
        Expr::Binary(syn::ExprBinary { left, op, right, .. }) if operator::updates(op) && !is_plain(left) => {
            let indices = hoist_indices(left);
            Some(value_first(left, op, right, &indices))
        }
        Expr::Reference(syn::ExprReference { mutability: Some(token), expr: place, .. }) => {
            let indices = hoist_indices(place);
            (!indices.is_empty()).then(|| parse_quote_spanned!(token.span=> { #(#indices)* &mut #place }))
        }
        _ => None,
    }
}

/// Makes plain counted loops of `(a..b).rev()` and of `a..=2`, so that the translator can unroll them.
fn count(repeat: &syn::ExprForLoop) -> Option<Expr> {
    let syn::ExprForLoop { attrs, label, for_token, pat, expr, body, .. } = repeat;
    let (range, reversed) = match bare(expr) {
        Expr::MethodCall(call) if call.method == "rev" && call.args.is_empty() => (bare(&call.receiver), true),
        other => (other, false),
    };
    let Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) = range else { return None };
    let (span, hidden) = (for_token.span, hidden(for_token.span));
    let end = match (limits, bare(end)) {
        // Every integer type has the next number.
        (RangeLimits::Closed(_), Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(last), .. })) => {
            let next = last.base10_parse::<i8>().ok()?.checked_add(1)?;
            syn::LitInt::new(&format!("{next}{}", last.suffix()), last.span()).to_token_stream()
        }
        (RangeLimits::HalfOpen(_), _) if reversed => end.to_token_stream(),
        _ => return None,
    };
    if !reversed {
        return Some(parse_quote_spanned!(span=> #(#attrs)* #label for #pat in #start..#end #body));
    }
    let [low, high, counter] = ["low", "high", "counter"].map(|name| temporary(name, span));
    Some(parse_quote_spanned! {span=> match (#start, #end) {
        (#low, #high) => {
            #(#attrs)* #label for #counter in #low..#high {
                let #pat = #hidden::mirrored(#counter, #low, #high);
                #body
            }
        }
    }})
}

fn for_loop(repeat: &mut syn::ExprForLoop) -> Option<Expr> {
    *repeat.expr = bare(&repeat.expr).clone();
    let syn::ExprForLoop { attrs, label, for_token, pat, expr, body, .. } = repeat;
    if matches!(**expr, Expr::Range(syn::ExprRange { start: Some(_), end: Some(_), .. })) {
        return None;
    }
    let (iterator, item) = (temporary("iterator", for_token.span), temporary("item", for_token.span));
    Some(parse_quote_spanned! {for_token.span=> match ::warploom::lang::IntoIterate::into_iter(#expr) {
        mut #iterator => {
            #(#attrs)* #[finite] #label loop {
                let ::core::option::Option::Some(#item) = ::warploom::lang::Iterate::next(&mut #iterator) else { break };
                let #pat = #item;
                #body
            }
        }
    }})
}

/// Whether naming a place runs no code.
fn is_plain(place: &Expr) -> bool {
    match bare(place) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_plain(&field.base),
        Expr::Unary(unary) => is_plain(&unary.expr),
        _ => false,
    }
}

fn value_first(place: &Expr, operator: &impl ToTokens, right: &Expr, indices: &[TokenStream]) -> Expr {
    let value = temporary("value", operator.span());
    parse_quote_spanned!(operator.span()=> { let #value = #right; #(#indices)* #place #operator #value; })
}

pub(super) fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// Moves the indices of a place that read the place's own variable, as in `a[a.len() - 1]`, into `let` statements.
/// Checked indexing borrows the array first, which Rust's own does not.
fn hoist_indices(place: &mut Expr) -> Vec<TokenStream> {
    fn visit(place: &mut Expr, hoisted: &mut Vec<TokenStream>) -> Option<Ident> {
        match place {
            Expr::Path(path) => path.path.get_ident().cloned(),
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Field(syn::ExprField { base: expr, .. }) => visit(expr, hoisted),
            Expr::Index(syn::ExprIndex { expr, index, bracket_token, .. }) => {
                let root = visit(expr, hoisted)?;
                if mentions(index.to_token_stream(), &root) {
                    let span = bracket_token.span.join();
                    let name = temporary(&format!("index{}", hoisted.len()), span);
                    hoisted.push(quote_spanned!(span=> let #name = #index;));
                    **index = parse_quote_spanned!(span=> #name);
                }
                Some(root)
            }
            _ => None,
        }
    }
    let mut hoisted = Vec::new();
    visit(place, &mut hoisted);
    hoisted
}

fn destructures(left: &Expr) -> bool {
    matches!(left, Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_))
}

/// Turns the left of `(a, b) = …` into a pattern, and the assignments that follow it.
fn destructure(left: &Expr, assignments: &mut Vec<Expr>) -> TokenStream {
    let mut parts = |parts: &syn::punctuated::Punctuated<Expr, _>| -> Vec<_> {
        parts.iter().map(|part| destructure(part, assignments)).collect()
    };
    match left {
        Expr::Tuple(tuple) => {
            let parts = parts(&tuple.elems);
            quote!((#(#parts,)*))
        }
        Expr::Array(array) => {
            let parts = parts(&array.elems);
            quote!([#(#parts),*])
        }
        Expr::Infer(_) | Expr::Range(_) => left.to_token_stream(),
        _ => {
            let name = temporary(&format!("part{}", assignments.len()), Span::call_site());
            let mut assignment = parse_quote_spanned!(left.span()=> #left = #name);
            assignments.push(simplify(&mut assignment).unwrap_or(assignment));
            name.to_token_stream()
        }
    }
}
