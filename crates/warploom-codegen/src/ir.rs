//! The typed, structured form of a kernel, with every call inlined and every intermediate value named.

use crate::{Binary, Constant, Scalar, Site, SiteKind, Type, Unary};

/// A position in [`Program::variables`].
pub type Id = usize;
/// Names a [`Statement::Block`].
pub type Label = usize;

/// A larger variable would not fit in a GPU thread's registers.
pub(crate) const REGISTER_BYTES: usize = 800;

/// A translated function.
#[derive(Clone, Debug)]
pub struct Program {
    /// The function's name.
    pub name: String,
    /// Its parameters, which are the first variables.
    pub parameters: Vec<Parameter>,
    /// The type of its result.
    pub result: Type,
    /// Where it can fault or print.
    pub sites: Vec<Site>,
    /// Whether it asks if it is on a GPU. If so, the CPU runs code that is not here.
    pub differs_on_cpu: bool,
    /// All of its variables.
    pub variables: Vec<Variable>,
    /// Its constant arrays.
    pub tables: Vec<(Type, Constant)>,
    /// Its code, which ends by [`Statement::Return`] or a fault.
    pub body: Vec<Statement>,
    /// If a whole team runs each call: the fewest threads that it needs, or zero.
    pub team: Option<usize>,
}

impl Program {
    /// Whether any path ends in a fault.
    pub fn can_fault(&self) -> bool {
        self.sites.iter().any(|site| !matches!(site.kind, SiteKind::Print(_)))
    }

    /// Whether any path prints.
    pub fn prints(&self) -> bool {
        self.sites.iter().any(|site| matches!(site.kind, SiteKind::Print(_)))
    }

    /// The type of an operand.
    pub fn type_of(&self, operand: &Operand) -> Type {
        operand.ty(&self.variables)
    }
}

/// A parameter of a [`Program`].
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The user's name for it, or `argument` if it is a pattern.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// A named value.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The user's name, if it has one. Not unique.
    pub name: Option<String>,
    /// Its type.
    pub ty: Type,
    /// Whether it can change after its definition. Only variables that cannot are operands.
    pub mutable: bool,
}

/// A value that cannot change.
#[derive(Clone, Debug)]
pub enum Operand {
    /// An immutable variable.
    Variable(Id),
    /// A scalar or enum, by its zero-extended bits.
    Bits(Type, u64),
    /// All zeros; also the only value of an empty type.
    Zero(Type),
}

impl Operand {
    /// A `usize`.
    pub fn usize(value: usize) -> Operand {
        Operand::Bits(Type::USIZE, value as u64)
    }

    /// A `bool`.
    pub fn bool(value: bool) -> Operand {
        Operand::Bits(Type::BOOL, value.into())
    }

    /// An integer, wrapped to its type.
    pub fn integer(scalar: Scalar, value: i128) -> Operand {
        Operand::Bits(Type::Scalar(scalar), scalar.wrap(value))
    }

    /// Its value, if it is a constant integer, `bool` or enum.
    pub fn as_integer(&self) -> Option<i128> {
        match self {
            Operand::Bits(ty, bits) => ty.scalar().filter(|s| !s.is_float()).map(|s| s.value(*bits)),
            _ => None,
        }
    }

    pub(crate) fn ty(&self, variables: &[Variable]) -> Type {
        match self {
            Operand::Variable(id) => variables[*id].ty.clone(),
            Operand::Bits(ty, _) | Operand::Zero(ty) => ty.clone(),
        }
    }

    fn uses(&self, visit: &mut impl FnMut(Id)) {
        if let Operand::Variable(id) = self {
            visit(*id);
        }
    }
}

/// Memory that can be read, written or borrowed.
#[derive(Clone, Debug)]
pub enum Place {
    /// A variable.
    Variable(Id),
    /// A position in [`Program::tables`].
    Table(usize),
    /// What a pointer or reference points to.
    Deref(Operand),
    /// A struct's field, by position and name; also `data` (0) and `len` (1) of a reference to a slice.
    Field(Box<Place>, usize, String),
    /// An array's element, at a position that is in bounds.
    Element(Box<Place>, Operand),
}

impl Place {
    /// The variable that it is part of, if it is not behind a pointer.
    pub fn root(&self) -> Option<Id> {
        if let Place::Variable(id) = self.whole() { Some(*id) } else { None }
    }

    /// The type of a part of a variable.
    pub(crate) fn ty<'v>(&self, variables: &'v [Variable]) -> Option<&'v Type> {
        match self {
            Place::Variable(id) => Some(&variables[*id].ty),
            Place::Field(base, position, _) => base.ty(variables)?.fields().get(*position).map(|field| &field.ty),
            Place::Element(base, _) => match base.ty(variables)? {
                Type::Array(element, _) => Some(element),
                _ => None,
            },
            Place::Table(_) | Place::Deref(_) => None,
        }
    }

    /// The variables by which it chooses elements.
    pub(crate) fn indices(&self) -> Vec<Id> {
        match self {
            Place::Element(base, Operand::Variable(id)) => [base.indices(), vec![*id]].concat(),
            Place::Field(base, ..) | Place::Element(base, _) => base.indices(),
            Place::Variable(_) | Place::Table(_) | Place::Deref(_) => Vec::new(),
        }
    }

    /// The variable, table or pointer's target that it is part of.
    pub(crate) fn whole(&self) -> &Place {
        match self {
            Place::Field(base, ..) | Place::Element(base, _) => base.whole(),
            whole => whole,
        }
    }

    fn uses(&self, visit: &mut impl FnMut(Id)) {
        match self {
            Place::Variable(id) => visit(*id),
            Place::Table(_) => {}
            Place::Deref(pointer) => pointer.uses(visit),
            Place::Field(base, ..) => base.uses(visit),
            Place::Element(base, index) => {
                base.uses(visit);
                index.uses(visit);
            }
        }
    }
}

