//! Turns syntax trees into a [`Program`]: types flow up from the leaves, calls are inlined, and constants are folded.

mod builtin;
mod call;
mod constant;
mod control;
mod count;
mod expression;
mod operator;
mod pattern;
mod place;
mod team;

use std::collections::HashMap;
use std::rc::Rc;

use warploom_syntax::{self as syntax, Position, Tree};

use crate::ir::{self, Id, Label, Operand, Parameter, Program, Statement, Value, Variable};
use crate::{Body, Constant, Function, Item, Location, Site, SiteKind, Type};
use control::Target;
use place::Typed;

/// The most values that a kernel may have once its calls are inlined and its marked loops unrolled.
const MAX_VARIABLES: usize = 2_000_000;

/// Why a function cannot run on a device.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A function calls itself.
    #[error("a kernel cannot recurse, but {} (rewrite it as a loop)\n  --> {location}", cycle.join(" calls "))]
    Recursion {
        /// The functions in the order of the calls, the first one again at the end.
        cycle: Vec<String>,
        /// The call that closes the cycle.
        location: Location,
    },
    /// An unmarked function hides a marked one of the same name.
    #[error("`{named}` is not marked #[device], and hides `{marked}`; mark it or rename it\n  --> {location}")]
    Shadowed {
        /// The function that the call means to rustc.
        named: &'static str,
        /// The marked function.
        marked: &'static str,
        /// The call.
        location: Location,
    },
    /// A team's kernel uses shared, changing memory between its phases.
    #[error(
        "every thread of the team would do this atomic access; move it into a phase, such as `team.once`\n  --> {location}"
    )]
    OutsidePhase {
        /// The access.
        location: Location,
    },
    /// Something that rustc accepts and the macros cannot see.
    #[error("`{function}` cannot run on a device: {reason}")]
    Unsupported {
        /// The function that holds it.
        function: String,
        /// What it is.
        reason: String,
    },
}

/// Why lowering an expression gave no value.
enum Stop {
    /// Control has left it, so what follows is unreachable.
    Diverged,
    Failed(Box<Error>),
}

type Flow<T> = Result<T, Stop>;

/// Turns divergence into `None`.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(failed) => Err(failed),
    }
}

/// A decoded function.
struct Code {
    file: &'static str,
    tree: Rc<Tree>,
    items: Vec<Item>,
}

/// The place in the user's code that a fault is reported at.
#[derive(Clone)]
struct Blame {
    location: Location,
    subject: Option<String>,
    writes: Option<bool>,
}

/// One inlined call of a function or closure.
struct Frame {
    code: Rc<Code>,
    locals: Vec<Option<Typed>>,
    /// For each enclosing loop or labelled block: where `break` and `continue` go.
    labels: HashMap<syntax::Label, (Label, Label)>,
    returns: Label,
    caller: Option<Blame>,
    /// The function's path and argument types; a closure has none.
    instance: Option<(&'static str, Vec<Type>)>,
}

#[derive(Default)]
struct Lowering {
    variables: Vec<Variable>,
    /// The definitions that later reads can see through.
    known: HashMap<Id, Value>,
    tables: Vec<(Type, Constant)>,
    sites: Vec<Site>,
    /// The statements of the innermost open scope.
    body: Vec<Statement>,
    targets: Vec<Target>,
    frames: Vec<Frame>,
    closures: Vec<(Rc<Code>, Rc<syntax::Closure>)>,
    trees: HashMap<*const u8, Rc<Tree>>,
    team: team::Team,
    differs_on_cpu: bool,
}

/// Translates the function that `tree` describes, with all that it calls.
pub fn translate(tree: fn() -> Function) -> Result<Program, Error> {
    lower(tree, team::Team::default())
}

/// As [`translate`], for a kernel of which a whole team of threads runs each call.
pub fn translate_team(tree: fn() -> Function) -> Result<Program, Error> {
    lower(tree, team::Team::new())
}

fn lower(tree: fn() -> Function, team: team::Team) -> Result<Program, Error> {
    let (function, knew_of_reads) = (tree(), team.reads_between_phases);
    let mut lowering = Lowering { team, ..Lowering::default() };
    let name = match function.body {
        Body::Tree { syntax, .. } => lowering.decode(syntax).name.clone(),
        _ => function.path.rsplit("::").next().unwrap_or_default().to_owned(),
    };
    if function.parameters.iter().any(Type::is_open) {
        return Err(Error::Unsupported { function: name, reason: "a closure cannot come from the host".into() });
    }
    let arguments = function.parameters.iter().map(|ty| Operand::Variable(lowering.variable(ty.clone(), false)));
    let arguments = arguments.collect();
    let count = function.parameters.len();
    let mut result = if function.result.is_open() { Type::unit() } else { function.result.clone() };
    match lowering.invoke(function, arguments, None) {
        Ok(value) => {
            result = lowering.type_of(&value);
            lowering.body.push(Statement::Return(value));
        }
        Err(Stop::Diverged) => {}
        Err(Stop::Failed(error)) => return Err(*error),
    }
    let Lowering { mut variables, tables, sites, mut body, team, differs_on_cpu, .. } = lowering;
    if team.reads_between_phases && !knew_of_reads {
        return lower(tree, team);
    }
    ir::prune(&mut body, &mut vec![false; variables.len()]);
    crate::separate::separate_arrays(&mut body, &mut variables);
    team::check_shared(&name, &body, &variables)?;
    let parameter = |v: &Variable| Parameter { name: v.name.as_deref().unwrap_or("argument").into(), ty: v.ty.clone() };
    let parameters = variables[..count].iter().map(parameter).collect();
    Ok(Program {
        name,
        differs_on_cpu,
        parameters,
        result,
        sites,
        variables,
        tables,
        body,
        team: team.present.then_some(team.threads),
    })
}

impl Lowering {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are lowered inside a call")
    }

