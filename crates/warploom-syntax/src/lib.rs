//! The syntax tree that Warploom's macros record and its code generator reads.
//!
//! The tree holds no types. Where rustc's knowledge is needed (a literal's type, a constant's value, the function that
//! a call resolves to), a node holds an [`Item`]: a position in a table that each generic instance fills in.

// The variants' fields are named for what they hold, and the derived code tests options by hand.
#![allow(missing_docs, clippy::question_mark)]

use nanoserde::{DeBin, SerBin};

/// A position in the table of types, constants and callees that comes with a tree.
pub type Item = u32;
/// A position in [`Tree::locals`].
pub type Local = u32;
/// A loop or labelled block, numbered within its function.
pub type Label = u32;

/// One function.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Tree {
    pub name: String,
    /// The name of each local variable; shadowed names appear again.
    pub locals: Vec<String>,
    pub parameters: Vec<Pattern>,
    pub body: Expr,
    /// Faults inside are reported at the call, as under `#[track_caller]`.
    pub blames_caller: bool,
}

impl Tree {
    /// The bytes that a macro embeds, which cost rustc far less than the same tree as tokens.
    pub fn encode(&self) -> Vec<u8> {
        self.serialize_bin()
    }

    /// Reads what [`Tree::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Option<Tree> {
        Tree::deserialize_bin(bytes).ok()
    }
}

/// A line and column, both counted from 1.
#[derive(Clone, Copy, Debug, SerBin, DeBin)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A number as written, before its type is known.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Number {
    pub negative: bool,
    /// Decimal, without suffix or underscores.
    pub digits: String,
}

/// An operator that takes two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Binary {
    /// Whether the result is a `bool` whatever the operands are.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// An operator that takes one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Unary {
    Neg,
    Not,
}

/// An expression or statement. `while`, `?`, most `for` loops and the assertion macros are already rewritten away.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Expr {
    Bool {
        value: bool,
    },
    Number {
        value: Number,
        ty: Item,
    },
    Constant {
        item: Item,
    },
    Local {
        local: Local,
    },
    Field {
        base: Box<Expr>,
        name: String,
    },
    Deref {
        pointer: Box<Expr>,
    },
    Borrow {
        place: Box<Expr>,
        mutable: bool,
    },
    /// `subject` is the source text of `base`, for error messages. In a method's receiver, `callee_mut` serves in place
    /// of `callee` if the method turns out to take `&mut self`.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
        callee: Item,
        callee_mut: Option<Item>,
        subject: String,
        writes: bool,
        at: Position,
    },
    /// A function or method. `named` is the function that the path means to rustc, when a twin might differ from it.
    Call {
        callee: Item,
        named: Option<Item>,
        arguments: Vec<Expr>,
        at: Position,
    },
    CallClosure {
        closure: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Unary {
        operator: Unary,
        callee: Item,
        operand: Box<Expr>,
        at: Position,
    },
    Binary {
        operator: Binary,
        callee: Item,
        left: Box<Expr>,
        right: Box<Expr>,
        at: Position,
    },
    /// `place += value` and its like.
    Update {
        operator: Binary,
        callee: Item,
        place: Box<Expr>,
        value: Box<Expr>,
        at: Position,
    },
    And {
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Or {
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Cast {
        value: Box<Expr>,
        ty: Item,
    },
    /// A tuple, an array, a tuple struct or `Some`.
    Sequence {
        ty: Item,
        values: Vec<Expr>,
    },
    Repeat {
        ty: Item,
        value: Box<Expr>,
    },
    Struct {
        ty: Item,
        names: Vec<String>,
        values: Vec<Expr>,
        rest: Option<Box<Expr>>,
    },
    Closure {
        closure: Box<Closure>,
    },
    /// The last of `body` is the block's value if `yields`.
    Block {
        label: Option<Label>,
        body: Vec<Expr>,
        yields: bool,
    },
    Let {
        pattern: Pattern,
        ty: Option<Item>,
        value: Option<Box<Expr>>,
        otherwise: Option<Box<Expr>>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    /// `let pattern = value` inside a condition.
    Matches {
        pattern: Pattern,
        value: Box<Expr>,
    },
    Match {
        value: Box<Expr>,
        arms: Vec<Arm>,
    },
    /// `finite` loops come from `for`, so a compiler may assume that they end.
    Loop {
        label: Label,
        body: Box<Expr>,
        finite: bool,
        unroll: bool,
    },
    /// `for pattern in start..end`.
    Count {
        label: Label,
        pattern: Pattern,
        start: Box<Expr>,
        end: Box<Expr>,
        body: Box<Expr>,
        unroll: bool,
    },
    Break {
        label: Label,
        value: Option<Box<Expr>>,
    },
    Continue {
        label: Label,
    },
    Return {
        value: Option<Box<Expr>>,
    },
    /// A panic or a print: the host turns `values`, a tuple, into text with the `format` item.
    Report {
        fatal: bool,
        values: Box<Expr>,
        format: Item,
        at: Position,
    },
}

/// A closure, which shares its function's locals and items.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Closure {
    pub moves: bool,
    pub captures: Vec<Local>,
    pub parameters: Vec<Pattern>,
    pub types: Vec<Item>,
    pub body: Expr,
}

/// One arm of a `match`.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// What a pattern compares a scalar with.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Bound {
    Number { value: Number },
    Constant { item: Item },
}

/// A pattern.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Pattern {
    Wild,
    Bind {
        local: Local,
        mutable: bool,
        by_reference: bool,
        inner: Option<Box<Pattern>>,
    },
    Equal {
        bound: Bound,
    },
    Range {
        low: Option<Bound>,
        high: Option<Bound>,
        inclusive: bool,
    },
    /// `None`, or an enum's variant of that name.
    Absent,
    Deref {
        inner: Box<Pattern>,
    },
    /// A tuple, array, slice, tuple struct or `Some`; `back` follows a `..`, if `open`.
    Sequence {
        front: Vec<Pattern>,
        open: bool,
        back: Vec<Pattern>,
    },
    Struct {
        names: Vec<String>,
        patterns: Vec<Pattern>,
    },
    /// Alternatives, which bind nothing.
    Or {
        cases: Vec<Pattern>,
    },
}
