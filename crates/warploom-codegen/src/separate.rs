//! Moves an array that a loop only reads out of the struct that holds it, such as an iterator.
//!
//! An index that is not a constant keeps a whole variable in memory. If the loop's own state is part of that variable,
//! a GPU's compiler cannot count the passes, so it never unrolls the loop, and the index never becomes a constant.

use std::collections::{BTreeMap, HashSet};

use crate::ir::{self, Id, Place, Statement, Value, Variable};

/// The fields and elements that lead from a variable to a place, as far as they are constants; and whether all are.
fn route(place: &Place) -> (Vec<usize>, bool) {
    let (base, step) = match place {
        Place::Field(base, position, _) => (base, Some(*position)),
        Place::Element(base, index) => (base, index.as_integer().map(|index| index as usize)),
        _ => return (Vec::new(), true),
    };
    let (mut steps, is_known) = route(base);
    steps.extend(step.filter(|_| is_known));
    (steps, is_known && step.is_some())
}

/// The field that the first of a place's variable indices is applied to.
fn indexed_field(place: &mut Place) -> Option<&mut Place> {
    let is_indexed = !place.indices().is_empty();
    match place {
        Place::Field(..) if !is_indexed => Some(place),
        Place::Field(base, ..) | Place::Element(base, _) if is_indexed => indexed_field(base),
        _ => None,
    }
}

pub(crate) fn separate_arrays(body: &mut Vec<Statement>, variables: &mut Vec<Variable>) {
    let (mut defined, mut changed) = (HashSet::new(), BTreeMap::<Id, Vec<_>>::new());
    ir::walk(body, &mut |statement| match statement {
        Statement::Let(_, Value::Address(place)) | Statement::Assign(place, _) => {
            place.root().into_iter().for_each(|root| changed.entry(root).or_default().push(route(place).0));
        }
        Statement::Let(id, _) if variables[*id].mutable => drop(defined.insert(*id)),
        _ => {}
    });
    // For each variable, the routes to its arrays, their copies, and the places that those are read from.
    let mut copies = BTreeMap::<Id, BTreeMap<Vec<usize>, (Id, Place)>>::new();
    ir::each_body(body, &mut |body| {
        for statement in body {
            let Statement::Let(_, Value::Read(place)) = statement else { continue };
            let Some(root) = place.root().filter(|root| defined.contains(root) && !place.indices().is_empty()) else {
                continue;
            };
            let Some(array) = indexed_field(place) else { continue };
            let steps = route(array).0;
            let overlaps = |other: &Vec<usize>| other.starts_with(&steps) || steps.starts_with(other);
            if let Some(ty) = array.ty(variables).cloned()
                && !changed.get(&root).is_some_and(|routes| routes.iter().any(overlaps))
            {
                let (copy, _) = copies.entry(root).or_default().entry(steps).or_insert_with(|| {
                    variables.push(Variable { name: None, ty, mutable: false });
                    (variables.len() - 1, array.clone())
                });
                *array = Place::Variable(*copy);
            }
        }
    });
    ir::each_body(body, &mut |body| {
        for position in (0..body.len()).rev() {
            let Statement::Let(id, _) = &body[position] else { continue };
            for (copy, array) in copies.remove(id).unwrap_or_default().into_values() {
                body.insert(position + 1, Statement::Let(copy, Value::Read(array)));
            }
        }
    });
}