    fn decode(&mut self, syntax: &'static [u8]) -> Rc<Tree> {
        let decode = || Rc::new(Tree::decode(syntax).expect("the macros and the translator share one tree format"));
        self.trees.entry(syntax.as_ptr()).or_insert_with(decode).clone()
    }

    fn unsupported<T>(&self, reason: impl Into<String>) -> Flow<T> {
        let function = self.frames.last().map(|frame| frame.code.tree.name.clone()).unwrap_or_default();
        Err(Stop::Failed(Box::new(Error::Unsupported { function, reason: reason.into() })))
    }

    fn check_size(&self) -> Flow<()> {
        if self.variables.len() + self.targets.len() > MAX_VARIABLES {
            return self.unsupported(format!("inlined and unrolled, the kernel has over {MAX_VARIABLES} operations"));
        }
        Ok(())
    }

    fn item(&mut self, item: syntax::Item) -> Item {
        self.frame().code.items[item as usize]
    }

    fn item_type(&mut self, item: syntax::Item) -> Type {
        let Item::Type(describe) = self.item(item) else { unreachable!("the macro recorded a type here") };
        describe()
    }

    fn item_callee(&mut self, item: syntax::Item) -> Function {
        let Item::Callee(describe) = self.item(item) else { unreachable!("the macro recorded a callee here") };
        describe()
    }

    fn type_of(&self, operand: &Operand) -> Type {
        operand.ty(&self.variables)
    }

    fn variable(&mut self, ty: Type, mutable: bool) -> Id {
        self.variables.push(Variable { name: None, ty, mutable });
        self.variables.len() - 1
    }

    /// Names the result of an operation.
    fn define(&mut self, ty: Type, value: Value) -> Operand {
        if ty.is_empty() && !matches!(value, Value::Intrinsic { .. }) {
            return Operand::Zero(ty);
        }
        Operand::Variable(self.define_variable(ty, value))
    }

    fn define_variable(&mut self, ty: Type, value: Value) -> Id {
        let id = self.variable(ty, false);
        if matches!(value, Value::Copy(_) | Value::Address(_) | Value::Aggregate(_)) {
            self.known.insert(id, value.clone());
        }
        self.body.push(Statement::Let(id, value));
        id
    }

    /// Lowers `build` into a scope of its own, and says whether control reaches its end.
    fn scope<T>(&mut self, build: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<(Vec<Statement>, Option<T>)> {
        let outer = std::mem::take(&mut self.body);
        let flow = build(self);
        let inner = std::mem::replace(&mut self.body, outer);
        Ok((inner, reached(flow)?))
    }

    fn blame(&mut self, at: Position) -> Blame {
        let frame = self.frame();
        let location = Location { file: frame.code.file, line: at.line, column: at.column };
        frame.caller.clone().unwrap_or(Blame { location, subject: None, writes: None })
    }

    fn site(&mut self, kind: SiteKind, Blame { location, subject, writes }: Blame) -> usize {
        // A method's receiver is only known to be an array if the method goes out of bounds.
        let subject = subject.filter(|_| writes.is_some() || matches!(kind, SiteKind::OutOfBounds { .. }));
        self.sites.push(Site { kind, location, subject, writes });
        self.sites.len() - 1
    }

    fn fault<T>(&mut self, kind: SiteKind, blame: Blame, payload: Operand) -> Flow<T> {
        let site = self.site(kind, blame);
        let attempt = self.team.attempts.last().copied();
        self.body.push(Statement::Fault { site, payload, attempted: attempt.is_some() });
        attempt.map_or(Err(Stop::Diverged), |failed| self.exit(failed, Operand::bool(false)))
    }
}

fn unit() -> Operand {
    Operand::Zero(Type::unit())
}
