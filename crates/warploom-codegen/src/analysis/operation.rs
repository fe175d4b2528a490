//! Interprets the operations that define variables.

use std::rc::Rc;

use super::Access;
use super::interpreter::{Flow, GaveUp, Interpreter};
use super::interval::Interval;
use super::value::{Abstract, Dependence, Facts, Integer, Location, Root, State, Truth, is_only_floats};
use crate::ir::{Operand, Place, Value};
use crate::{Binary, Scalar, Type, Unary};

fn holds_address(ty: &Type) -> bool {
    match ty {
        Type::Struct(_) => ty.fields().iter().any(|field| holds_address(&field.ty)),
        Type::Array(element, _) => holds_address(element),
        _ => ty.target().is_some(),
    }
}

/// An operator on two `bool`s.
fn logic(operator: Binary, left: &Truth, right: &Truth) -> Truth {
    let apply = |left: usize, right: usize| match operator {
        Binary::BitAnd => left & right == 1,
        Binary::BitOr => left | right == 1,
        Binary::BitXor => left != right,
        _ => Interval::only(left as i128).assume(operator, Interval::only(right as i128)).is_some(),
    };
    let outcomes = [false, true].map(|outcome| {
        let cases =
            [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().filter(|&(first, second)| apply(first, second) == outcome);
        Facts::any(cases.map(|(first, second)| left.outcomes[first].as_ref()?.meet(right.outcomes[second].as_ref()?)))
    });
    Truth { outcomes, dependent: left.dependent || right.dependent }
}

impl Interpreter<'_> {
    /// Gives an unknown integer a symbol, and an unknown `bool` its outcomes, so that conditions can narrow them.
    pub(super) fn name(&mut self, value: Abstract, ty: &Type) -> Abstract {
        match (&value, ty.scalar()) {
            (Abstract::Unknown, Some(Scalar::Bool)) => Abstract::Truth(Rc::new(Truth::new(None))),
            (Abstract::Unknown, Some(scalar)) if !scalar.is_float() => {
                Abstract::Integer(self.fresh(scalar, None, Dependence::default()))
            }
            _ => value,
        }
    }

    pub(super) fn evaluate(&mut self, value: &Value, ty: &Type, state: &mut State) -> Flow<Abstract> {
        match value {
            Value::Copy(operand) => self.operand(operand, state),
            Value::Read(place) => self.load(place, ty, state),
            Value::Address(place) => Ok(match self.locate(place, state)? {
                Some(location) if !ty.target().is_some_and(is_only_floats) => Abstract::Pointer(Rc::new(location)),
                _ => Abstract::Unknown,
            }),
            Value::Unary(operator, operand) => self.unary(*operator, operand, state),
            Value::Binary(operator, left, right) => self.binary(*operator, left, right, state),
            Value::Cast(operand) => self.cast(operand, ty, state),
            Value::Offset(pointer, count) => self.offset(pointer, count, ty, state),
            Value::Aggregate(_) if is_only_floats(ty) => Ok(Abstract::Unknown),
            Value::Aggregate(parts) => {
                let parts = parts.iter().map(|part| self.operand(part, state));
                Ok(Abstract::Parts(Rc::new(parts.collect::<Flow<_>>()?)))
            }
            Value::Repeat(part) => {
                let part = self.operand(part, state)?;
                match Abstract::of_parts(ty, |_, _, _| part.clone()) {
                    Abstract::Unknown => self.forget(&part),
                    parts => Ok(parts),
                }
            }
            Value::Transmute(operand) => self.operand(operand, state).and_then(|value| self.forget(&value)),
            Value::Math(_, arguments) | Value::Intrinsic { arguments, .. } => {
                arguments.iter().try_for_each(|argument| self.hand_out(argument, state)).map(|()| Abstract::Unknown)
            }
        }
    }

    /// Passes a value to code that is not part of the program, and so must not be given a view.
    pub(super) fn hand_out(&mut self, operand: &Operand, state: &State) -> Flow<()> {
        let ty = self.program.type_of(operand);
        if holds_address(ty.target().unwrap_or(&ty)) {
            return Err(GaveUp);
        }
        self.operand(operand, state).and_then(|value| self.forget(&value)).map(drop)
    }

    fn load(&mut self, place: &Place, ty: &Type, state: &mut State) -> Flow<Abstract> {
        let Some(location) = self.locate(place, state)? else { return Ok(Abstract::Unknown) };
        let value = self.read(&location, state)?;
        let is_exact = location.path.iter().all(|step| step.single().is_some());
        match location.root {
            // Later reads get the same symbol, and with it what has been learnt of this one.
            Root::Variable(id)
                if value == Abstract::Unknown && self.stored[id] && is_exact && ty.scalar().is_some() =>
            {
                let named = self.name(value, ty);
                self.write(&location, named.clone(), state).map(|()| named)
            }
            _ => Ok(value),
        }
    }

    fn unary(&mut self, operator: Unary, operand: &Operand, state: &State) -> Flow<Abstract> {
        match self.operand(operand, state)? {
            Abstract::Truth(truth) => {
                let [when_false, when_true] = truth.outcomes.clone();
                Ok(Abstract::Truth(Rc::new(Truth { outcomes: [when_true, when_false], dependent: truth.dependent })))
            }
            Abstract::Integer(integer) => {
                let from = Integer::constant(integer.scalar, if operator == Unary::Not { u64::MAX } else { 0 });
                Ok(Abstract::Integer(self.arithmetic(Binary::Sub, from, integer, &state.facts)))
            }
            other => self.forget(&other),
        }
    }

    fn binary(&mut self, operator: Binary, left: &Operand, right: &Operand, state: &State) -> Flow<Abstract> {
        Ok(match (self.operand(left, state)?, self.operand(right, state)?) {
            (Abstract::Integer(left), Abstract::Integer(right)) if operator.compares() => {
                self.compare(operator, &left, &right, &state.facts)
            }
            (Abstract::Integer(left), Abstract::Integer(right)) => {
                Abstract::Integer(self.arithmetic(operator, left, right, &state.facts))
            }
            (Abstract::Truth(left), Abstract::Truth(right)) => Abstract::Truth(Rc::new(logic(operator, &left, &right))),
            (left, right) => self.forget(&left).and(self.forget(&right))?,
        })
    }

    fn cast(&mut self, operand: &Operand, ty: &Type, state: &State) -> Flow<Abstract> {
        let scalar = ty.scalar().filter(|&scalar| !scalar.is_float() && scalar != Scalar::Bool);
        match (self.operand(operand, state)?, scalar) {
            (Abstract::Integer(integer), Some(scalar)) => {
                Ok(Abstract::Integer(self.convert(integer, scalar, &state.facts)))
            }
            (Abstract::Truth(truth), Some(scalar)) => {
                let range = Interval::new(truth.outcomes[0].is_none().into(), truth.outcomes[1].is_some().into());
                Ok(Abstract::Integer(self.fresh(
                    scalar,
                    range,
                    Dependence { bent: truth.dependent, ..Dependence::default() },
                )))
            }
            (other, _) => self.forget(&other),
        }
    }

    fn offset(&mut self, pointer: &Operand, count: &Operand, ty: &Type, state: &State) -> Flow<Abstract> {
        match (self.operand(pointer, state)?, self.operand(count, state)?) {
            (Abstract::Pointer(location), _) => {
                let (mut moved, by) = (Location::clone(&location), self.positions(count, state)?);
                let last = moved.path.last_mut().ok_or(GaveUp)?;
                *last = last
                    .apply(Binary::Add, Scalar::I64, by)
                    .filter(|to| to.low >= 0 && to.high >> 32 == 0)
                    .ok_or(GaveUp)?;
                Ok(Abstract::Pointer(Rc::new(moved)))
            }
            (Abstract::Unknown, Abstract::Integer(Integer { dependence, .. })) => {
                self.observed |= dependence.bent;
                self.survey.neighbours |= dependence.moved;
                let element_bytes = ty.target().and_then(Type::layout).map_or(0, |layout| layout.size);
                let access = Access { strides: dependence.slopes, element_bytes };
                self.spend(self.survey.accesses.len() / 8)?;
                if dependence.slopes != [0; 6] && !self.survey.accesses.contains(&access) {
                    self.survey.accesses.push(access);
                }
                Ok(Abstract::Unknown)
            }
            (pointer, count) => self.forget(&pointer).and(self.forget(&count)),
        }
    }
}
