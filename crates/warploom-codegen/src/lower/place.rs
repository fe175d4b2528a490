//! Places: reading, writing and borrowing them, and the implicit conversions between references.

use warploom_syntax::Expr;

use super::{Blame, Flow, Lowering};
use crate::ir::{Operand, Place, Statement, Value};
use crate::{Constant, StructKind, Type};

/// A place and the type of what it holds.
#[derive(Clone)]
pub(super) struct Typed {
    pub place: Place,
    pub ty: Type,
}

impl Typed {
    pub fn field(&self, position: usize) -> Typed {
        let field = &self.ty.fields()[position];
        Typed { place: Place::Field(Box::new(self.place.clone()), position, field.name.clone()), ty: field.ty.clone() }
    }

    pub fn element(&self, ty: &Type, index: Operand) -> Typed {
        Typed { place: Place::Element(Box::new(self.place.clone()), index), ty: ty.clone() }
    }
}

/// The number of references around a type.
fn depth(ty: &Type) -> usize {
    match ty {
        Type::Reference(target, _) => 1 + depth(target),
        _ => 0,
    }
}

/// Whether a value of type `actual` can stand where `wanted` is described.
fn fits(actual: &Type, wanted: &Type) -> bool {
    match (actual.target(), wanted.target()) {
        (Some(actual), Some(wanted)) => fits(actual, wanted),
        _ => actual == wanted || wanted.is_open(),
    }
}

impl Lowering {
    /// The place that `expr` names; any other value gets a temporary one.
    pub(super) fn place(&mut self, expr: &Expr) -> Flow<Typed> {
        self.place_for(expr, false)
    }

    /// As [`Self::place`], for a callee that takes it by a `mutable` reference or not.
    pub(super) fn place_for(&mut self, expr: &Expr, mutable: bool) -> Flow<Typed> {
        match expr {
            Expr::Local { local } => Ok(self.frame().locals[*local as usize].clone().expect("bound before its use")),
            Expr::Constant { item } => self.constant_item(*item),
            Expr::Field { base, name } => {
                let base = self.place_for(base, mutable)?;
                let base = self.peel(base);
                self.named_field(&base, name)
            }
            Expr::Deref { pointer } => {
                let pointer = self.value(pointer)?;
                self.deref(pointer)
            }
            Expr::Index { base, index, callee, callee_mut, subject, writes, at } => {
                let callee = self.item_callee(callee_mut.filter(|_| mutable).unwrap_or(*callee));
                let array = self.place_for(base, mutable)?;
                let arguments = vec![self.adjust(array, &callee.parameters[0])?, self.value(index)?];
                let mut blame = self.blame(*at);
                if self.frame().caller.is_none() {
                    blame = Blame { subject: Some(subject.clone()), writes: Some(*writes || mutable), ..blame };
                }
                let element = self.invoke(callee, arguments, Some(blame))?;
                self.deref(element)
            }
            _ => {
                let value = self.value(expr)?;
                Ok(self.hold(value))
            }
        }
    }

    pub(super) fn named_field(&mut self, base: &Typed, name: &str) -> Flow<Typed> {
        match base.ty.fields().iter().position(|field| field.name == name) {
            Some(position) => Ok(base.field(position)),
            None => self.unsupported(format!("`{}` reaches its field `{name}` through `Deref`", base.ty)),
        }
    }

    /// An immutable place that holds `value`.
    pub(super) fn hold(&mut self, value: Operand) -> Typed {
        let ty = self.type_of(&value);
        let id = match value {
            Operand::Variable(id) => id,
            constant => self.define_variable(ty.clone(), Value::Copy(constant)),
        };
        Typed { place: Place::Variable(id), ty }
    }

