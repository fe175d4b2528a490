//! Records operators. They stay operators in both copies, so that rustc infers what it would without the macro.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr as Syn, Ident, Result, UnOp};
use warploom_syntax::{Binary, Expr, Unary};

use super::expression::{Access, bare, number, refuse};
use super::{Recorded, Recorder, position, temporary};
use crate::device::hidden;

/// The operator, and the method of its trait.
fn classify(operator: &BinOp) -> Option<(Binary, &'static str)> {
    Some(match operator {
        BinOp::Add(_) => (Binary::Add, "add"),
        BinOp::Sub(_) => (Binary::Sub, "sub"),
        BinOp::Mul(_) => (Binary::Mul, "mul"),
        BinOp::Div(_) => (Binary::Div, "div"),
        BinOp::Rem(_) => (Binary::Rem, "rem"),
        BinOp::BitAnd(_) => (Binary::BitAnd, "bitand"),
        BinOp::BitOr(_) => (Binary::BitOr, "bitor"),
        BinOp::BitXor(_) => (Binary::BitXor, "bitxor"),
        BinOp::Shl(_) => (Binary::Shl, "shl"),
        BinOp::Shr(_) => (Binary::Shr, "shr"),
        BinOp::AddAssign(_) => (Binary::Add, "add_assign"),
        BinOp::SubAssign(_) => (Binary::Sub, "sub_assign"),
        BinOp::MulAssign(_) => (Binary::Mul, "mul_assign"),
        BinOp::DivAssign(_) => (Binary::Div, "div_assign"),
        BinOp::RemAssign(_) => (Binary::Rem, "rem_assign"),
        BinOp::BitAndAssign(_) => (Binary::BitAnd, "bitand_assign"),
        BinOp::BitOrAssign(_) => (Binary::BitOr, "bitor_assign"),
        BinOp::BitXorAssign(_) => (Binary::BitXor, "bitxor_assign"),
        BinOp::ShlAssign(_) => (Binary::Shl, "shl_assign"),
        BinOp::ShrAssign(_) => (Binary::Shr, "shr_assign"),
        BinOp::Eq(_) => (Binary::Eq, "eq"),
        BinOp::Ne(_) => (Binary::Ne, "eq"),
        BinOp::Lt(_) => (Binary::Lt, "partial_cmp"),
        BinOp::Le(_) => (Binary::Le, "partial_cmp"),
        BinOp::Gt(_) => (Binary::Gt, "partial_cmp"),
        BinOp::Ge(_) => (Binary::Ge, "partial_cmp"),
        _ => return None,
    })
}

/// Whether it is `+=` or its like.
pub(super) fn updates(operator: &BinOp) -> bool {
    classify(operator).is_some_and(|(_, method)| method.ends_with("_assign"))
}

