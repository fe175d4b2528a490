//! Records blocks, branches, loops and jumps.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, BinOp, Error, Expr as Syn, Pat, Result, Stmt};
use warploom_syntax::{Arm, Expr, Label, Pattern};

use super::expression::{Access, refuse};
use super::{Breakable, Recorded, Recorder};
use crate::device::hidden;

/// Removes the attribute `name`, and says whether it was there.
fn take_flag(attributes: &mut Vec<Attribute>, name: &str) -> bool {
    attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).count() > 0
}

impl Recorder {
    /// Runs `read` where `break` can leave the loop or block that is labelled `name`.
    fn breakable(
        &mut self,
        name: Option<&syn::Label>,
        is_loop: bool,
        read: impl FnOnce(&mut Self) -> Result<Recorded>,
    ) -> Result<(Label, Recorded)> {
        let label = self.labels;
        self.labels += 1;
        self.breakables.push(Breakable { name: name.map(|name| name.name.ident.clone()), label, is_loop });
        let recorded = self.scoped(read)?;
        self.breakables.pop();
        Ok((label, recorded))
    }

    pub(super) fn block(&mut self, block: &mut syn::Block, name: Option<&syn::Label>) -> Result<Recorded> {
        let (span, outer) = (block.brace_token.span.join(), std::mem::take(&mut self.pending));
        let yields = matches!(block.stmts.last(), Some(Stmt::Expr(_, None)));
        let (label, (typed, mut tree)) = self.breakable(name, false, |this| {
            let (mut typed, mut body, count) = (TokenStream::new(), Vec::new(), block.stmts.len());
            for (position, statement) in block.stmts.iter_mut().enumerate() {
                let (tokens, tree) = match statement {
                    Stmt::Item(item) => (item.to_token_stream(), None),
                    Stmt::Local(local) => this.local(local).map(|(typed, tree)| (quote!(#typed;), Some(tree)))?,
                    Stmt::Expr(expr, _) => {
                        let (typed, tree) = this.expr(expr)?;
                        (if yields && position + 1 == count { quote!((#typed)) } else { quote!((#typed);) }, Some(tree))
                    }
                    Stmt::Macro(call) => return refuse(&call.mac.path, "this macro"),
                };
                typed.extend(this.pending.drain(..).chain([tokens]));
                body.extend(tree);
            }
            Ok((quote_spanned!(span=> #name { #typed }), Expr::Block { label: None, body, yields }))
        })?;
        if let Expr::Block { label: own, .. } = &mut tree {
            *own = name.map(|_| label);
        }
        self.pending = outer;
        Ok((typed, tree))
    }

    /// The value that `patterns` are matched against.
    fn matched(&mut self, value: &mut Syn, patterns: &impl ToTokens) -> Result<(TokenStream, Box<Expr>)> {
        self.place(value, Access::of(patterns)).map(|(typed, tree)| (typed, Box::new(tree)))
    }

    fn local(&mut self, local: &mut syn::Local) -> Result<Recorded> {
        let (pattern, annotation) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let (span, hidden) = (local.let_token.span, hidden(local.let_token.span));
        let (mut initial, value) =
            local.init.as_mut().map(|init| self.matched(&mut init.expr, pattern)).transpose()?.unzip();
        let diverge = local.init.as_mut().and_then(|init| init.diverge.as_mut());
        let (fallback, otherwise) = self.optional(diverge.map(|(_, block)| &mut **block))?;
        // Only a reference can be the result of a coercion, and a type alias can hide one.
        let mut ty = None;
        if annotation.is_some() || value.is_none() {
            let (slot, item) = self.item("ty", annotation.map_or(pattern.span(), |ty| ty.span()));
            let inner = initial.unwrap_or_else(|| quote_spanned!(span=> #hidden::value_of(#slot)));
            let annotation = annotation.map(|ty| quote!(::<#ty>));
            (initial, ty) = (Some(quote_spanned!(span=> #hidden::tie #annotation(#slot, #inner))), Some(item));
        }
        let (typed, tree) = self.pattern(pattern, otherwise.is_some())?;
        if value.is_none() && !matches!(tree, Pattern::Bind { by_reference: false, inner: None, .. }) {
            return Err(Error::new_spanned(pattern, "in device code, a `let` with no value declares one name"));
        }
        let fallback = fallback.map(|block| quote!(else #block));
        Ok((
            quote_spanned!(span=> let #typed = (#initial) #fallback),
            Expr::Let { pattern: tree, ty, value, otherwise },
        ))
    }

    /// A condition, in which `let` declares names for the caller's scope.
    fn condition(&mut self, condition: &mut Syn) -> Result<(TokenStream, Box<Expr>)> {
        let (typed, tree) = match condition {
            Syn::Let(binding) => {
                let ((typed, value), (names, pattern)) =
                    (self.matched(&mut binding.expr, &binding.pat)?, self.pattern(&binding.pat, true)?);
                let token = binding.let_token;
                (quote!(#token #names = (#typed)), Expr::Matches { pattern, value })
            }
            Syn::Binary(syn::ExprBinary { left, op: token @ BinOp::And(_), right, .. }) => {
                let ((first, left), (second, right)) = (self.condition(left)?, self.condition(right)?);
                (quote!(#first #token #second), Expr::And { left, right })
            }
            _ => self.expr(condition).map(|(typed, tree)| (quote!((#typed)), tree))?,
        };
        Ok((typed, Box::new(tree)))
    }

    pub(super) fn choice(&mut self, choice: &mut syn::ExprIf) -> Result<Recorded> {
        let ((test, condition), (typed, then)) =
            self.scoped(|this| Ok((this.condition(&mut choice.cond)?, this.block(&mut choice.then_branch, None)?)))?;
        let (rest, otherwise) = self.optional(choice.else_branch.as_mut().map(|(_, branch)| &mut **branch))?;
        let (token, rest) = (choice.if_token, rest.map(|rest| quote!(else #rest)));
        Ok((quote!(#token #test #typed #rest), Expr::If { condition, then: Box::new(then), otherwise }))
    }

    pub(super) fn match_arms(&mut self, choice: &mut syn::ExprMatch) -> Result<Recorded> {
        let patterns = choice.arms.iter().map(|arm| &arm.pat);
        let (scrutinee, value) = self.matched(&mut choice.expr, &quote!(#(#patterns)*))?;
        let arm = |arm: &mut syn::Arm| {
            self.scoped(|this| {
                let (names, pattern) = this.pattern(&arm.pat, true)?;
                let (test, guard) = arm.guard.as_mut().map(|(_, guard)| this.condition(guard)).transpose()?.unzip();
                let ((typed, body), test) = (this.expr(&mut arm.body)?, test.map(|test| quote!(if #test)));
                arm.comma.get_or_insert_default();
                Ok((quote!(#names #test => (#typed),), Arm { pattern, guard: guard.map(|guard| *guard), body }))
            })
        };
        let (typed, arms): (Vec<_>, _) = choice.arms.iter_mut().map(arm).collect::<Result<_>>()?;
        Ok((quote_spanned!(choice.match_token.span=> match (#scrutinee) { #(#typed)* }), Expr::Match { value, arms }))
    }

    pub(super) fn repeat(&mut self, repeat: &mut syn::ExprLoop) -> Result<Recorded> {
        let (finite, unroll) = (take_flag(&mut repeat.attrs, "finite"), take_flag(&mut repeat.attrs, "unroll"));
        let (name, token) = (repeat.label.as_ref(), repeat.loop_token);
        let (label, (typed, body)) = self.breakable(name, true, |this| this.block(&mut repeat.body, None))?;
        Ok((quote!(#name #token #typed), Expr::Loop { label, body: Box::new(body), finite, unroll }))
    }

    /// `for pattern in start..end`; every other `for` has become a `loop`.
    pub(super) fn count(&mut self, count: &mut syn::ExprForLoop) -> Result<Recorded> {
        let Syn::Range(syn::ExprRange { start: Some(start), end: Some(end), .. }) = &mut *count.expr else {
            unreachable!("other loops are desugared")
        };
        let ((first, start), (last, end)) = (self.boxed(start)?, self.boxed(end)?);
        let (span, hidden) = (count.for_token.span, hidden(count.for_token.span));
        let (name, unroll, mut pattern) = (count.label.as_ref(), take_flag(&mut count.attrs, "unroll"), Pattern::Wild);
        let (label, (typed, body)) = self.breakable(name, true, |this| {
            let names;
            (names, pattern) = this.pattern(&count.pat, false)?;
            let (typed, body) = this.block(&mut count.body, None)?;
            Ok((quote_spanned!(span=> #name for #names in #hidden::counting((#first)..(#last)) #typed), body))
        })?;
        let range = &count.expr;
        *count.expr = Syn::Verbatim(quote_spanned!(span=> #hidden::counting(#range)));
        Ok((typed, Expr::Count { label, pattern, start, end, body: Box::new(body), unroll }))
    }

    fn target(&self, name: Option<&syn::Lifetime>, token: &impl ToTokens) -> Result<Label> {
        let is_meant = |b: &&Breakable| name.map_or(b.is_loop, |name| b.name.as_ref() == Some(&name.ident));
        let target = self.breakables.iter().rev().find(is_meant);
        target.map(|target| target.label).ok_or_else(|| Error::new_spanned(token, "there is no such loop to leave"))
    }

    pub(super) fn jump(&mut self, jump: &mut Syn) -> Result<Recorded> {
        match jump {
            Syn::Continue(jump) => {
                Ok((jump.to_token_stream(), Expr::Continue { label: self.target(jump.label.as_ref(), jump)? }))
            }
            Syn::Break(syn::ExprBreak { break_token, label: name, expr, .. }) => {
                let (label, (typed, value)) =
                    (self.target(name.as_ref(), break_token)?, self.optional(expr.as_deref_mut())?);
                let typed = typed.map(|typed| quote!((#typed)));
                Ok((quote!(#break_token #name #typed), Expr::Break { label, value }))
            }
            Syn::Return(syn::ExprReturn { return_token, expr, .. }) => {
                let (span, (typed, value)) = (return_token.span, self.optional(expr.as_deref_mut())?);
                let (typed, hidden, result) = (typed.unwrap_or_else(|| quote!(())), hidden(span), &self.result);
                // Outside a closure, the typed copy has no function of its own to return from.
                let typed = match self.closures.is_empty() {
                    true => quote_spanned!(span=> #hidden::leave(#hidden::tie(#result, #typed))),
                    false => quote!(#return_token #typed),
                };
                Ok((typed, Expr::Return { value }))
            }
            _ => unreachable!("the caller matched"),
        }
    }
}
