//! Reads a function's body once, and makes three things of it.
//!
//! - The body itself, rewritten in place for the CPU: calls go to twins, and indexing and division report faults.
//! - A syntax tree, for the translator.
//! - A *typed copy*: the same code, never run, in which values pass through zero-sized slots. rustc infers each slot's
//!   type, and reading the slots afterwards gives the types, constants and callees that the tree refers to. The copy
//!   starts with `loop {}`, so it is type-checked but not borrow-checked.

mod call;
mod control;
mod desugar;
mod expression;
mod message;
mod operator;
mod pattern;

use std::collections::BTreeSet;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, FnArg, Ident, Result, Signature, parse_quote};
use warploom_syntax::{Expr, Item, Label, Local, Pattern, Position, Tree};

use crate::device::hidden;
use desugar::mentions;

/// The slots that hold the types of a function's parameters and result.
pub(crate) struct Slots<'a> {
    pub parameters: &'a [Ident],
    pub result: &'a Ident,
}

/// An expression in the typed copy and in the tree.
type Recorded = (TokenStream, Expr);

/// A loop or labelled block that `break` can name.
struct Breakable {
    name: Option<Ident>,
    label: Label,
    is_loop: bool,
}

/// A closure that is being read.
struct OpenClosure {
    /// The locals before this one are outside it.
    first_local: Local,
    captures: BTreeSet<Local>,
}

struct Recorder {
    result: Ident,
    slots: Vec<Ident>,
    /// The expression that reads each item from its slot.
    items: Vec<TokenStream>,
    locals: Vec<String>,
    /// The names in scope, innermost last.
    scope: Vec<(Ident, Local)>,
    closures: Vec<OpenClosure>,
    breakables: Vec<Breakable>,
    labels: Label,
    /// Statements that the typed copy needs before the current one: patterns cannot hold their own slots.
    pending: Vec<TokenStream>,
    /// Whether an operand might be an `f16` or `bf16`.
    halves: bool,
    index: operator::Index,
}

