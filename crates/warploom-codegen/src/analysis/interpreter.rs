//! Follows a program's control flow with sets of values in place of values.

use super::Survey;
use super::interval::Interval;
use super::memory::table;
use super::value::{Abstract, Integer, State};
use crate::ir::{self, Id, Label, Operand, Statement, Value};
use crate::{Program, SiteKind};

/// The steps that one survey may take. It bounds the time, whatever the program.
const FUEL: usize = 400_000;
/// The most passes of a loop that are followed one by one.
const UNROLLED: usize = 32;

/// The program does something that cannot be followed, or too much.
pub(super) struct GaveUp;
pub(super) type Flow<T> = Result<T, GaveUp>;

pub(super) struct Interpreter<'a> {
    pub program: &'a Program,
    /// The range of each symbol when it was made.
    pub symbols: Vec<Interval>,
    pub tables: Vec<Abstract>,
    /// Which variables live in a path's store.
    pub stored: Vec<bool>,
    /// The others, which each pass defines before it uses them.
    values: Vec<Abstract>,
    /// Paths that wait for the end of their block.
    exits: Vec<(Label, State)>,
    result: Option<(Abstract, State)>,
    fuel: usize,
    /// Whether the index has had any effect but through the slopes of an address.
    pub observed: bool,
    pub survey: Survey,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            symbols: vec![Interval::only(0)],
            tables: Vec::new(),
            stored: Vec::new(),
            values: Vec::new(),
            exits: Vec::new(),
            result: None,
            fuel: FUEL,
            observed: false,
            survey: Survey { in_bounds: true, ..Survey::default() },
        }
    }

    pub fn spend(&mut self, steps: usize) -> Flow<()> {
        self.fuel.checked_sub(steps).map(|left| self.fuel = left).ok_or(GaveUp)
    }

    /// Runs a program, and gives its result.
    pub fn call(&mut self, program: &'a Program, arguments: Vec<Abstract>) -> Flow<Abstract> {
        self.spend(program.variables.len() / 8)?;
        self.program = program;
        self.tables = program.tables.iter().map(|(ty, constant)| table(ty, constant)).collect();
        self.values = vec![Abstract::Unknown; program.variables.len()];
        self.stored = program.variables.iter().map(|variable| variable.mutable).collect();
        ir::walk(&program.body, &mut |statement| {
            if let Statement::Let(_, Value::Address(place)) = statement {
                place.root().into_iter().for_each(|id| self.stored[id] = true);
            }
        });
        let mut state = State::default();
        arguments.into_iter().enumerate().for_each(|(id, argument)| self.define(id, argument, &mut state));
        self.run(&program.body, state)?;
        Ok(self.result.take().map_or(Abstract::Unknown, |(result, _)| result))
    }

    pub fn operand(&self, operand: &Operand, state: &State) -> Flow<Abstract> {
        match operand {
            Operand::Variable(id) if self.stored[*id] => state.store.get(id).cloned().ok_or(GaveUp),
            Operand::Variable(id) => Ok(self.values[*id].clone()),
            Operand::Bits(ty, bits) => Ok(Abstract::of_bits(ty, *bits)),
            Operand::Zero(ty) => Ok(Abstract::zero(ty)),
        }
    }

    fn define(&mut self, id: Id, value: Abstract, state: &mut State) {
        let value = self.name(value, &self.program.variables[id].ty);
        if self.stored[id] {
            state.store.insert(id, value);
        } else {
            self.values[id] = value;
        }
    }

    /// The state at the end of `body`, if control gets there.
    fn run(&mut self, body: &[Statement], mut state: State) -> Flow<Option<State>> {
        for statement in body {
            self.spend(1)?;
            match self.step(statement, state)? {
                Some(next) => state = next,
                None => return Ok(None),
            }
        }
        Ok(Some(state))
    }

    fn step(&mut self, statement: &Statement, mut state: State) -> Flow<Option<State>> {
        match statement {
            Statement::Let(id, value) => {
                let value = self.evaluate(value, &self.program.variables[*id].ty, &mut state)?;
                self.define(*id, value, &mut state);
            }
            Statement::Declare(id) => drop(state.store.remove(id)),
            Statement::Assign(place, value) => match (self.locate(place, &state)?, self.operand(value, &state)?) {
                (Some(location), value) => self.write(&location, value, &mut state)?,
                (None, value) => drop(self.forget(&value)?),
            },
            Statement::If(condition, then, otherwise) => return self.branch(condition, [otherwise, then], state),
            Statement::Block(label, body) => {
                let (earlier, mut end) = (self.exits.len(), self.run(body, state)?);
                for (_, exit) in self.exits.extract_if(earlier.., |exit| exit.0 == *label).collect::<Vec<_>>() {
                    end = self.merge(end, Some(exit))?;
                }
                return Ok(end);
            }
            Statement::Exit(label) => {
                self.exits.push((*label, state));
                return Ok(None);
            }
            Statement::Loop { body, .. } => return self.repeat(body, state).map(|()| None),
            Statement::Count { counter, start, end, body, .. } => {
                return self.count(*counter, [start, end], body, state);
            }
            Statement::Print { payload, .. } => self.hand_out(payload, &state)?,
            Statement::Fault { site, payload, attempted } => {
                self.survey.in_bounds &= !matches!(self.program.sites[*site].kind, SiteKind::OutOfBounds { .. });
                return self.hand_out(payload, &state).map(|()| attempted.then_some(state));
            }
            Statement::Abandon => return Ok(None),
            Statement::Return(value) => {
                let mut value = self.operand(value, &state)?;
                if let Some((other, path)) = self.result.take() {
                    value = self.join([&value, &other], [&state.facts, &path.facts])?;
                    state.facts = state.facts.hull(&path.facts);
                }
                self.result = Some((value, state));
                return Ok(None);
            }
        }
        Ok(Some(state))
    }

    fn branch(&mut self, condition: &Operand, arms: [&[Statement]; 2], state: State) -> Flow<Option<State>> {
        let Abstract::Truth(truth) = self.operand(condition, &state)? else { return Err(GaveUp) };
        self.observed |= truth.dependent;
        self.spend(state.facts.0.len())?;
        let State { facts, store } = state;
        match truth.outcomes.each_ref().map(|outcome| facts.meet(outcome.as_ref()?)) {
            [None, None] => Ok(None),
            [Some(facts), None] => self.run(arms[0], State { facts, store }),
            [None, Some(facts)] => self.run(arms[1], State { facts, store }),
            [Some(otherwise), Some(then)] => {
                self.spend(store.len() / 4)?;
                let first = self.run(arms[1], State { facts: then, store: store.clone() })?;
                let second = self.run(arms[0], State { facts: otherwise, store })?;
                self.merge(first, second)
            }
        }
    }

    /// Where two paths meet. A variable that only one has set is dropped, and reading it would end the survey.
    fn merge(&mut self, first: Option<State>, second: Option<State>) -> Flow<Option<State>> {
        let (mut first, second) = match (first, second) {
            (Some(first), Some(second)) => (first, second),
            (first, second) => return Ok(first.or(second)),
        };
        self.spend(first.store.len() / 4)?;
        first.store.retain(|id, _| second.store.contains_key(id));
        for (id, value) in first.store.iter_mut().filter(|(id, value)| second.store[id] != **value) {
            *value = self.join([value, &second.store[id]], [&first.facts, &second.facts])?;
        }
        Ok(Some(State { facts: first.facts.hull(&second.facts), store: first.store }))
    }

    /// One pass through a loop. The variables that it defines do not outlive it.
    fn pass(&mut self, counter: Option<(Id, Integer)>, body: &[Statement], mut state: State) -> Flow<Option<State>> {
        self.spend(1 + state.store.len() / 4)?;
        let outer: Vec<Id> = state.store.keys().copied().collect();
        counter.into_iter().for_each(|(id, value)| self.define(id, Abstract::Integer(value), &mut state));
        let mut end = self.run(body, state)?;
        end.iter_mut().for_each(|end| end.store.retain(|id, _| outer.binary_search(id).is_ok()));
        Ok(end)
    }

    /// Runs a loop's body from a state that covers the start of every pass, and gives that state.
    fn settle(&mut self, counter: Option<(Id, Integer)>, body: &[Statement], mut state: State) -> Flow<State> {
        while let Some(end) = self.pass(counter, body, state.clone())? {
            let before = state.store.clone();
            state.store.retain(|id, _| end.store.contains_key(id));
            for (id, value) in &mut state.store {
                *value = self.widen(value, &end.store[id])?;
            }
            if state.store == before {
                break;
            }
        }
        Ok(state)
    }

    fn can_unroll(&self) -> bool {
        self.fuel > FUEL / 2
    }

    /// Follows single passes for as long as it is certain that each is not the last.
    fn repeat(&mut self, body: &[Statement], mut state: State) -> Flow<()> {
        let exits = self.exits.len();
        for _ in 0..=UNROLLED {
            let Some(next) = self.pass(None, body, state)? else { return Ok(()) };
            state = next;
            if self.exits.len() > exits || !self.can_unroll() {
                break;
            }
        }
        self.settle(None, body, state).map(drop)
    }

    fn count(&mut self, id: Id, ends: [&Operand; 2], body: &[Statement], mut state: State) -> Flow<Option<State>> {
        let [Ok(Abstract::Integer(start)), Ok(Abstract::Integer(end))] = ends.map(|end| self.operand(end, &state))
        else {
            return Err(GaveUp);
        };
        self.observed |= start.dependence.exists() || end.dependence.exists();
        let (first, last) = (self.range(&start, &state.facts), self.range(&end, &state.facts));
        let Some(range) = Interval::new(first.low, last.high - 1) else { return Ok(Some(state)) };
        if first.single().and(last.single()).is_none()
            || range.high - range.low >= UNROLLED as i128
            || !self.can_unroll()
        {
            let counter = self.fresh(start.scalar, Some(range), start.dependence.mixed(end.dependence));
            return self.settle(Some((id, counter)), body, state).map(Some);
        }
        for value in range.low..=range.high {
            match self.pass(Some((id, Integer::constant(start.scalar, value as u64))), body, state)? {
                Some(next) => state = next,
                None => return Ok(None),
            }
        }
        Ok(Some(state))
    }
}
