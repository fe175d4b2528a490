//! Operators and casts: on primitives directly, on other types through their `impl`.

use warploom_syntax::{self as syntax, Expr, Position};

use super::{Blame, Flow, Lowering, unit};
use crate::ir::{Operand, Value};
use crate::{Binary, Body, Scalar, SiteKind, Type, Unary};

/// An operator on two known integers, before wrapping to `scalar`.
fn fold(operator: Binary, scalar: Scalar, left: i128, right: i128) -> Option<i128> {
    let shift = right as u32 & (scalar.bits() - 1);
    Some(match operator {
        Binary::Add => left + right,
        Binary::Sub => left - right,
        Binary::Mul => left.wrapping_mul(right),
        Binary::Div => left.checked_div(right)?,
        Binary::Rem => left.checked_rem(right)?,
        Binary::BitAnd => left & right,
        Binary::BitOr => left | right,
        Binary::BitXor => left ^ right,
        Binary::Shl => left << shift,
        Binary::Shr => left >> shift,
        Binary::Eq => (left == right).into(),
        Binary::Ne => (left != right).into(),
        Binary::Lt => (left < right).into(),
        Binary::Le => (left <= right).into(),
        Binary::Gt => (left > right).into(),
        Binary::Ge => (left >= right).into(),
    })
}

impl Lowering {
    pub(super) fn unary(&mut self, operator: Unary, operand: Operand) -> Operand {
        let ty = self.type_of(&operand);
        match (operand.as_integer(), ty.scalar(), operator) {
            (Some(known), Some(Scalar::Bool), _) => Operand::bool(known == 0),
            (Some(known), Some(scalar), Unary::Neg) => Operand::integer(scalar, -known),
            (Some(known), Some(scalar), Unary::Not) => Operand::integer(scalar, !known),
            _ => self.define(ty, Value::Unary(operator, operand)),
        }
    }

