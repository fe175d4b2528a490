//! Lowers each kind of expression to an operand.

use std::sync::Arc;

use warploom_syntax::{self as syntax, Expr, Position};

use super::constant::part_types;
use super::{Flow, Lowering, unit};
use crate::ir::{Operand, Statement, Value};
use crate::{Item, PAYLOAD_BYTES, SiteKind, StructKind, Type};

impl Lowering {
    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Operand> {
        self.value_as(expr, &Type::Inferred)
    }

    /// The value of `expr`, converted as rustc would where it expects a `wanted`.
    pub(super) fn value_as(&mut self, expr: &Expr, wanted: &Type) -> Flow<Operand> {
        let value = self.evaluate(expr, wanted)?;
        if matches!(wanted, Type::Inferred) { Ok(value) } else { self.coerce(value, wanted) }
    }

    fn evaluate(&mut self, expr: &Expr, wanted: &Type) -> Flow<Operand> {
        match expr {
            Expr::Bool { value } => Ok(Operand::bool(*value)),
            Expr::Number { value, ty } => {
                let ty = self.item_type(*ty);
                self.number(value, &ty)
            }
            Expr::Constant { .. }
            | Expr::Local { .. }
            | Expr::Field { .. }
            | Expr::Deref { .. }
            | Expr::Index { .. } => self.place(expr).map(|place| self.read(&place)),
            Expr::Borrow { place, mutable } => self.place(place).map(|place| self.borrow(place, *mutable)),
            Expr::Call { callee, named, arguments, at } => self.call(*callee, *named, arguments, *at),
            Expr::CallClosure { closure, arguments } => self.call_closure(closure, arguments),
            Expr::Unary { operator, callee, operand, at } => self.unary_operator(*operator, *callee, operand, *at),
            Expr::Binary { operator, callee, left, right, at } => {
                self.binary_operator(*operator, *callee, left, right, *at)
            }
            Expr::Update { operator, callee, place, value, at } => self.update(*operator, *callee, place, value, *at),
            Expr::And { left, right } => self.short_circuit(left, right, false),
            Expr::Or { left, right } => self.short_circuit(left, right, true),
            Expr::Assign { place, value } => self.assign(place, value),
            Expr::Cast { value, ty } => {
                let (value, ty) = (self.value(value)?, self.item_type(*ty));
                self.cast(value, ty)
            }
            Expr::Sequence { ty, values } => self.sequence(*ty, values),
            Expr::Repeat { ty, value } => self.repeat(*ty, value),
            Expr::Struct { ty, names, values, rest } => self.structure(*ty, names, values, rest.as_deref()),
            Expr::Closure { closure } => Ok(self.closure(closure)),
            Expr::Block { label, body, yields } => self.block(*label, body, *yields, wanted),
            Expr::Let { pattern, ty, value, otherwise } => {
                self.local(pattern, *ty, value.as_deref(), otherwise.as_deref()).map(|()| unit())
            }
            Expr::If { condition, then, otherwise } => self.choose(condition, then, otherwise.as_deref(), wanted),
            Expr::Matches { .. } => unreachable!("rustc allows `let` only in conditions"),
            Expr::Match { value, arms } => self.match_arms(value, arms, wanted),
            Expr::Loop { label, body, finite, unroll } => self.repeat_forever(*label, body, *finite, *unroll, wanted),
            Expr::Count { label, pattern, start, end, body, unroll } => {
                self.count(*label, pattern, [start, end], body, *unroll)
            }
            Expr::Break { label, value } => {
                let target = self.frame().labels[label].0;
                self.leave(target, value.as_deref())
            }
            Expr::Continue { label } => {
                let target = self.frame().labels[label].1;
                self.leave(target, None)
            }
            Expr::Return { value } => {
                let target = self.frame().returns;
                self.leave(target, value.as_deref())
            }
            Expr::Report { fatal, values, format, at } => self.report(*fatal, values, *format, *at),
        }
    }

    fn assign(&mut self, place: &Expr, value: &Expr) -> Flow<Operand> {
        let value = self.value(value)?;
        let place = self.place(place)?;
        let value = self.coerce(value, &place.ty)?;
        self.write(place, value);
        Ok(unit())
    }

    /// Builds a struct or array. Where its description is open, the parts' own types complete it.
    pub(super) fn aggregate(&mut self, ty: Type, parts: Vec<Operand>) -> Operand {
        let ty = match &ty {
            Type::Struct(open) if ty.is_open() => {
                let fields =
                    open.fields.iter().zip(&parts).map(|(field, part)| (field.name.clone(), self.type_of(part)));
                Type::record(open.name, open.kind, fields)
            }
            _ => ty,
        };
        self.define(ty, Value::Aggregate(parts))
    }

    fn sequence(&mut self, ty: syntax::Item, values: &[Expr]) -> Flow<Operand> {
        let ty = self.item_type(ty);
        let is_some = matches!(&ty, Type::Struct(structure) if structure.kind == StructKind::Option);
        let mut parts = if is_some { vec![Operand::bool(true)] } else { Vec::new() };
        for (value, ty) in values.iter().zip(&part_types(&ty)[parts.len()..]) {
            parts.push(self.value_as(value, ty)?);
        }
        Ok(self.aggregate(ty, parts))
    }

    fn repeat(&mut self, ty: syntax::Item, value: &Expr) -> Flow<Operand> {
        let Type::Array(element, len) = self.item_type(ty) else { unreachable!("`[x; n]` is an array") };
        let value = self.value_as(value, &element)?;
        Ok(self.define(Type::Array(Arc::new(self.type_of(&value)), len), Value::Repeat(value)))
    }

    fn structure(&mut self, ty: syntax::Item, names: &[String], values: &[Expr], rest: Option<&Expr>) -> Flow<Operand> {
        let ty = self.item_type(ty);
        let mut parts = vec![None; ty.fields().len()];
        for (name, value) in names.iter().zip(values) {
            let position = ty.fields().iter().position(|field| field.name == *name).expect("rustc checked the name");
            parts[position] = Some(self.value_as(value, &ty.fields()[position].ty)?);
        }
        let rest = rest.map(|rest| self.place(rest)).transpose()?;
        let parts = parts.into_iter().enumerate().map(|(position, part)| {
            part.unwrap_or_else(|| self.read(&rest.as_ref().expect("rustc checked the fields").field(position)))
        });
        let parts = parts.collect();
        Ok(self.aggregate(ty, parts))
    }

    fn report(&mut self, fatal: bool, values: &Expr, format: syntax::Item, at: Position) -> Flow<Operand> {
        let payload = self.value(values)?;
        if self.type_of(&payload).layout().is_none_or(|layout| layout.size > PAYLOAD_BYTES) {
            return self
                .unsupported(format!("the message on line {} has over {PAYLOAD_BYTES} bytes of values", at.line));
        }
        let Item::Format(format) = self.item(format) else { unreachable!("the macro recorded a format here") };
        let blame = self.blame(at);
        if fatal {
            return self.fault(SiteKind::Panic(format), blame, payload);
        }
        let site = self.site(SiteKind::Print(format), blame);
        self.print(Statement::Print { site, payload });
        Ok(unit())
    }
}
