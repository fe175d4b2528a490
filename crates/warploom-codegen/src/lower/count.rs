//! Counted loops, which are unrolled where that is asked for or lets a local array live in registers.

use std::collections::HashSet;
use std::ops::Range;

use warploom_syntax::{self as syntax, Expr, Pattern};

use super::{Flow, Lowering, Stop, reached, unit};
use crate::ir::{self, Id, Operand, REGISTER_BYTES, Statement, Value};
use crate::{Scalar, Type};

/// The most passes, and the most operations in all of them, of a loop that is unrolled unasked.
const PASSES: i128 = 32;
const OPERATIONS: usize = 4096;
/// Once a kernel has made this many values, trials included, no more are spent on trials.
const TRIAL_VARIABLES: usize = 400_000;

/// Lowers a loop's body for one value of its counter.
type Pass<'a> = &'a dyn Fn(&mut Lowering, Operand) -> Flow<Operand>;

/// How many statements of `body` would become instructions.
fn operations(body: &[Statement]) -> usize {
    let mut count = 0;
    ir::walk(body, &mut |statement| {
        let is_free = matches!(statement, Statement::Let(_, Value::Copy(_) | Value::Address(_) | Value::Aggregate(_)));
        count += usize::from(!is_free);
    });
    count
}

impl Lowering {
    pub(super) fn count(
        &mut self,
        label: syntax::Label,
        pattern: &Pattern,
        range: [&Expr; 2],
        body: &Expr,
        unroll: bool,
    ) -> Flow<Operand> {
        let (start, end) = (self.value(range[0])?, self.value(range[1])?);
        let ty = self.type_of(&start);
        let Some(scalar) = ty.scalar() else { return self.unsupported(format!("a loop counts in `{ty}`")) };
        let known = start.as_integer().zip(end.as_integer()).map(|(start, end)| start..end);
        self.exitable(&Type::unit(), |this, done| {
            let pass = |this: &mut Self, counter| {
                let counter = this.hold(counter);
                this.bind(pattern, counter)?;
                this.iteration(label, done, body)
            };
            if let Some(range) = known.clone().filter(|range| unroll || range.is_empty()) {
                for counter in range {
                    this.check_size()?;
                    pass(this, Operand::integer(scalar, counter))?;
                }
                return Ok(unit());
            }
            let (counter, first_site) = (this.variable(ty, false), this.sites.len());
            let (body, _) = this.scope(|this| reached(pass(this, Operand::Variable(counter))))?;
            if let Some(range) = known.filter(|range| range.end - range.start <= PASSES)
                && this.variables.len() < TRIAL_VARIABLES
                && this.indexes_a_local(counter, &body)
                && this.try_unrolling(scalar, range, first_site, &pass)?
            {
                return Ok(unit());
            }
            this.body.push(Statement::Count { counter, start, end, body, unroll });
            Ok(unit())
        })
    }

    /// Whether something computed from `counter` chooses an element of a variable that would fit in registers.
    fn indexes_a_local(&self, counter: Id, body: &[Statement]) -> bool {
        let (mut derived, mut found) = (HashSet::from([counter]), false);
        ir::walk(body, &mut |statement| {
            let mut depends = false;
            statement.uses(&mut |id| depends |= derived.contains(&id));
            match statement {
                Statement::Let(id, Value::Binary(..) | Value::Unary(..) | Value::Cast(_) | Value::Copy(_))
                | Statement::Count { counter: id, .. } => derived.extend(depends.then_some(*id)),
                Statement::Let(_, Value::Read(place)) | Statement::Assign(place, _) => {
                    let fits = |id: Id| self.variables[id].ty.layout().is_none_or(|it| it.size <= REGISTER_BYTES);
                    found |= place.root().is_some_and(fits) && place.indices().iter().any(|id| derived.contains(id));
                }
                _ => {}
            }
        });
        found
    }

    /// Emits every pass, in place of a loop whose sites start at `first_site`, unless that is too much code.
    fn try_unrolling(&mut self, scalar: Scalar, range: Range<i128>, first_site: usize, pass: Pass<'_>) -> Flow<bool> {
        let mut rolled_sites = self.sites.split_off(first_site);
        let (mut unrolled, mut size) = (Vec::new(), 0);
        for counter in range {
            let (mut body, end) = self.scope(|this| pass(this, Operand::integer(scalar, counter)))?;
            size += operations(&body);
            if size > OPERATIONS || self.variables.len() > TRIAL_VARIABLES {
                self.sites.truncate(first_site);
                self.sites.append(&mut rolled_sites);
                return Ok(false);
            }
            unrolled.append(&mut body);
            if end.is_none() {
                self.body.append(&mut unrolled);
                return Err(Stop::Diverged);
            }
        }
        self.body.append(&mut unrolled);
        Ok(true)
    }
}
