//! Records calls and closures. Both copies call a function's twin, so the CPU and a GPU cannot resolve it differently.

use std::collections::BTreeSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr as Syn, ExprPath, Ident, Pat, Result};
use warploom_syntax::{Closure, Expr, Local};

use super::expression::{Access, bare, refuse};
use super::{OpenClosure, Recorded, Recorder, position, temporary};
use crate::device::{hidden, twin_name};

const LOWER_CASE_TYPES: &str = "bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16 f32 f64 c32 c64";

/// Rust's naming convention is all that tells a macro a type from a module, or a constant from a variable.
pub(super) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// Whether a path names a type's function and not a free one.
fn is_associated(path: &ExprPath) -> bool {
    let is_type = |name: &Ident| is_capitalised(name) || LOWER_CASE_TYPES.split(' ').any(|ty| name == ty);
    path.qself.is_some() || path.path.segments.iter().nth_back(1).is_some_and(|owner| is_type(&owner.ident))
}

fn is_closure(expr: &Syn) -> bool {
    match bare(expr) {
        Syn::Reference(reference) => is_closure(&reference.expr),
        other => matches!(other, Syn::Closure(_)),
    }
}

/// The span of a piece of code's first token, which is where rustc says that a call is.
fn start(code: &impl ToTokens) -> Span {
    code.to_token_stream().into_iter().next().map_or(Span::call_site(), |token| token.span())
}

