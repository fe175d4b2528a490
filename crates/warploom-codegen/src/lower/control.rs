//! Branches and loops, built from blocks that can be left early with a value.

use warploom_syntax::{self as syntax, Arm, Expr};

use super::{Flow, Lowering, Stop, Typed, unit};
use crate::ir::{Id, Label, Operand, Place, Statement};
use crate::{Type, Unary};

/// The end of a block, where several paths meet.
pub(super) struct Target {
    /// The type of the value that they bring; the first to arrive settles it, if it is open.
    ty: Type,
    variable: Option<Id>,
    reached: bool,
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Matches { .. } => true,
        Expr::And { left, right } => has_let(left) || has_let(right),
        _ => false,
    }
}

impl Lowering {
    fn target(&mut self, wanted: &Type) -> Label {
        self.targets.push(Target { ty: wanted.clone(), variable: None, reached: false });
        self.targets.len() - 1
    }

    /// Stores the value that one path brings to `label`.
    fn deliver(&mut self, label: Label, value: Operand) -> Flow<()> {
        let value = self.coerce(value, &self.targets[label].ty.clone())?;
        if !self.targets[label].reached {
            let ty = self.type_of(&value);
            let variable = (!ty.is_empty()).then(|| self.variable(ty.clone(), true));
            self.targets[label] = Target { ty, variable, reached: true };
        }
        if let Some(variable) = self.targets[label].variable {
            self.body.push(Statement::Assign(Place::Variable(variable), value));
        }
        Ok(())
    }

    /// Emits `statement`, whose paths have delivered to `label`, and reads what they brought.
    fn collect(&mut self, label: Label, statement: Statement) -> Flow<Operand> {
        let Target { ref ty, variable, reached } = self.targets[label];
        let ty = ty.clone();
        self.body.extend(variable.map(Statement::Declare));
        self.body.push(statement);
        match variable {
            _ if !reached => Err(Stop::Diverged),
            Some(id) => Ok(self.read(&Typed { place: Place::Variable(id), ty })),
            None => Ok(Operand::Zero(ty)),
        }
    }

    pub(super) fn exit<T>(&mut self, label: Label, value: Operand) -> Flow<T> {
        self.deliver(label, value)?;
        self.body.push(Statement::Exit(label));
        Err(Stop::Diverged)
    }

    pub(super) fn leave(&mut self, label: Label, value: Option<&Expr>) -> Flow<Operand> {
        let wanted = self.targets[label].ty.clone();
        let value = value.map_or(Ok(unit()), |value| self.value_as(value, &wanted))?;
        self.exit(label, value)
    }

    /// A block that `build` may leave early. If it never does, its statements join the enclosing scope.
    pub(super) fn exitable(
        &mut self,
        wanted: &Type,
        build: impl FnOnce(&mut Self, Label) -> Flow<Operand>,
    ) -> Flow<Operand> {
        let label = self.target(wanted);
        let (mut body, last) = self.scope(|this| build(this, label))?;
        if !self.targets[label].reached {
            self.body.append(&mut body);
            return last.ok_or(Stop::Diverged);
        }
        if let Some(last) = last {
            body.extend(self.scope(|this| this.deliver(label, last))?.0);
        }
        self.collect(label, Statement::Block(label, body))
    }

    /// Runs `build` only if `condition` holds.
    pub(super) fn when(&mut self, condition: Operand, build: impl FnOnce(&mut Self) -> Flow<Operand>) -> Flow<()> {
        self.branch(condition, &Type::unit(), build, |_| Ok(unit())).map(drop)
    }

    pub(super) fn exit_unless(&mut self, condition: Operand, label: Label) -> Flow<()> {
        let fails = self.unary(Unary::Not, condition);
        self.when(fails, |this| this.exit(label, unit()))
    }

    fn branch(
        &mut self,
        condition: Operand,
        wanted: &Type,
        then: impl FnOnce(&mut Self) -> Flow<Operand>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Operand>,
    ) -> Flow<Operand> {
        if let Some(known) = condition.as_integer() {
            return if known != 0 { then(self) } else { otherwise(self) };
        }
        let label = self.target(wanted);
        let (then, _) = self.scope(|this| then(this).and_then(|value| this.deliver(label, value)))?;
        let (otherwise, _) = self.scope(|this| otherwise(this).and_then(|value| this.deliver(label, value)))?;
        self.collect(label, Statement::If(condition, then, otherwise))
    }