    /// An operator on scalars, with no check of the divisor.
    pub(super) fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        let ty = if operator.compares() { Type::BOOL } else { self.type_of(&left) };
        let scalar = ty.scalar().expect("primitive operators give scalars");
        match (operator, left.as_integer(), right.as_integer()) {
            (_, Some(a), Some(b)) => match fold(operator, scalar, a, b) {
                Some(known) => Operand::integer(scalar, known),
                None => self.define(ty, Value::Binary(operator, left, right)),
            },
            (Binary::Add, Some(0), _) | (Binary::Mul, Some(1), _) => right,
            (Binary::Add | Binary::Sub, _, Some(0)) | (Binary::Mul, _, Some(1)) => left,
            (Binary::BitAnd, Some(0), _) => left,
            (Binary::BitAnd, _, Some(0)) => right,
            (Binary::Eq, _, Some(1)) if self.type_of(&left) == Type::BOOL => left,
            _ => self.define(ty, Value::Binary(operator, left, right)),
        }
    }

    fn checked_binary(&mut self, operator: Binary, left: Operand, right: Operand, blame: Blame) -> Flow<Operand> {
        let scalar = self.type_of(&left).scalar().expect("primitive operators take scalars");
        if matches!(operator, Binary::Div | Binary::Rem) && !scalar.is_float() {
            let zero = self.binary(Binary::Eq, right.clone(), Operand::integer(scalar, 0));
            self.when(zero, |this| this.fault(SiteKind::DivisionByZero, blame.clone(), unit()))?;
            if scalar.is_signed() {
                let least = self.binary(Binary::Eq, left.clone(), Operand::integer(scalar, scalar.limits().0));
                let minus_one = self.binary(Binary::Eq, right.clone(), Operand::integer(scalar, -1));
                let overflows = self.binary(Binary::BitAnd, least, minus_one);
                self.when(overflows, |this| this.fault(SiteKind::DivisionOverflow, blame, unit()))?;
            }
        }
        Ok(self.binary(operator, left, right))
    }

    /// The scalar that `expr` is or refers to.
    fn primitive(&mut self, expr: &Expr) -> Flow<Operand> {
        let place = self.place(expr)?;
        let place = self.peel(place);
        Ok(self.read(&place))
    }

    pub(super) fn unary_operator(
        &mut self,
        operator: Unary,
        callee: syntax::Item,
        operand: &Expr,
        at: Position,
    ) -> Flow<Operand> {
        let callee = self.item_callee(callee);
        if matches!(callee.body, Body::Primitive) {
            return self.primitive(operand).map(|operand| self.unary(operator, operand));
        }
        self.call_function(callee, [operand], at)
    }

    pub(super) fn binary_operator(
        &mut self,
        operator: Binary,
        callee: syntax::Item,
        left: &Expr,
        right: &Expr,
        at: Position,
    ) -> Flow<Operand> {
        let callee = self.item_callee(callee);
        if matches!(callee.body, Body::Primitive) {
            let (left, right, blame) = (self.primitive(left)?, self.primitive(right)?, self.blame(at));
            return self.checked_binary(operator, left, right, blame);
        }
        let result = self.call_function(callee, [left, right], at)?;
        Ok(match operator {
            Binary::Ne => self.unary(Unary::Not, result),
            // The callee is `partial_cmp`, and `Ordering` is -1, 0 or 1.
            Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge => {
                let ordering = self.hold(result);
                let (ordered, sign) = (self.read(&ordering.field(0)), self.read(&ordering.field(1)));
                let holds = self.binary(operator, sign, Operand::integer(Scalar::I8, 0));
                self.binary(Binary::BitAnd, ordered, holds)
            }
            _ => result,
        })
    }

    /// The one operator method that code calls by name on primitives; `result` is `Option<Ordering>`.
    pub(super) fn partial_cmp(&mut self, left: &Expr, right: &Expr, result: Type) -> Flow<Operand> {
        let (left, right) = (self.primitive(left)?, self.primitive(right)?);
        let [below, above, not_above] =
            [Binary::Lt, Binary::Gt, Binary::Le].map(|operator| self.binary(operator, left.clone(), right.clone()));
        let ordered = self.binary(Binary::BitOr, above.clone(), not_above);
        let (above, below) = (self.cast(above, Type::Scalar(Scalar::I8))?, self.cast(below, Type::Scalar(Scalar::I8))?);
        let sign = self.binary(Binary::Sub, above, below);
        let ordering = self.cast(sign, result.fields()[1].ty.clone())?;
        Ok(self.aggregate(result, vec![ordered, ordering]))
    }

    /// `place += value` and its like. The value comes first, on the CPU too.
    pub(super) fn update(
        &mut self,
        operator: Binary,
        callee: syntax::Item,
        place: &Expr,
        value: &Expr,
        at: Position,
    ) -> Flow<Operand> {
        let (callee, blame) = (self.item_callee(callee), self.blame(at));
        if !matches!(callee.body, Body::Primitive) {
            let value = self.value(value)?;
            let place = self.place(place)?;
            let place = self.borrow(place, true);
            return self.invoke(callee, vec![place, value], Some(blame));
        }
        let value = self.primitive(value)?;
        let place = self.place(place)?;
        let old = self.read(&place);
        let new = self.checked_binary(operator, old, value, blame)?;
        self.write(place, new);
        Ok(unit())
    }

    pub(super) fn cast(&mut self, value: Operand, ty: Type) -> Flow<Operand> {
        let from = self.type_of(&value);
        match (&from, &ty) {
            _ if from == ty => Ok(value),
            (_, Type::Reference(..)) => self.coerce(value, &ty),
            _ if from.slice_element().is_some() || ty.slice_element().is_some() => {
                self.unsupported("a slice is cast to or from a raw pointer; use `as_ptr`")
            }
            (_, Type::Scalar(scalar)) if !scalar.is_float() && value.as_integer().is_some() => {
                Ok(Operand::integer(*scalar, value.as_integer().unwrap_or_default()))
            }
            _ if from.target().is_some() && from.target() == ty.target() => Ok(self.define(ty, Value::Copy(value))),
            _ => Ok(self.define(ty, Value::Cast(value))),
        }
    }
}
