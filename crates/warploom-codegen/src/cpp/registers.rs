//! Chooses what to keep in a GPU's registers that its compiler would leave in memory.
//!
//! Registers have no addresses, so one index that is not a constant sends a whole array to memory. A small array is
//! better off if that access tries each element in turn.

use crate::ir::{self, Id, Operand, Place, REGISTER_BYTES, Statement, Value};
use crate::{Program, Type};

/// The most elements that one access tries.
const MOST_CHOICES: usize = u16::BITS as usize;
/// How many conditional moves cost as much as one access to memory.
const MOVES_PER_ACCESS: usize = 4;
/// The sizes of an element that is read all at once. The skeleton loads smaller ones.
const PRELOADED_BYTES: std::ops::RangeInclusive<usize> = 17..=64;

/// A place with constant indices, and the value of each index variable for which another place is that one.
pub(super) type Choice = (Vec<(Id, usize)>, Place);

/// What is known of one variable. Its costs are in bytes moved.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// How many loops are around its definition.
    depth: usize,
    /// Of an integer, a bit for each position that it can be so far, if it has only been given small constants.
    positions: Option<u16>,
    in_memory: usize,
    in_registers: usize,
    must_be_in_memory: bool,
}

/// How a program uses each of its variables.
pub(super) struct Registers<'a> {
    program: &'a Program,
    usages: Vec<Usage>,
}

fn position_bit(operand: &Operand) -> Option<u16> {
    1u16.checked_shl(operand.as_integer()?.try_into().ok()?)
}

impl<'a> Registers<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut this = Self { program, usages: vec![Usage::default(); program.variables.len()] };
        this.weigh(&program.body, 0);
        this
    }

    /// The elements that an access should try in turn, if that is how its array is to stay in registers.
    pub fn tests(&self, place: &Place) -> Option<Vec<Choice>> {
        let root = place.root().filter(|_| !place.indices().is_empty())?;
        let (usage, size) = (self.usages[root], self.program.variables[root].ty.layout()?.size);
        let pays = usage.in_registers <= MOVES_PER_ACCESS * (usage.in_memory + size);
        self.choices(place).filter(|_| pays && !usage.must_be_in_memory && size <= REGISTER_BYTES)
    }

    /// All that a part of a variable may be, unless that is too many.
    fn choices(&self, place: &Place) -> Option<Vec<Choice>> {
        let (Place::Field(base, ..) | Place::Element(base, _)) = place else {
            return Some(vec![(Vec::new(), place.clone())]);
        };
        let mut all = Vec::new();
        for (conditions, known) in self.choices(base)? {
            let known = Box::new(known);
            match (place, base.ty(&self.program.variables)?) {
                (Place::Element(_, Operand::Variable(index)), Type::Array(_, len @ ..=MOST_CHOICES)) => {
                    let positions = self.usages[*index].positions.unwrap_or(u16::MAX);
                    for at in (0..*len).filter(|at| positions >> at & 1 != 0) {
                        let conditions = [&conditions[..], &[(*index, at)]].concat();
                        all.push((conditions, Place::Element(known.clone(), Operand::usize(at))));
                    }
                }
                (Place::Element(_, index @ Operand::Bits(..)), _) => {
                    all.push((conditions, Place::Element(known, index.clone())))
                }
                (Place::Field(_, position, name), _) => {
                    all.push((conditions, Place::Field(known, *position, name.clone())))
                }
                _ => return None,
            }
        }
        (1..=MOST_CHOICES).contains(&all.len()).then_some(all)
    }

    fn weigh(&mut self, body: &[Statement], depth: usize) {
        for statement in body {
            self.follow_positions(statement, depth);
            match statement {
                Statement::If(_, then, otherwise) => [then, otherwise].iter().for_each(|arm| self.weigh(arm, depth)),
                Statement::Block(_, body) => self.weigh(body, depth),
                Statement::Loop { body, .. } | Statement::Count { body, .. } => self.weigh(body, depth + 1),
                Statement::Let(_, Value::Address(place)) => {
                    let Some(root) = place.root() else { continue };
                    self.usages[root] = Usage { must_be_in_memory: true, positions: None, ..self.usages[root] };
                }
                Statement::Let(_, Value::Read(place)) | Statement::Assign(place, _) => self.weigh_access(place, depth),
                _ => {}
            }
        }
    }

    /// Unless a loop lies between, control goes only forward from a definition, so a read sees only earlier writes.
    fn follow_positions(&mut self, statement: &Statement, depth: usize) {
        match statement {
            Statement::Let(id, value) => {
                let positions = match value {
                    Value::Copy(operand) => position_bit(operand),
                    Value::Read(Place::Variable(from)) if self.usages[*from].depth == depth => {
                        self.usages[*from].positions
                    }
                    _ => None,
                };
                self.usages[*id] = Usage { depth, positions, ..Usage::default() };
            }
            Statement::Declare(id) => self.usages[*id].depth = depth,
            Statement::Assign(Place::Variable(id), value) => {
                let positions = &mut self.usages[*id].positions;
                *positions = positions.zip(position_bit(value)).map(|(old, new)| old | new);
            }
            _ => {}
        }
    }

    fn weigh_access(&mut self, place: &Place, depth: usize) {
        let Some(root) = place.root() else { return };
        let bytes = place.ty(&self.program.variables).and_then(Type::layout).map_or(0, |layout| layout.size);
        self.usages[root].in_memory += bytes;
        if !place.indices().is_empty() {
            // In a loop the index may yet become a constant, and the number of accesses is unknown.
            match self.choices(place).filter(|_| depth == self.usages[root].depth) {
                Some(choices) => self.usages[root].in_registers += bytes * choices.len(),
                None => self.usages[root].must_be_in_memory = true,
            }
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