/// The twin of the function at `path`. An unmarked free function has none, and gets an error that says so.
fn twin_of(mut path: ExprPath, is_ours: bool, span: Span) -> TokenStream {
    let associated = is_associated(&path);
    let last = path.path.segments.last_mut().expect("a path has a segment");
    if associated {
        last.ident = twin_name(&last.ident);
        return path.to_token_stream();
    }
    let (arguments, twin) = (std::mem::take(&mut last.arguments), Ident::new("on_device", last.ident.span()));
    if is_ours {
        return quote_spanned!(span=> #path::#twin #arguments);
    }
    let hidden = hidden(span);
    quote_spanned!(span=> ({
        #[allow(unused_imports)]
        use {#hidden::unmarked::*, #path as __Callee};
        __Callee::#twin #arguments
    }))
}

/// Turns a call of a twin into the function's result. A method, unlike a function, leaves that free to be coerced.
fn unwrap_twin(expr: &mut Syn, span: Span) {
    *expr = Syn::Verbatim(quote_spanned!(span=> #expr.result()));
}

/// Makes the CPU inline the closures that a call is given, so that they share their kernel's instruction set.
fn inline_closures<'a>(arguments: impl IntoIterator<Item = &'a mut Syn>) {
    for argument in arguments {
        if let Syn::Closure(closure) = argument
            && !closure.attrs.iter().any(|attribute| attribute.path().is_ident("inline"))
        {
            closure.attrs.push(syn::parse_quote!(#[inline(always)]));
        }
    }
}

impl Recorder {
    /// Makes a closure of the function in `.map(f64::abs)` and its like, so that it is called as any other is.
    fn wrap_function(&mut self, call: &mut syn::ExprMethodCall) {
        let inputs = match (call.method.to_string().as_str(), call.args.len()) {
            ("map" | "for_each" | "filter" | "find" | "position" | "any" | "all" | "and_then", 1) => 1,
            ("reduce" | "min_by" | "max_by", 1) | ("fold", 2) => 2,
            _ => return,
        };
        let Some(argument) = call.args.last_mut() else { return };
        if let Syn::Path(function) = bare(argument)
            && function.path.segments.last().is_some_and(|last| !is_capitalised(&last.ident))
            && function.path.get_ident().is_none_or(|name| self.resolve(name).is_none())
        {
            let span = start(function);
            let names: Vec<_> = (0..inputs).map(|position| temporary(&format!("passed{position}"), span)).collect();
            *argument = syn::parse_quote_spanned!(span=> |#(#names),*| #function(#(#names),*));
        }
    }

    pub(super) fn method_call(&mut self, expr: &mut Syn) -> Result<Recorded> {
        let Syn::MethodCall(call) = expr else { unreachable!("the caller matched") };
        self.wrap_function(call);
        let (receiver, first) = self.place(&mut call.receiver, Access::Receive)?;
        let (rest, mut arguments) = self.all(&mut call.args)?;
        arguments.insert(0, first);
        inline_closures(&mut call.args);
        let span = call.method.span();
        call.method = twin_name(&call.method);
        let (slot, callee) = self.item("callee", span);
        let (method, turbofish) = (&call.method, &call.turbofish);
        let typed = quote_spanned!(span=> (#receiver).#method #turbofish(#(#rest),*).through(#slot));
        unwrap_twin(expr, span);
        Ok((typed, Expr::Call { callee, named: None, arguments, at: position(span) }))
    }

    pub(super) fn call(&mut self, expr: &mut Syn) -> Result<Recorded> {
        let Syn::Call(call) = expr else { unreachable!("the caller matched") };
        let path = match bare(&call.func) {
            Syn::Path(path) if path.path.get_ident().is_none_or(|name| self.resolve(name).is_none()) => path.clone(),
            _ => {
                let ((function, closure), (typed, arguments)) =
                    (self.boxed(&mut call.func)?, self.all(&mut call.args)?);
                return Ok((quote!((#function)(#(#typed),*)), Expr::CallClosure { closure, arguments }));
            }
        };
        let (span, last) = (start(&path), &path.path.segments.last().expect("a path has a segment").ident);
        let is_ours = path.path.segments.iter().nth_back(1).is_some_and(|module| module.ident == "hidden");
        if is_ours && (last == "fail" || last == "print") {
            return self.report(call, last == "fail", span);
        }
        // A variable can be written twice. A constant cannot, since it is read through a closure.
        let is_variable = |path: &ExprPath| path.path.get_ident().is_some_and(|name| !is_capitalised(name));
        let is_simple = |argument| matches!(bare(argument), Syn::Path(path) if is_variable(path));
        let simple: Vec<_> = call.args.iter().map(is_simple).collect();
        let has_closure = call.args.iter().any(is_closure);
        let ((typed, arguments), hidden) = (self.all(&mut call.args)?, hidden(span));
        if is_capitalised(last) {
            // Only a tuple struct or variant is also a pattern, so a capitalised function cannot pass for one.
            let (slot, ty) = self.item("ty", span);
            self.pending.push(quote_spanned!(span=> if let #path(..) = #hidden::value_of(#slot) {}));
            let typed = quote_spanned!(span=> #hidden::tie(#slot, #path(#(#typed),*)));
            return Ok((typed, Expr::Sequence { ty, values: arguments }));
        }

        inline_closures(&mut call.args);
        let twin = twin_of(path.clone(), is_ours, span);
        let (slot, callee) = self.item("callee", span);
        // A plain function can hide a glob import of a marked one but not its twin, so the two are compared. That
        // needs the arguments twice, and a closure is typed only where it is written.
        let (typed, named) = if is_associated(&path) || is_ours || has_closure {
            (quote_spanned!(span=> #twin(#(#typed),*).through(#slot)), None)
        } else {
            let (mut uses, mut bindings) = (Vec::new(), Vec::new());
            for (position, (typed, simple)) in typed.into_iter().zip(simple).enumerate() {
                let name = temporary(&format!("argument{position}"), span);
                bindings.extend((!simple).then(|| quote!(let #name = #typed;)));
                uses.push(if simple { typed } else { name.to_token_stream() });
            }
            let (function, named) = self.item("path", span);
            let plain = quote_spanned!(span=> #hidden::tie(#function, #path)(#(#uses),*));
            (quote_spanned!(span=> ({ #(#bindings)* #twin(#(#uses),*).beside(#plain).through(#slot) })), Some(named))
        };
        *call.func = Syn::Verbatim(twin);
        unwrap_twin(expr, span);
        Ok((typed, Expr::Call { callee, named, arguments, at: position(span) }))
    }

    /// A panic or print, which has become a call with a tuple of values and a closure that formats them on the host.
    fn report(&mut self, call: &mut syn::ExprCall, fatal: bool, span: Span) -> Result<Recorded> {
        let ((typed, values), (slot, format)) = (self.boxed(&mut call.args[0])?, self.item("format", span));
        let (hidden, closure) = (hidden(span), &call.args[1]);
        let typed = quote_spanned!(span=> #hidden::report(#slot, #typed, #closure));
        let typed = if fatal { quote_spanned!(span=> #hidden::leave(#typed)) } else { typed };
        Ok((typed, Expr::Report { fatal, values, format, at: position(span) }))
    }

    pub(super) fn closure(&mut self, closure: &mut syn::ExprClosure) -> Result<Recorded> {
        if closure.asyncness.is_some() {
            return refuse(closure, "asynchronous code");
        }
        self.closures.push(OpenClosure { first_local: self.locals.len() as Local, captures: BTreeSet::new() });
        let (mut inputs, mut bindings, mut parameters, mut types) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (typed, body) = self.scoped(|this| {
            for (position, input) in closure.inputs.iter().enumerate() {
                let name = temporary(&format!("input{position}"), input.span());
                let (pattern, annotation) = match input {
                    Pat::Type(syn::PatType { pat, ty, .. }) => (&**pat, Some(quote!(: #ty))),
                    _ => (input, None),
                };
                let ((pattern, tree), (value, ty)) =
                    (this.pattern(pattern, false)?, this.typed(quote!(#name), input.span()));
                inputs.push(quote!(#name #annotation));
                bindings.push(quote!(let #pattern = #value;));
                parameters.push(tree);
                types.push(ty);
            }
            this.expr(&mut closure.body)
        })?;
        let captures = self.closures.pop().expect("pushed above").captures.into_iter().collect();
        let syn::ExprClosure { lifetimes, capture, output, or1_token, .. } = closure;
        let typed = quote_spanned!(or1_token.span=> #lifetimes #capture |#(#inputs),*| #output { loop {} #(#bindings)* #typed });
        let closure = Box::new(Closure { moves: capture.is_some(), captures, parameters, types, body });
        Ok((typed, Expr::Closure { closure }))
    }
}
