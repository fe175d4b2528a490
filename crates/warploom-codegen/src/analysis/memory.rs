//! Reads, writes and pointers, and what becomes of values where paths meet.

use std::rc::Rc;

use super::interpreter::{Flow, GaveUp, Interpreter};
use super::interval::Interval;
use super::value::{Abstract, Facts, Location, MAX_ELEMENTS, Root, State, Truth};
use crate::ir::{Operand, Place};
use crate::{Constant, Type};

/// The value of a constant table.
pub(super) fn table(ty: &Type, constant: &Constant) -> Abstract {
    match constant {
        Constant::Bits(bits) => Abstract::of_bits(ty, *bits),
        Constant::Parts(parts) => Abstract::of_parts(ty, |position, _, part| table(part, &parts[position])),
        Constant::Zero => Abstract::zero(ty),
        Constant::Reference(_) => Abstract::Unknown,
    }
}

impl Interpreter<'_> {
    /// Stops following a value. An address of a variable cannot be let go, because a write through it would be missed.
    pub(super) fn forget(&mut self, value: &Abstract) -> Flow<Abstract> {
        self.spend(1)?;
        match value {
            Abstract::Unknown => {}
            Abstract::Integer(integer) => self.observed |= integer.dependence.exists(),
            Abstract::Truth(truth) => self.observed |= truth.dependent,
            Abstract::Parts(parts) => parts.iter().try_for_each(|part| self.forget(part).map(drop))?,
            Abstract::Pointer(location) if matches!(location.root, Root::Table(_)) => {}
            Abstract::Pointer(_) => return Err(GaveUp),
        }
        Ok(Abstract::Unknown)
    }

    /// A value that covers both, each on the path with its facts.
    pub(super) fn join(&mut self, values: [&Abstract; 2], facts: [&Facts; 2]) -> Flow<Abstract> {
        self.spend(1)?;
        Ok(match values {
            [first, second] if first == second => first.clone(),
            [Abstract::Integer(first), Abstract::Integer(second)] if first.scalar == second.scalar => {
                let range = self.range(first, facts[0]).hull(self.range(second, facts[1]));
                Abstract::Integer(self.fresh(first.scalar, Some(range), first.dependence.mixed(second.dependence)))
            }
            // Each outcome remembers the paths that can give it, which is how `&&` and `||` narrow their operands.
            [Abstract::Truth(first), Abstract::Truth(second)] => {
                let outcomes = [0, 1].map(|outcome| {
                    let sides = [first, second].into_iter().zip(facts);
                    Facts::any(sides.map(|(truth, facts)| truth.outcomes[outcome].as_ref()?.meet(facts)))
                });
                Abstract::Truth(Rc::new(Truth { outcomes, dependent: first.dependent || second.dependent }))
            }
            [Abstract::Parts(first), Abstract::Parts(second)] if first.len() == second.len() => {
                let parts = first.iter().zip(second.iter()).map(|(first, second)| self.join([first, second], facts));
                Abstract::Parts(Rc::new(parts.collect::<Flow<_>>()?))
            }
            [first, second] => self.forget(first).and(self.forget(second))?,
        })
    }

    /// Makes unknown each part of `old` that a pass through a loop has changed.
    pub(super) fn widen(&mut self, old: &Abstract, new: &Abstract) -> Flow<Abstract> {
        match (old, new) {
            _ if old == new => Ok(old.clone()),
            (Abstract::Parts(old), Abstract::Parts(new)) if old.len() == new.len() => {
                let parts = old.iter().zip(new.iter()).map(|(old, new)| self.widen(old, new));
                Ok(Abstract::Parts(Rc::new(parts.collect::<Flow<_>>()?)))
            }
            _ => self.forget(old).and(self.forget(new)),
        }
    }

    /// Which elements an index into a variable or table may mean.
    pub(super) fn positions(&mut self, index: &Operand, state: &State) -> Flow<Interval> {
        let Abstract::Integer(index) = self.operand(index, state)? else { return Err(GaveUp) };
        self.observed |= index.dependence.exists();
        Ok(self.range(&index, &state.facts))
    }

    /// Where a place is, unless it is in memory that is not followed.
    pub(super) fn locate(&mut self, place: &Place, state: &State) -> Flow<Option<Location>> {
        let (base, step) = match place {
            Place::Variable(id) => return Ok(Some(Location { root: Root::Variable(*id), path: Vec::new() })),
            Place::Table(table) => return Ok(Some(Location { root: Root::Table(*table), path: Vec::new() })),
            Place::Deref(pointer) => {
                return match self.operand(pointer, state)? {
                    Abstract::Pointer(location) => Ok(Some(Location::clone(&location))),
                    other => self.forget(&other).map(|_| None),
                };
            }
            Place::Field(base, position, _) => (base, Interval::only(*position as i128)),
            Place::Element(base, index) => (base, self.positions(index, state)?),
        };
        let mut location = self.locate(base, state)?;
        location.iter_mut().for_each(|location| location.path.push(step));
        Ok(location)
    }

    pub(super) fn read(&mut self, location: &Location, state: &State) -> Flow<Abstract> {
        let whole = match location.root {
            Root::Variable(id) => self.operand(&Operand::Variable(id), state)?,
            Root::Table(table) => self.tables[table].clone(),
        };
        self.select(&whole, &location.path, &state.facts)
    }

    fn select(&mut self, whole: &Abstract, path: &[Interval], facts: &Facts) -> Flow<Abstract> {
        let Some((step, rest)) = path.split_first() else { return Ok(whole.clone()) };
        let Abstract::Parts(parts) = whole else { return self.forget(whole) };
        let Some([first, others @ ..]) = parts.get(step.low as usize..=step.high as usize) else {
            return self.forget(whole);
        };
        let mut value = self.select(first, rest, facts)?;
        for other in others {
            let other = self.select(other, rest, facts)?;
            value = self.join([&value, &other], [facts; 2])?;
        }
        Ok(value)
    }

    pub(super) fn write(&mut self, location: &Location, value: Abstract, state: &mut State) -> Flow<()> {
        let Root::Variable(id) = location.root else { return Err(GaveUp) };
        if !self.stored[id] {
            return Err(GaveUp);
        }
        let whole = match state.store.get(&id) {
            _ if location.path.is_empty() => value,
            Some(whole) => self.replace(whole, &location.path, &value, &state.facts)?,
            None => return Err(GaveUp),
        };
        state.store.insert(id, whole);
        Ok(())
    }

    fn replace(&mut self, whole: &Abstract, path: &[Interval], value: &Abstract, facts: &Facts) -> Flow<Abstract> {
        let Some((step, rest)) = path.split_first() else { return Ok(value.clone()) };
        let mut parts = match whole {
            Abstract::Parts(parts) if step.low >= 0 && step.high < parts.len().min(MAX_ELEMENTS) as i128 => {
                parts.to_vec()
            }
            _ => return self.forget(whole).and(self.forget(value)),
        };
        self.spend(parts.len())?;
        for part in &mut parts[step.low as usize..=step.high as usize] {
            let new = self.replace(part, rest, value, facts)?;
            *part = if step.single().is_some() { new } else { self.join([part, &new], [facts; 2])? };
        }
        Ok(Abstract::Parts(Rc::new(parts)))
    }
}
