//! The operations under the device library that Rust code cannot express.

use std::sync::Arc;

use super::{Blame, Flow, Lowering, unit};
use crate::ir::{Operand, Place, Statement, Value};
use crate::{Builtin, SiteKind, Type};

impl Lowering {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: Vec<Operand>,
        result: Type,
        caller: Option<Blame>,
    ) -> Flow<Operand> {
        let (first, last) =
            (arguments.first().map_or_else(unit, Clone::clone), arguments.last().map_or_else(unit, Clone::clone));
        match builtin {
            Builtin::Operator(operator) => Ok(self.binary(operator, first, last)),
            Builtin::Cast => self.cast(first, result),
            Builtin::Transmute => Ok(self.define(result, Value::Transmute(first))),
            Builtin::Offset => Ok(self.offset(first, last)),
            Builtin::Len => self.deref(first).map(|slice| self.slice_parts(slice).1),
            Builtin::Data => self.deref(first).map(|slice| self.slice_parts(slice).0),
            Builtin::Slice => Ok(self.define(result, Value::Aggregate(arguments))),
            Builtin::ArrayFrom => self.array_from(first, result),
            Builtin::OutOfBounds => {
                let (Type::Array(_, rank), Some(caller)) = (self.type_of(&first), caller) else {
                    return self.unsupported("`out_of_bounds` is not a kernel");
                };
                let payload = self.define(Type::Array(Arc::new(self.type_of(&first)), 2), Value::Aggregate(arguments));
                self.fault(SiteKind::OutOfBounds { rank }, caller, payload)
            }
            _ => self.team_builtin(builtin, arguments, caller),
        }
    }

    /// Moves a pointer. One to the start of a known array stays an element of it, so the array can live in registers.
    pub(super) fn offset(&mut self, pointer: Operand, count: Operand) -> Operand {
        let ty = self.type_of(&pointer);
        match self.pointee(&pointer) {
            _ if ty.target().is_some_and(Type::is_empty) => pointer,
            Some(Place::Element(array, start)) if start.as_integer() == Some(0) => {
                self.define(ty, Value::Address(Place::Element(array.clone(), count)))
            }
            _ => self.define(ty, Value::Offset(pointer, count)),
        }
    }

    fn array_from(&mut self, closure: Operand, ty: Type) -> Flow<Operand> {
        /// Longer arrays are filled by a loop.
        const UNROLLED: usize = 32;
        let Type::Array(element, len) = &ty else { unreachable!("`from_fn` gives an array") };
        let closure = self.hold_mutable(closure);
        if *len <= UNROLLED {
            let parts = (0..*len).map(|i| self.invoke_closure(closure.clone(), vec![Operand::usize(i)]));
            let parts = parts.collect::<Flow<_>>()?;
            return Ok(self.aggregate(ty, parts));
        }
        let array = self.hold_mutable(Operand::Zero(ty.clone()));
        let counter = self.variable(Type::USIZE, false);
        let (body, _) = self.scope(|this| {
            let value = this.invoke_closure(closure, vec![Operand::Variable(counter)])?;
            this.write(array.element(element, Operand::Variable(counter)), value);
            Ok(unit())
        })?;
        let (start, end) = (Operand::usize(0), Operand::usize(*len));
        self.body.push(Statement::Count { counter, start, end, body, unroll: false });
        Ok(self.read(&array))
    }
}