    /// A new mutable variable that starts as `value`.
    ///
    /// A closure that only borrows never changes. Left as it is, its calls see through to the variables that it means.
    pub(super) fn hold_mutable(&mut self, value: Operand) -> Typed {
        let ty = self.type_of(&value);
        if let Type::Struct(structure) = &ty
            && matches!(structure.kind, StructKind::Closure(id) if !self.closures[id].1.moves)
        {
            return self.hold(value);
        }
        let id = self.variable(ty.clone(), true);
        self.body.push(Statement::Let(id, Value::Copy(value)));
        Typed { place: Place::Variable(id), ty }
    }

    /// Whether it is part of an immutable variable or a table.
    pub(super) fn is_frozen(&self, place: &Place) -> bool {
        match place {
            Place::Variable(id) => !self.variables[*id].mutable,
            Place::Table(_) => true,
            Place::Deref(_) => false,
            Place::Field(base, ..) | Place::Element(base, _) => self.is_frozen(base),
        }
    }

    /// rustc lets code change a frozen place only if it is a temporary, so a copy serves.
    fn make_mutable(&mut self, typed: Typed) -> Typed {
        if !self.is_frozen(&typed.place) {
            return typed;
        }
        let value = self.read(&typed);
        self.hold_mutable(value)
    }

    /// The operand that a frozen place is known to hold.
    fn recall(&self, place: &Place) -> Option<Operand> {
        let (base, position) = match place {
            Place::Variable(id) if self.variables[*id].mutable => return None,
            Place::Variable(id) => {
                return Some(match self.known.get(id) {
                    Some(Value::Copy(operand)) if self.type_of(operand) == self.variables[*id].ty => operand.clone(),
                    _ => Operand::Variable(*id),
                });
            }
            Place::Field(base, position, _) => (base, *position),
            Place::Element(base, index) => (base, usize::try_from(index.as_integer()?).ok()?),
            Place::Table(_) | Place::Deref(_) => return None,
        };
        let Operand::Variable(whole) = self.recall(base)? else { return None };
        let Value::Aggregate(parts) = self.known.get(&whole)? else { return None };
        parts.get(position).cloned()
    }

    /// The constant at a known position in a table.
    fn look_up(&self, place: &Place) -> Option<&Constant> {
        let (base, position) = match place {
            Place::Table(table) => return Some(&self.tables[*table].1),
            Place::Field(base, position, _) => (base, *position),
            Place::Element(base, index) => (base, usize::try_from(index.as_integer()?).ok()?),
            Place::Variable(_) | Place::Deref(_) => return None,
        };
        let Constant::Parts(parts) = self.look_up(base)? else { return None };
        parts.get(position)
    }

    pub(super) fn read(&mut self, Typed { place, ty }: &Typed) -> Operand {
        if let Some(Constant::Bits(bits)) = self.look_up(place) {
            return Operand::Bits(ty.clone(), *bits);
        }
        self.recall(place).unwrap_or_else(|| self.define(ty.clone(), Value::Read(place.clone())))
    }

    pub(super) fn write(&mut self, target: Typed, value: Operand) {
        if !target.ty.is_empty() {
            let target = self.make_mutable(target);
            // What is still frozen is such a closure, whose type has only the one value.
            if !self.is_frozen(&target.place) {
                self.body.push(Statement::Assign(target.place, value));
            }
        }
    }

    pub(super) fn borrow(&mut self, typed: Typed, mutable: bool) -> Operand {
        let Typed { place, ty } = if mutable { self.make_mutable(typed) } else { typed };
        match place {
            Place::Deref(pointer) if matches!(self.type_of(&pointer), Type::Reference(..)) => pointer,
            Place::Deref(pointer) => self.define(ty.reference(mutable), Value::Copy(pointer)),
            _ if ty.is_empty() => Operand::Zero(ty.reference(mutable)),
            place => self.define(ty.reference(mutable), Value::Address(place)),
        }
    }

    /// The place that a pointer is known to be the address of.
    pub(super) fn pointee(&self, pointer: &Operand) -> Option<&Place> {
        let Operand::Variable(id) = pointer else { return None };
        match self.known.get(id)? {
            Value::Address(place) => Some(place),
            Value::Copy(pointer) => self.pointee(pointer),
            _ => None,
        }
    }