/// Rewrites `block` for the CPU, and returns an expression that describes it.
pub(crate) fn record(
    signature: &Signature,
    block: &mut Block,
    slots: &Slots,
    blames_caller: bool,
    halves: bool,
) -> Result<TokenStream> {
    desugar::block(block)?;
    let hidden = hidden(Span::call_site());
    let mut recorder = Recorder {
        result: slots.result.clone(),
        slots: Vec::new(),
        items: Vec::new(),
        locals: Vec::new(),
        scope: Vec::new(),
        closures: Vec::new(),
        breakables: Vec::new(),
        labels: 0,
        pending: Vec::new(),
        halves,
        index: operator::Index::Outside,
    };
    // The typed copy's closures are not the function's, so neither is a result that hides one.
    if is_opaque(&signature.output) {
        recorder.result = recorder.slot(Span::call_site());
        desugar::annotate_returned_closure(&signature.output, block);
    }
    let (mut patterns, mut parameters) = (Vec::new(), Vec::new());
    for input in &signature.inputs {
        let (typed, tree) = match input {
            FnArg::Receiver(receiver) => {
                let local = recorder.declare(&Ident::from(receiver.self_token));
                let mutable = receiver.reference.is_none() && receiver.mutability.is_some();
                let this = this();
                (quote!(#this), Pattern::Bind { local, mutable, by_reference: false, inner: None })
            }
            FnArg::Typed(typed) => recorder.pattern(&typed.pat, false)?,
        };
        patterns.push(typed);
        parameters.push(tree);
    }
    let (typed, body) = recorder.block(block, None)?;
    let methods: syn::Stmt = parse_quote!(#[allow(unused_imports)] use #hidden::methods::*;);
    block.stmts.insert(0, methods.clone());

    let Recorder { result, slots: own, items, locals, pending, .. } = recorder;
    let tree = Tree { name: signature.ident.to_string(), locals, parameters, body, blames_caller };
    let (syntax, given) = (Literal::byte_string(&tree.encode()), slots.parameters);
    let unsafety = signature.unsafety.map(|_| quote!(unsafe));
    Ok(quote!({
        #methods
        #(let #own = #hidden::slot();)*
        if false {
            loop {}
            #(#pending)*
            #(let #patterns = #hidden::value_of(#given);)*
            #hidden::tie(#result, #unsafety #typed);
        }
        #hidden::tree(::core::file!(), #syntax, &[#(#items),*])
    }))
}

/// Whether a function's result holds an `impl Trait`.
pub(crate) fn is_opaque(result: &syn::ReturnType) -> bool {
    mentions(result.to_token_stream(), &Ident::new("impl", Span::call_site()))
}

/// Whether an item names `f16` or `bf16`, or a trait that they have. A type that it misses only runs more slowly.
pub(crate) fn may_have_halves(item: &impl ToTokens) -> bool {
    let (item, names) = (item.to_token_stream(), ["f16", "bf16", "Number", "Ordered", "Field", "Real"]);
    names.iter().any(|name| mentions(item.clone(), &Ident::new(name, Span::call_site())))
}

/// What stands for `self` in the typed copy.
fn this() -> Ident {
    Ident::new("this", Span::mixed_site())
}

/// A name that the user's code cannot see or hide.
fn temporary(name: &str, span: Span) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site().located_at(span))
}

fn position(span: Span) -> Position {
    let span = span.unwrap();
    Position { line: span.line() as u32, column: span.column() as u32 }
}

/// Whether two names come from the same `macro_rules!` expansion, which only a span's debug form shows.
fn same_expansion(first: &Ident, second: &Ident) -> bool {
    let expansion = |ident: &Ident| format!("{:?}", ident.span()).split(' ').next().map(str::to_owned);
    expansion(first) == expansion(second)
}

impl Recorder {
    fn slot(&mut self, span: Span) -> Ident {
        // With a macro's own span, rustc would move an error about the slot to the attribute.
        let slot = Ident::new(&format!("__slot{}", self.slots.len()), span);
        self.slots.push(slot.clone());
        slot
    }

    /// A new slot, and the item that the function `reader` makes of it. A type that it refuses is an error at `span`.
    fn item(&mut self, reader: &str, span: Span) -> (Ident, Item) {
        let (slot, reader) = (self.slot(span), Ident::new(reader, span));
        self.items.push(quote_spanned!(span=> ::warploom::lang::hidden::item::#reader(#slot)));
        (slot, self.items.len() as Item - 1)
    }

    /// Passes `typed` through a slot whose type becomes an item.
    fn typed(&mut self, typed: TokenStream, span: Span) -> (TokenStream, Item) {
        let ((slot, item), hidden) = (self.item("ty", span), hidden(span));
        (quote_spanned!(span=> #hidden::tie(#slot, #typed)), item)
    }

    /// Has rustc evaluate `value`, which must be constant.
    fn constant(&mut self, value: &impl ToTokens, span: Span) -> (TokenStream, Item) {
        let ((slot, item), hidden) = (self.item("constant", span), hidden(span));
        (quote_spanned!(span=> #hidden::constant(#slot, || const { #value })), item)
    }

    fn declare(&mut self, name: &Ident) -> Local {
        let local = self.locals.len() as Local;
        self.locals.push(name.to_string());
        self.scope.push((name.clone(), local));
        local
    }

    /// The local that `name` means, which the open closures then capture.
    fn resolve(&mut self, name: &Ident) -> Option<Local> {
        let mut candidates = self.scope.iter().rev().filter(|(declared, _)| declared == name);
        let innermost = candidates.clone().next();
        let local = candidates.find(|(declared, _)| same_expansion(declared, name)).or(innermost)?.1;
        for closure in self.closures.iter_mut().filter(|closure| local < closure.first_local) {
            closure.captures.insert(local);
        }
        Some(local)
    }

    /// Runs `read`; the names that it declares end with it.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scope.len();
        let result = read(self);
        self.scope.truncate(outer);
        result
    }
}