/// One operation. Its type is that of the variable that it defines.
#[derive(Clone, Debug)]
pub enum Value {
    /// The operand itself.
    Copy(Operand),
    /// A place's contents.
    Read(Place),
    /// A place's address.
    Address(Place),
    /// An operator; integers wrap.
    Unary(Unary, Operand),
    /// An operator; integers wrap, shift counts are masked, and a divisor has been checked.
    Binary(Binary, Operand, Operand),
    /// Rust's `as`.
    Cast(Operand),
    /// The same bits as another type.
    Transmute(Operand),
    /// A pointer moved by a number of elements.
    Offset(Operand, Operand),
    /// A struct from its fields, an array from its elements, or a slice from its pointer and length.
    Aggregate(Vec<Operand>),
    /// An array of copies.
    Repeat(Operand),
    /// A function of C's math library, by the name of its `double` form.
    Math(&'static str, Vec<Operand>),
    /// A function in the namespace `wl`, which may have effects.
    #[allow(missing_docs)]
    Intrinsic { name: &'static str, context: bool, arguments: Vec<Operand> },
}

/// One step of a [`Program`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Statement {
    /// Defines a variable.
    Let(Id, Value),
    /// Introduces a mutable variable that is assigned later.
    Declare(Id),
    Assign(Place, Operand),
    If(Operand, Vec<Statement>, Vec<Statement>),
    /// Statements that can be left early.
    Block(Label, Vec<Statement>),
    /// Goes to the end of the enclosing block with this label.
    Exit(Label),
    /// Repeats until it is left. A compiler may assume that a `finite` one ends.
    Loop {
        body: Vec<Statement>,
        finite: bool,
        unroll: bool,
    },
    /// Runs `body` with `counter` at each value of `start..end`.
    Count {
        counter: Id,
        start: Operand,
        end: Operand,
        body: Vec<Statement>,
        unroll: bool,
    },
    /// Sends `payload` to the host for a position in [`Program::sites`], and ends the call. Inside an attempt it does
    /// not, and the statements after it leave the attempt's block.
    Fault {
        site: usize,
        payload: Operand,
        attempted: bool,
    },
    /// Ends the call as failed, after a fault in some thread of its team.
    Abandon,
    /// Sends `payload` to the host for a position in [`Program::sites`].
    Print {
        site: usize,
        payload: Operand,
    },
    Return(Operand),
}

impl Statement {
    /// Visits the variables that it names, apart from those it defines and those of nested statements.
    pub fn uses(&self, visit: &mut impl FnMut(Id)) {
        match self {
            Statement::Let(_, Value::Read(place) | Value::Address(place)) => place.uses(visit),
            Statement::Let(
                _,
                Value::Copy(one) | Value::Unary(_, one) | Value::Cast(one) | Value::Transmute(one) | Value::Repeat(one),
            )
            | Statement::If(one, ..)
            | Statement::Fault { payload: one, .. }
            | Statement::Print { payload: one, .. }
            | Statement::Return(one) => one.uses(visit),
            Statement::Let(_, Value::Binary(_, first, second) | Value::Offset(first, second))
            | Statement::Count { start: first, end: second, .. } => {
                first.uses(visit);
                second.uses(visit);
            }
            Statement::Let(
                _,
                Value::Aggregate(all) | Value::Math(_, all) | Value::Intrinsic { arguments: all, .. },
            ) => {
                all.iter().for_each(|operand| operand.uses(visit));
            }
            Statement::Assign(place, value) => {
                place.uses(visit);
                value.uses(visit);
            }
            Statement::Declare(_) | Statement::Block(..) | Statement::Exit(_) | Statement::Loop { .. } => {}
            Statement::Abandon => {}
        }
    }
}

/// Visits each statement, and then those inside it.
pub fn walk<'a>(body: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in body {
        visit(statement);
        match statement {
            Statement::If(_, then, otherwise) => {
                walk(then, visit);
                walk(otherwise, visit);
            }
            Statement::Block(_, body) | Statement::Loop { body, .. } | Statement::Count { body, .. } => {
                walk(body, visit)
            }
            _ => {}
        }
    }
}

/// Visits a list of statements, and then each list inside it.
pub(crate) fn each_body(body: &mut Vec<Statement>, visit: &mut impl FnMut(&mut Vec<Statement>)) {
    visit(body);
    for statement in body {
        match statement {
            Statement::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| each_body(arm, visit)),
            Statement::Block(_, body) | Statement::Loop { body, .. } | Statement::Count { body, .. } => {
                each_body(body, visit)
            }
            _ => {}
        }
    }
}

/// Drops the definitions that nothing uses. A use always follows its definition, so one backward pass finds them all.
pub(crate) fn prune(body: &mut Vec<Statement>, used: &mut [bool]) {
    body.reverse();
    body.retain_mut(|statement| {
        match statement {
            Statement::Let(_, Value::Intrinsic { .. }) => {}
            Statement::Let(id, _) | Statement::Declare(id) if !used[*id] => return false,
            Statement::If(_, then, otherwise) => {
                prune(then, used);
                prune(otherwise, used);
            }
            Statement::Block(_, body) | Statement::Loop { body, .. } | Statement::Count { body, .. } => {
                prune(body, used)
            }
            _ => {}
        }
        statement.uses(&mut |id| used[id] = true);
        true
    });
    body.reverse();
}
