//! Records patterns, and declares the names that they bind.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr as Syn, Lit, Pat, RangeLimits, Result, Token, parse_quote};
use warploom_syntax::{Bound, Number, Pattern};

use super::Recorder;
use super::call::is_capitalised;
use super::expression::{number, refuse};

impl Recorder {
    /// Only in a `refutable` pattern can a lone name be a constant.
    pub(super) fn pattern(&mut self, pattern: &Pat, refutable: bool) -> Result<(TokenStream, Pattern)> {
        let mut typed = pattern.clone();
        let tree = self.part(&mut typed, refutable)?;
        Ok((typed.to_token_stream(), tree))
    }

    fn part(&mut self, pattern: &mut Pat, refutable: bool) -> Result<Pattern> {
        Ok(match pattern {
            Pat::Wild(_) => Pattern::Wild,
            Pat::Paren(inner) => self.part(&mut inner.pat, refutable)?,
            Pat::Reference(inner) => Pattern::Deref { inner: Box::new(self.part(&mut inner.pat, refutable)?) },
            Pat::Ident(name) if refutable && is_capitalised(&name.ident) && name.subpat.is_none() => {
                let ident = &name.ident;
                self.named(parse_quote!(#ident))?
            }
            Pat::Path(path) => self.named(path.clone())?,
            Pat::Ident(name) => {
                let inner =
                    name.subpat.as_mut().map(|(_, inner)| self.part(inner, refutable)).transpose()?.map(Box::new);
                if refutable {
                    // rustc refuses `name @ _` if the name is a constant after all.
                    name.subpat.get_or_insert_with(|| (Default::default(), Box::new(parse_quote!(_))));
                }
                let (mutable, by_reference) = (name.mutability.is_some(), name.by_ref.is_some());
                Pattern::Bind { local: self.declare(&name.ident), mutable, by_reference, inner }
            }
            Pat::Lit(literal) => Pattern::Equal { bound: self.bound(&Syn::Lit(literal.clone()))? },
            Pat::Range(range) => Pattern::Range {
                low: range.start.as_ref().map(|low| self.bound(low)).transpose()?,
                high: range.end.as_ref().map(|high| self.bound(high)).transpose()?,
                inclusive: matches!(range.limits, RangeLimits::Closed(_)),
            },
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => self.sequence(elems, refutable)?,
            Pat::Struct(structure) => {
                let (mut names, mut patterns) = (Vec::new(), Vec::new());
                for field in &mut structure.fields {
                    field.colon_token.get_or_insert_default();
                    names.push(field.member.to_token_stream().to_string());
                    patterns.push(self.part(&mut field.pat, refutable)?);
                }
                Pattern::Struct { names, patterns }
            }
            Pat::Or(alternatives) => {
                let before = self.locals.len();
                let cases =
                    alternatives.cases.iter_mut().map(|case| self.part(case, refutable)).collect::<Result<_>>()?;
                if self.locals.len() > before {
                    return refuse(alternatives, "a pattern that binds names in alternatives");
                }
                Pattern::Or { cases }
            }
            Pat::Rest(_) => return refuse(pattern, "a pattern that binds the rest of a slice"),
            _ => return refuse(pattern, "this kind of pattern"),
        })
    }

    fn sequence(&mut self, parts: &mut Punctuated<Pat, Token![,]>, refutable: bool) -> Result<Pattern> {
        let (mut front, mut back, mut open) = (Vec::new(), Vec::new(), false);
        for part in parts {
            match part {
                Pat::Rest(_) => open = true,
                _ => if open { &mut back } else { &mut front }.push(self.part(part, refutable)?),
            }
        }
        Ok(Pattern::Sequence { front, open, back })
    }

    fn named(&mut self, path: syn::ExprPath) -> Result<Pattern> {
        if path.path.segments.last().is_some_and(|last| last.ident == "None") {
            return Ok(Pattern::Absent);
        }
        Ok(Pattern::Equal { bound: self.bound(&Syn::Path(path))? })
    }

    fn bound(&mut self, bound: &Syn) -> Result<Bound> {
        Ok(match (number(bound), bound) {
            (Some(value), _) => Bound::Number { value },
            (_, Syn::Lit(syn::ExprLit { lit: Lit::Bool(flag), .. })) => {
                Bound::Number { value: Number { negative: false, digits: u8::from(flag.value).to_string() } }
            }
            (_, Syn::Path(_)) => {
                let (typed, item) = self.constant(bound, bound.span());
                self.pending.push(quote!(#typed;));
                Bound::Constant { item }
            }
            _ => return refuse(bound, "this kind of pattern"),
        })
    }
}
