//! Chooses what to keep in a GPU's registers that its compiler would leave in memory.
//!
//! Registers have no addresses, so one index that is not a constant sends a whole array to memory. A small array is
//! better off if that access tries each element in turn.

use std::collections::{HashMap, HashSet};

use crate::ir::{self, Id, Operand, Place, REGISTER_BYTES, Statement, Value};
use crate::{Program, Type};

/// The most elements that one access tries.
const MOST_CHOICES: usize = 16;
/// How many conditional moves cost as much as one access to memory.
const MOVES_PER_ACCESS: usize = 4;
/// The sizes of an element that is read all at once. The skeleton loads smaller ones.
const PRELOADED_BYTES: std::ops::RangeInclusive<usize> = 17..=64;

/// A place with constant indices, and the value of each index variable for which another place is that one.
pub(super) type Choice = (Vec<(Id, usize)>, Place);

/// All that a part of a variable may be, unless that is too many.
pub(super) fn choices(program: &Program, place: &Place) -> Option<Vec<Choice>> {
    let (Place::Field(base, ..) | Place::Element(base, _)) = place else {
        return Some(vec![(Vec::new(), place.clone())]);
    };
    let mut all = Vec::new();
    for (conditions, known) in choices(program, base)? {
        let known = Box::new(known);
        match (place, base.ty(&program.variables)?) {
            (Place::Element(_, Operand::Variable(index)), Type::Array(_, len @ 1..=MOST_CHOICES)) => {
                let case = |at| [&conditions[..], &[(*index, at)]].concat();
                all.extend((0..*len).map(|at| (case(at), Place::Element(known.clone(), Operand::usize(at)))));
            }
            (Place::Element(_, index @ Operand::Bits(..)), _) => {
                all.push((conditions, Place::Element(known, index.clone())));
            }
            (Place::Field(_, position, name), _) => {
                all.push((conditions, Place::Field(known, *position, name.clone())))
            }
            _ => return None,
        }
    }
    (all.len() <= MOST_CHOICES).then_some(all)
}

/// What a variable costs, in bytes moved.
#[derive(Default)]
struct Costs {
    /// How many loops are around its definition.
    depth: usize,
    in_memory: usize,
    in_registers: usize,
    must_be_in_memory: bool,
}

/// The variables whose accesses should try each element in turn.
pub(super) fn chosen_by_tests(program: &Program) -> HashSet<Id> {
    let mut costs = HashMap::new();
    weigh(program, &program.body, 0, &mut costs);
    let pays = |(id, costs): &(Id, Costs)| {
        let size = program.variables[*id].ty.layout().map_or(usize::MAX, |layout| layout.size);
        let fits = !costs.must_be_in_memory && size <= REGISTER_BYTES;
        fits && (1..=MOVES_PER_ACCESS * (costs.in_memory + size)).contains(&costs.in_registers)
    };
    costs.into_iter().filter(pays).map(|(id, _)| id).collect()
}

fn weigh(program: &Program, body: &[Statement], depth: usize, all: &mut HashMap<Id, Costs>) {
    for statement in body {
        if let Statement::Let(id, _) | Statement::Declare(id) = statement
            && program.variables[*id].ty.scalar().is_none()
        {
            all.entry(*id).or_default().depth = depth;
        }
        match statement {
            Statement::If(_, then, otherwise) => {
                [then, otherwise].iter().for_each(|arm| weigh(program, arm, depth, all))
            }
            Statement::Block(_, body) => weigh(program, body, depth, all),
            Statement::Loop { body, .. } | Statement::Count { body, .. } => weigh(program, body, depth + 1, all),
            Statement::Let(_, Value::Address(place)) => {
                place.root().into_iter().for_each(|id| all.entry(id).or_default().must_be_in_memory = true);
            }
            Statement::Let(_, Value::Read(place)) | Statement::Assign(place, _) => {
                let Some(costs) = place.root().map(|id| all.entry(id).or_default()) else { continue };
                let bytes = place.ty(&program.variables).and_then(Type::layout).map_or(0, |layout| layout.size);
                costs.in_memory += bytes;
                if !place.indices().is_empty() {
                    // In a loop the index may yet become a constant, and the number of accesses is unknown.
                    match choices(program, place).filter(|_| depth == costs.depth) {
                        Some(choices) => costs.in_registers += bytes * choices.len(),
                        None => costs.must_be_in_memory = true,
                    }
                }
            }
            _ => {}
        }
    }
}

/// Whether a parameter refers to a few dozen bytes, of which the function only reads parts that it names by constants.
///
/// Loaded together at the start, they take fewer and wider accesses than between the function's checks and stores.
pub(super) fn is_preloaded(program: &Program, parameter: Id) -> bool {
    let Type::Reference(target, false) = &program.variables[parameter].ty else { return false };
    let mut only_read = target.layout().is_some_and(|layout| PRELOADED_BYTES.contains(&layout.size));
    if only_read {
        ir::walk(&program.body, &mut |statement| match statement {
            Statement::Let(_, Value::Read(place)) if place.root().is_none() && place.indices().is_empty() => {}
            _ => statement.uses(&mut |id| only_read &= id != parameter),
        });
    }
    only_read
}
