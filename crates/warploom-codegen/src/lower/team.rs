//! The operations under teams: phases, and faults that wait for a vote.
//!
//! Between phases every thread of a team runs the same code on the same values, so only a phase may tell them apart.

use std::collections::HashSet;

use super::{Blame, Error, Flow, Lowering, Stop, unit};
use crate::ir::{self, Label, Operand, Statement, Value, Variable};
use crate::{Binary, Builtin, Scalar, Type};

/// What is known about a team while its kernel is lowered.
#[derive(Clone, Default)]
pub(super) struct Team {
    /// Whether the function is a team's kernel at all.
    pub present: bool,
    /// Whether any code between phases reads a tile. The first pass finds out, and a second one acts on it.
    pub reads_between_phases: bool,
    /// The fewest threads that it can run with.
    pub threads: usize,
    open_phases: usize,
    /// The enclosing attempts. A fault leaves the innermost.
    pub attempts: Vec<Label>,
}

impl Team {
    /// The start of the kernel of a team.
    pub fn new() -> Self {
        Self { present: true, ..Self::default() }
    }

    fn is_between_phases(&self) -> bool {
        self.present && self.open_phases == 0
    }
}

/// What a GPU's block has for the values that its team hands round, beside its skeleton's.
const HANDED_BYTES: usize = 40 << 10;
/// The most waves of a block, each of which has a slot for a value that is folded.
const WAVES: usize = 32;

/// Refuses a function whose folds and broadcasts need more shared variables than a block can have.
pub(super) fn check_shared(function: &str, body: &[Statement], variables: &[Variable]) -> Result<(), Error> {
    let mut slots = HashSet::new();
    ir::walk(body, &mut |statement| {
        if let Statement::Let(id, Value::Intrinsic { name: name @ ("slots_like" | "slot_like"), .. }) = statement {
            slots.extend(variables[*id].ty.target().map(|ty| (ty, if *name == "slots_like" { WAVES } else { 1 })));
        }
    });
    let bytes = |(ty, count): &(&Type, usize)| ty.layout().map_or(0, |layout| layout.size * count);
    let total: usize = slots.iter().map(bytes).sum();
    match slots.iter().max_by_key(|slot| bytes(slot)) {
        Some((largest, _)) if total > HANDED_BYTES => Err(Error::Unsupported {
            function: function.into(),
            reason: format!(
                "the values that its team folds or hands to all threads take {total} bytes of shared memory, and \
                 {HANDED_BYTES} is the most; keep `{largest}` in a tile instead"
            ),
        }),
        _ => Ok(()),
    }
}

impl Lowering {
    pub(super) fn team_builtin(
        &mut self,
        builtin: Builtin,
        arguments: Vec<Operand>,
        caller: Option<Blame>,
    ) -> Flow<Operand> {
        match (builtin, &arguments[..]) {
            (Builtin::OnGpu, []) => {
                self.differs_on_cpu = true;
                Ok(Operand::bool(true))
            }
            (Builtin::Attempt, [closure]) => self.attempt(closure.clone()),
            (Builtin::Abandon, []) => {
                self.body.push(Statement::Abandon);
                Err(Stop::Diverged)
            }
            (Builtin::Phase, [closure]) => {
                let closure = self.hold_mutable(closure.clone());
                self.team.open_phases += 1;
                let flow = self.invoke_closure(closure, Vec::new());
                self.team.open_phases -= 1;
                flow
            }
            (Builtin::RequirePhase, []) => match caller {
                Some(Blame { location, .. }) if self.team.is_between_phases() => {
                    Err(Stop::Failed(Box::new(Error::OutsidePhase { location })))
                }
                _ => Ok(unit()),
            },
            (Builtin::RequireThreads, [threads]) => {
                let Some(threads) = threads.as_integer() else {
                    return self.unsupported("a team's size is a constant");
                };
                self.team.threads = self.team.threads.max(threads as usize);
                Ok(unit())
            }
            (Builtin::NoteTileRead, []) => {
                self.team.reads_between_phases |= self.team.is_between_phases();
                Ok(unit())
            }
            (Builtin::ReadsBetweenPhases, []) => Ok(Operand::bool(self.team.reads_between_phases)),
            _ => unreachable!("the device library declares each builtin with its arguments"),
        }
    }

    /// Calls a closure in a block that its faults leave, and gives whether it ran to its end.
    fn attempt(&mut self, closure: Operand) -> Flow<Operand> {
        let closure = self.hold_mutable(closure);
        self.exitable(&Type::BOOL, |this, failed| {
            this.team.attempts.push(failed);
            let flow = this.invoke_closure(closure, Vec::new());
            this.team.attempts.pop();
            flow.map(|_| Operand::bool(true))
        })
    }

    /// Emits a print. Between phases one thread makes it for the team.
    pub(super) fn print(&mut self, print: Statement) {
        if !self.team.is_between_phases() {
            return self.body.push(print);
        }
        let thread = Value::Intrinsic { name: "thread", context: false, arguments: Vec::new() };
        let thread = self.define(Type::Scalar(Scalar::U32), thread);
        let is_first = self.binary(Binary::Eq, thread, Operand::integer(Scalar::U32, 0));
        self.body.push(Statement::If(is_first, vec![print], Vec::new()));
    }
}
