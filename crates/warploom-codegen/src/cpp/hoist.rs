//! Finds the bounds checks of a loop's counter that one test before the loop can stand for.

use std::collections::HashMap;

use crate::ir::{self, Id, Label, Operand, Place, Statement, Value};
use crate::{Binary, Program, Type};

/// A longer loop is not worth writing twice.
const MOST_STATEMENTS: usize = 400;

/// What holds in a copy of a loop that runs only if its end is within all `limits`.
#[derive(Default)]
pub(super) struct Hoisted {
    /// The lengths that the counter is checked against.
    pub limits: Vec<Value>,
    /// The result of each of those comparisons.
    pub outcomes: HashMap<Id, bool>,
    /// The blocks inside, whose labels the copy must not repeat.
    pub labels: Vec<Label>,
}

/// Whether a place is an extent of a view.
fn is_extent(place: &Place) -> bool {
    matches!(place, Place::Element(shape, _) if matches!(&**shape, Place::Field(_, _, name) if name == "shape"))
}

/// The checks that can leave an innermost loop, if there are any.
pub(super) fn checks(program: &Program, counter: Id, body: &[Statement]) -> Option<Hoisted> {
    // Variables are numbered as they are made, so those below the counter come from outside the loop.
    let is_fixed = |id: Id| id < counter && !program.variables[id].mutable;
    let (mut hoisted, mut reads, mut comparisons) = (Hoisted::default(), HashMap::new(), HashMap::new());
    let (mut size, mut suits) = (0, program.variables[counter].ty == Type::USIZE);
    ir::walk(body, &mut |statement| {
        size += 1;
        let mut hoist = |id: Id, outcome, limit: Value| {
            hoisted.outcomes.insert(id, outcome);
            hoisted.limits.push(limit);
        };
        match statement {
            Statement::Let(id, Value::Read(place))
                if place.root().is_some_and(is_fixed) && place.indices().is_empty() =>
            {
                reads.insert(*id, place);
            }
            Statement::Let(id, Value::Binary(operator, Operand::Variable(left), Operand::Variable(limit)))
                if *left == counter =>
            {
                match (operator, reads.get(limit)) {
                    (Binary::Lt, Some(&place)) if is_extent(place) => hoist(*id, true, Value::Read(place.clone())),
                    (Binary::Ge, Some(&place)) => drop(comparisons.insert(*id, Value::Read(place.clone()))),
                    (Binary::Ge, None) if is_fixed(*limit) => {
                        comparisons.insert(*id, Value::Copy(Operand::Variable(*limit)));
                    }
                    _ => {}
                }
            }
            Statement::If(Operand::Variable(id), then, _)
                if then.iter().any(|statement| matches!(statement, Statement::Fault { .. })) =>
            {
                comparisons.remove(id).into_iter().for_each(|limit| hoist(*id, false, limit));
            }
            Statement::Block(label, _) => hoisted.labels.push(*label),
            // Threads that took different copies would not meet at a barrier or a shuffle.
            Statement::Let(_, Value::Intrinsic { name, .. }) => suits &= name.starts_with("atomic"),
            Statement::Loop { .. } | Statement::Count { .. } => suits = false,
            _ => {}
        }
    });
    (suits && size <= MOST_STATEMENTS && !hoisted.limits.is_empty()).then_some(hoisted)
}