    /// `left || right` if `decided_by` is true, else `left && right`.
    pub(super) fn short_circuit(&mut self, left: &Expr, right: &Expr, decided_by: bool) -> Flow<Operand> {
        let left = self.value(left)?;
        let open = if decided_by { self.unary(Unary::Not, left) } else { left };
        self.branch(open, &Type::BOOL, |this| this.value(right), |_| Ok(Operand::bool(decided_by)))
    }

    /// Leaves for `failed` unless `condition` holds; what it binds stays in scope.
    fn require(&mut self, condition: &Expr, failed: Label) -> Flow<()> {
        match condition {
            Expr::And { left, right } => self.require(left, failed).and_then(|()| self.require(right, failed)),
            Expr::Matches { pattern, value } => {
                let value = self.place(value)?;
                self.test(pattern, value.clone(), failed)?;
                self.bind(pattern, value)
            }
            _ => self.value(condition).and_then(|holds| self.exit_unless(holds, failed)),
        }
    }

    pub(super) fn choose(&mut self, condition: &Expr, then: &Expr, or: Option<&Expr>, wanted: &Type) -> Flow<Operand> {
        let otherwise = |this: &mut Self| or.map_or(Ok(unit()), |otherwise| this.value_as(otherwise, wanted));
        if !has_let(condition) {
            let condition = self.value(condition)?;
            return self.branch(condition, wanted, |this| this.value_as(then, wanted), otherwise);
        }
        self.exitable(wanted, |this, done| {
            this.exitable(&Type::unit(), |this, failed| {
                this.require(condition, failed)?;
                this.leave(done, Some(then))
            })?;
            otherwise(this)
        })
    }

    pub(super) fn match_arms(&mut self, value: &Expr, arms: &[Arm], wanted: &Type) -> Flow<Operand> {
        let value = self.place(value)?;
        let Some((last, earlier)) = arms.split_last() else { return Err(Stop::Diverged) };
        self.exitable(wanted, |this, done| {
            let attempt = |this: &mut Self, arm: &Arm| {
                this.exitable(&Type::unit(), |this, failed| {
                    this.test(&arm.pattern, value.clone(), failed)?;
                    this.bind(&arm.pattern, value.clone())?;
                    arm.guard.iter().try_for_each(|guard| this.require(guard, failed))?;
                    this.leave(done, Some(&arm.body))
                })
            };
            earlier.iter().try_for_each(|arm| attempt(this, arm).map(drop))?;
            // rustc has checked that the arms are exhaustive, so whatever gets here matches the last.
            this.bind(&last.pattern, value.clone())?;
            this.value_as(&last.body, wanted)
        })
    }

    pub(super) fn block(
        &mut self,
        label: Option<syntax::Label>,
        body: &[Expr],
        yields: bool,
        wanted: &Type,
    ) -> Flow<Operand> {
        let run = |this: &mut Self| {
            let (statements, last) = body.split_at(body.len() - usize::from(yields));
            statements.iter().try_for_each(|statement| this.value(statement).map(drop))?;
            last.first().map_or(Ok(unit()), |last| this.value_as(last, wanted))
        };
        let Some(label) = label else { return run(self) };
        self.exitable(wanted, |this, done| {
            this.frame().labels.insert(label, (done, done));
            run(this)
        })
    }

    /// One pass through a loop's body, which `continue` ends.
    pub(super) fn iteration(&mut self, label: syntax::Label, done: Label, body: &Expr) -> Flow<Operand> {
        self.exitable(&Type::unit(), |this, next| {
            this.frame().labels.insert(label, (done, next));
            this.value(body)
        })
    }

    pub(super) fn repeat_forever(
        &mut self,
        label: syntax::Label,
        body: &Expr,
        finite: bool,
        unroll: bool,
        wanted: &Type,
    ) -> Flow<Operand> {
        self.exitable(wanted, |this, done| {
            let (body, _) = this.scope(|this| this.iteration(label, done, body))?;
            this.body.push(Statement::Loop { body, finite, unroll });
            Err(Stop::Diverged)
        })
    }
}