    pub(super) fn deref(&mut self, pointer: Operand) -> Flow<Typed> {
        let ty = self.type_of(&pointer);
        let Some(target) = ty.target() else {
            return self.unsupported(format!("`{ty}` is dereferenced through `Deref`"));
        };
        Ok(Typed { place: self.pointee(&pointer).cloned().unwrap_or(Place::Deref(pointer)), ty: target.clone() })
    }

    /// Follows the reference that a place holds.
    pub(super) fn follow(&mut self, typed: &Typed) -> Typed {
        let pointer = self.read(typed);
        let ty = typed.ty.target().expect("only references are followed").clone();
        Typed { place: self.pointee(&pointer).cloned().unwrap_or(Place::Deref(pointer)), ty }
    }

    /// Follows references until the place holds something else.
    pub(super) fn peel(&mut self, mut typed: Typed) -> Typed {
        while matches!(typed.ty, Type::Reference(..)) {
            typed = self.follow(&typed);
        }
        typed
    }

    /// The pointer to the first element of a slice's place, and its length.
    pub(super) fn slice_parts(&mut self, slice: Typed) -> (Operand, Operand) {
        let Type::Slice(element) = slice.ty.clone() else { unreachable!("rustc has checked that this is a slice") };
        let reference = self.borrow(slice, false);
        let whole = self.hold(reference).place;
        let mut part = |position, name: &str, ty| {
            self.read(&Typed { place: Place::Field(Box::new(whole.clone()), position, name.into()), ty })
        };
        (part(0, "data", Type::Pointer(element)), part(1, "len", Type::USIZE))
    }

    /// Passes a place as a `wanted`, with the borrows, dereferences and unsizing that rustc adds unseen.
    pub(super) fn adjust(&mut self, mut typed: Typed, wanted: &Type) -> Flow<Operand> {
        let innermost = |mut ty: &Type| loop {
            match ty.target() {
                Some(target) => ty = target,
                None => return matches!(ty, Type::Inferred),
            }
        };
        // A closure may itself be a reference to one, and a call peels those anyway.
        let levels = match wanted {
            _ if innermost(wanted) => depth(&typed.ty).max(depth(wanted)),
            Type::Pointer(target) if depth(&typed.ty) > 0 => 1 + depth(target),
            _ => depth(wanted),
        };
        while depth(&typed.ty) > levels {
            typed = self.follow(&typed);
        }
        let mut value = match wanted {
            Type::Reference(_, mutable) if depth(&typed.ty) < levels => self.borrow(typed, *mutable),
            _ => self.read(&typed),
        };
        if let (Some(Type::Array(element, len)), Some(_)) = (self.type_of(&value).target(), wanted.slice_element()) {
            let data = match self.deref(value)?.element(element, Operand::usize(0)) {
                first if *len > 0 && !element.is_empty() => {
                    self.define(Type::Pointer(element.clone()), Value::Address(first.place))
                }
                _ => Operand::Zero(Type::Pointer(element.clone())),
            };
            let slice = Type::Slice(element.clone()).reference(false);
            value = self.define(slice, Value::Aggregate(vec![data, Operand::usize(*len)]));
        }
        let actual = self.type_of(&value);
        if !fits(&actual, wanted) {
            return self.unsupported(format!("`{actual}` becomes `{wanted}` by a conversion that devices lack"));
        }
        Ok(match (&actual, wanted) {
            (Type::Reference(target, _), Type::Pointer(_)) => {
                self.define(Type::Pointer(target.clone()), Value::Copy(value))
            }
            _ => value,
        })
    }

    pub(super) fn coerce(&mut self, value: Operand, wanted: &Type) -> Flow<Operand> {
        if self.type_of(&value) == *wanted {
            return Ok(value);
        }
        let held = self.hold(value);
        self.adjust(held, wanted)
    }
}
