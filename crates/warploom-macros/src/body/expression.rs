//! Records values and places, and refuses what a GPU cannot run.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr as Syn, Lit, Result, UnOp};
use warploom_syntax::{Expr, Item, Number};

use super::operator::Index;
use super::{Recorded, Recorder, position, this};
use crate::device::hidden;

/// What is done with a place, which decides between `Index` and `IndexMut`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// A method is called on it, and only rustc knows whether that writes.
    Receive,
}

impl Access {
    pub fn writing(writes: bool) -> Access {
        if writes { Access::Write } else { Access::Read }
    }

    /// What a pattern does with the place that it is matched against.
    pub fn of(pattern: &impl ToTokens) -> Access {
        Access::writing(pattern.to_token_stream().to_string().contains("ref mut "))
    }
}

pub(super) fn refuse<T>(code: &impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(code, format!("{what} cannot run on a device")))
}

/// `expr` without the parentheses and invisible groups around it.
pub(super) fn bare(expr: &Syn) -> &Syn {
    match expr {
        Syn::Paren(inner) => bare(&inner.expr),
        Syn::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// The number that `expr` spells, with its sign, if it is a literal.
pub(super) fn number(expr: &Syn) -> Option<Number> {
    let digits = match bare(expr) {
        Syn::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            return number(&unary.expr).filter(|n| !n.negative).map(|number| Number { negative: true, ..number });
        }
        Syn::Lit(literal) => match &literal.lit {
            Lit::Int(integer) => integer.base10_digits().to_owned(),
            Lit::Float(float) => float.base10_digits().to_owned(),
            Lit::Byte(byte) => byte.value().to_string(),
            _ => return None,
        },
        _ => return None,
    };
    Some(Number { negative: digits.starts_with('-'), digits: digits.trim_start_matches('-').into() })
}

/// Whether rustc lets a cast choose the type of this operand: `3_000_000_000 as u64` is never an `i32`.
fn is_literal(expr: &Syn) -> bool {
    match bare(expr) {
        Syn::Lit(_) => true,
        Syn::Unary(unary) => is_literal(&unary.expr),
        Syn::Block(block) => matches!(&block.block.stmts[..], [syn::Stmt::Expr(tail, None)] if is_literal(tail)),
        _ => false,
    }
}

impl Recorder {
    pub(super) fn expr(&mut self, expr: &mut Syn) -> Result<Recorded> {
        self.place(expr, Access::Read)
    }

    pub(super) fn boxed(&mut self, expr: &mut Syn) -> Result<(TokenStream, Box<Expr>)> {
        self.expr(expr).map(|(typed, tree)| (typed, Box::new(tree)))
    }

    pub(super) fn optional(&mut self, expr: Option<&mut Syn>) -> Result<(Option<TokenStream>, Option<Box<Expr>>)> {
        Ok(expr.map(|expr| self.boxed(expr)).transpose()?.unzip())
    }

    pub(super) fn all<'e>(
        &mut self,
        list: impl IntoIterator<Item = &'e mut Syn>,
    ) -> Result<(Vec<TokenStream>, Vec<Expr>)> {
        list.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// Records any expression.
    pub(super) fn place(&mut self, expr: &mut Syn, access: Access) -> Result<Recorded> {
        self.at(self.index.within(expr), |this| this.any(expr, access))
    }

    /// Runs `read` for code that stands at `index`.
    fn at<T>(&mut self, index: Index, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.index, index);
        let result = read(self);
        self.index = outer;
        result
    }

    fn any(&mut self, expr: &mut Syn, access: Access) -> Result<Recorded> {
        if let Some(value) = number(expr) {
            let (typed, ty) = self.typed(expr.to_token_stream(), expr.span());
            return Ok((typed, Expr::Number { value, ty }));
        }
        Ok(match expr {
            Syn::Paren(inner) => self.place(&mut inner.expr, access)?,
            Syn::Group(inner) => self.place(&mut inner.expr, access)?,
            Syn::Lit(literal) => match &literal.lit {
                Lit::Bool(value) => (value.to_token_stream(), Expr::Bool { value: value.value }),
                _ => return refuse(literal, "text"),
            },
            Syn::Path(path) => match path.path.get_ident().and_then(|name| Some((name, self.resolve(name)?))) {
                Some((name, local)) if name == "self" => (this().to_token_stream(), Expr::Local { local }),
                Some((name, local)) => (name.to_token_stream(), Expr::Local { local }),
                None => self.known(expr),
            },
            Syn::Const(_) => self.known(expr),
            Syn::Macro(call) if call.mac.path.is_ident("cfg") => self.known(expr),
            Syn::Cast(cast) if matches!(*cast.ty, syn::Type::Infer(_)) => {
                return Err(Error::new_spanned(&cast.ty, "device code must name the type that it casts to"));
            }
            Syn::Cast(cast) if is_literal(&cast.expr) => self.known(expr),
            Syn::Cast(cast) => {
                let ((operand, value), target) = (self.boxed(&mut cast.expr)?, &cast.ty);
                let (typed, ty) = self.typed(quote_spanned!(cast.as_token.span=> (#operand) as #target), target.span());
                (typed, Expr::Cast { value, ty })
            }
            Syn::Field(field) => {
                let ((typed, base), member) = (self.place(&mut field.base, access)?, &field.member);
                let tree = Expr::Field { base: Box::new(base), name: member.to_token_stream().to_string() };
                (quote_spanned!(member.span()=> (#typed).#member), tree)
            }
            Syn::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr, .. }) => {
                let (typed, pointer) = self.boxed(expr)?;
                (quote_spanned!(star.span=> *(#typed)), Expr::Deref { pointer })
            }
            Syn::Reference(syn::ExprReference { and_token, mutability, expr, .. }) => {
                let (typed, place) = self.place(expr, Access::writing(mutability.is_some()))?;
                let tree = Expr::Borrow { place: Box::new(place), mutable: mutability.is_some() };
                (quote_spanned!(and_token.span=> &#mutability (#typed)), tree)
            }
            Syn::Index(index) => self.index(index, access)?,
            Syn::Assign(assign) => {
                let ((left, place), (right, value)) =
                    (self.place(&mut assign.left, Access::Write)?, self.boxed(&mut assign.right)?);
                (quote_spanned!(assign.eq_token.span=> #left = #right), Expr::Assign { place: Box::new(place), value })
            }
            Syn::Tuple(syn::ExprTuple { elems, paren_token, .. }) => {
                let (span, (parts, values)) = (paren_token.span.join(), self.all(elems)?);
                let (typed, ty) = self.typed(quote_spanned!(span=> (#(#parts,)*)), span);
                (typed, Expr::Sequence { ty, values })
            }
            Syn::Array(syn::ExprArray { elems, bracket_token, .. }) => {
                let (span, (parts, values)) = (bracket_token.span.join(), self.all(elems)?);
                let (typed, ty) = self.typed(quote_spanned!(span=> [#(#parts),*]), span);
                (typed, Expr::Sequence { ty, values })
            }
            Syn::Repeat(syn::ExprRepeat { expr, len, bracket_token, .. }) => {
                let (span, (part, value)) = (bracket_token.span.join(), self.boxed(expr)?);
                let (typed, ty) = self.typed(quote_spanned!(span=> [#part; #len]), span);
                (typed, Expr::Repeat { ty, value })
            }
            Syn::Struct(structure) => self.structure(structure)?,
            Syn::Range(range) => self.range(range)?,
            Syn::Unary(unary) => self.unary(unary)?,
            Syn::Binary(_) => self.binary(expr)?,
            Syn::Call(_) => self.call(expr)?,
            Syn::MethodCall(_) => self.method_call(expr)?,
            Syn::Closure(closure) => self.closure(closure)?,
            Syn::Block(block) => self.block(&mut block.block, block.label.as_ref())?,
            Syn::Unsafe(syn::ExprUnsafe { unsafe_token, block, .. }) => {
                let (typed, tree) = self.block(block, None)?;
                (quote!(#unsafe_token #typed), tree)
            }
            Syn::If(choice) => self.choice(choice)?,
            Syn::Match(choice) => self.match_arms(choice)?,
            Syn::Loop(repeat) => self.repeat(repeat)?,
            Syn::ForLoop(count) => self.count(count)?,
            Syn::Break(_) | Syn::Continue(_) | Syn::Return(_) => self.jump(expr)?,
            Syn::Macro(call) => return refuse(&call.mac.path, "this macro"),
            Syn::Async(_) | Syn::Await(_) => return refuse(expr, "asynchronous code"),
            _ => return refuse(expr, "this kind of expression"),
        })
    }

    fn known(&mut self, expr: &Syn) -> Recorded {
        let (typed, item) = self.constant(expr, expr.span());
        (typed, Expr::Constant { item })
    }

    fn index(&mut self, element: &mut syn::ExprIndex, access: Access) -> Result<Recorded> {
        let subject = element.expr.to_token_stream().to_string().replace(' ', "");
        let (array, base) = self.place(&mut element.expr, access)?;
        let (at, index) = self.at(Index::of(&element.index), |this| this.boxed(&mut element.index))?;
        let (span, writes) = (element.bracket_token.span.join(), access == Access::Write);
        let ((slot, callee), hidden, inner) = (self.item("callee", span), hidden(span), &element.index);
        *element.index = Syn::Verbatim(quote_spanned!(span=> #hidden::At(#inner)));
        let (call, callee_mut) = match access {
            Access::Read => (quote_spanned!(span=> index_on_device(#at)), None),
            Access::Write => (quote_spanned!(span=> index_mut_on_device(#at)), None),
            Access::Receive => {
                let types = self.slot(span);
                self.items.push(quote_spanned!(span=> (&#types).index_mut_item()));
                (quote_spanned!(span=> index_noting_types(#at, #types)), Some(self.items.len() as Item - 1))
            }
        };
        let tree = Expr::Index { base: Box::new(base), index, callee, callee_mut, subject, writes, at: position(span) };
        Ok((quote_spanned!(span=> *(#array).#call.through(#slot)), tree))
    }

    fn structure(&mut self, structure: &mut syn::ExprStruct) -> Result<Recorded> {
        let members: Vec<_> = structure.fields.iter().map(|field| field.member.clone()).collect();
        let (parts, values) = self.all(structure.fields.iter_mut().map(|field| &mut field.expr))?;
        let ((base, rest), dots, path) =
            (self.optional(structure.rest.as_deref_mut())?, structure.dot2_token, &structure.path);
        let (typed, ty) = self.typed(quote!(#path { #(#members: #parts,)* #dots #base }), path.span());
        let names = members.iter().map(|member| member.to_token_stream().to_string()).collect();
        Ok((typed, Expr::Struct { ty, names, values, rest }))
    }

    /// A range is a struct of the ends that it has.
    fn range(&mut self, range: &mut syn::ExprRange) -> Result<Recorded> {
        let (mut ends, mut names, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (name, end) in [("start", &mut range.start), ("end", &mut range.end)] {
            let (typed, tree) = self.optional(end.as_deref_mut())?;
            ends.push(typed.map(|typed| quote!((#typed))));
            names.extend(tree.is_some().then(|| name.to_owned()));
            values.extend(tree.map(|tree| *tree));
        }
        let (start, limits, end) = (&ends[0], &range.limits, &ends[1]);
        let (typed, ty) = self.typed(quote!(#start #limits #end), limits.span());
        Ok((typed, Expr::Struct { ty, names, values, rest: None }))
    }
}