impl Recorder {
    pub(super) fn unary(&mut self, unary: &mut syn::ExprUnary) -> Result<Recorded> {
        let (operator, method) =
            if matches!(unary.op, UnOp::Neg(_)) { (Unary::Neg, "neg") } else { (Unary::Not, "not") };
        let (token, span) = (unary.op, unary.op.span());
        let ((typed, operand), (slot, callee), hidden) =
            (self.boxed(&mut unary.expr)?, self.item(method, span), hidden(span));
        let typed = quote_spanned!(span=> #token #hidden::tie(#slot, #typed));
        Ok((typed, Expr::Unary { operator, callee, operand, at: position(span) }))
    }

    pub(super) fn binary(&mut self, expr: &mut Syn) -> Result<Recorded> {
        let Syn::Binary(syn::ExprBinary { left, op: token, right, .. }) = expr else {
            unreachable!("the caller matched")
        };
        let (span, updates) = (token.span(), updates(token));
        let ((first, left_tree), (second, right_tree)) =
            (self.place(left, Access::writing(updates))?, self.boxed(right)?);
        let (left_tree, hidden, at) = (Box::new(left_tree), hidden(span), position(span));
        let (operator, method) = match token {
            BinOp::And(_) => {
                return Ok((quote!((#first) #token (#second)), Expr::And { left: left_tree, right: right_tree }));
            }
            BinOp::Or(_) => {
                return Ok((quote!((#first) #token (#second)), Expr::Or { left: left_tree, right: right_tree }));
            }
            _ => classify(token).map_or_else(|| refuse(token, "this operator"), Ok)?,
        };
        let (slot, callee) = self.item(method, span);
        let recorded = if updates {
            let typed =
                quote_spanned!(span=> *#hidden::updated(#slot, &(#first)) #token #hidden::right(#slot, #second));
            (typed, Expr::Update { operator, callee, place: left_tree, value: right_tree, at })
        } else {
            let typed = quote_spanned!(span=> #hidden::left(#slot, #first) #token #hidden::right(#slot, #second));
            (typed, Expr::Binary { operator, callee, left: left_tree, right: right_tree, at })
        };
        if let Some(rewritten) = self.on_cpu(operator, method, (left, token, right)) {
            *expr = Syn::Verbatim(quote_spanned!(span=> #hidden::pass(#rewritten)));
        }
        Ok(recorded)
    }

    /// What the CPU runs in place of an operator, if not the operator itself. That is still there, for its types.
    ///
    /// A divisor is checked. `half`'s operators give way to ones that vectorise. In a debug build, an index that falls
    /// below zero wraps, so that it faults as in a release build; other steps below zero are faults with a line.
    fn on_cpu(
        &self,
        operator: Binary,
        method: &str,
        (left, token, right): (&Syn, &BinOp, &Syn),
    ) -> Option<TokenStream> {
        let (span, updates) = (token.span(), updates(token));
        let (a, b) = (temporary("left", span), temporary("right", span));
        let name = Ident::new(&method.split('_').map(capitalise).collect::<String>(), span);
        let ops = quote_spanned!(span=> ::warploom::lang::ops);
        let is_primitive = |operand| number(operand).is_some() || matches!(bare(operand), Syn::Cast(_));
        let in_index = self.index == Index::Spine && matches!(operator, Binary::Add | Binary::Sub | Binary::Mul);
        let steps_down = method == "sub" && number(right).is_some_and(|number| !number.digits.contains('.'));
        let may_be_half = matches!(operator, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div)
            && (self.halves && self.index == Index::Outside)
            && !(is_primitive(left) || is_primitive(right));
        let (divides, debugs) = (matches!(operator, Binary::Div | Binary::Rem), !updates && (in_index || steps_down));
        if !(divides || debugs || may_be_half) {
            return None;
        }
        let place = if updates { quote_spanned!(span=> *#a) } else { quote!(#a) };
        let check = divides.then(|| quote_spanned!(span=> #ops::#name::check_divisor(&#place, &#b);));
        let plain = quote_spanned!(span=> #place #token #b);
        let result = if debugs {
            let symbol = ['+', '-', '*'][operator as usize];
            let debugged =
                quote_spanned!(span=> #ops::debugged(#ops::#name::integers(&#a, &#b), #symbol, #in_index, || #plain));
            quote_spanned!(span=> if ::core::cfg!(not(debug_assertions)) { #plain } else { #debugged })
        } else if may_be_half {
            let method = Ident::new(&format!("{method}_on_cpu"), span);
            quote_spanned!(span=> if ::core::cfg!(debug_assertions) { #plain } else { #ops::#name::#method(#a, #b) })
        } else {
            plain
        };
        Some(match updates {
            true => quote_spanned!(span=> match (#right, &mut #left) { (#b, #a) => { #check #result } }),
            false => quote_spanned!(span=> match (#left, #right) { (#a, #b) => { #check #result } }),
        })
    }
}

/// Where an expression stands among the brackets of an index.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Index {
    Outside,
    /// It is the arithmetic that makes an index with a subtraction in it.
    Spine,
    Inside,
}

impl Index {
    /// The place of the whole of `index`.
    pub fn of(index: &Syn) -> Index {
        if subtracts(index) { Index::Spine } else { Index::Inside }
    }

    /// The place of the parts of `expr`, which stands here.
    pub fn within(self, expr: &Syn) -> Index {
        match bare(expr) {
            Syn::Binary(_) | Syn::Array(_) if self == Index::Spine => Index::of(expr),
            _ if self == Index::Spine => Index::Inside,
            _ => self,
        }
    }
}

fn subtracts(expr: &Syn) -> bool {
    match bare(expr) {
        Syn::Binary(it) => matches!(it.op, BinOp::Sub(_)) || subtracts(&it.left) || subtracts(&it.right),
        Syn::Array(array) => array.elems.iter().any(subtracts),
        _ => false,
    }
}

fn capitalise(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}
