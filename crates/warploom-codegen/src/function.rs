//! One generic instance of a device function, as its twin describes it.

use crate::{Binary, Formatter, Type};

/// A function with all of its generics filled in.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its path in Rust, with generic arguments where they are known.
    pub path: &'static str,
    /// The parameters' types.
    pub parameters: Vec<Type>,
    /// The result's type.
    pub result: Type,
    /// What it does.
    pub body: Body,
}

impl Function {
    /// An operator on primitive types, which needs no description.
    pub fn primitive() -> Function {
        Function { path: "operator", parameters: Vec::new(), result: Type::Inferred, body: Body::Primitive }
    }
}

/// What a [`Function`] does.
#[derive(Clone, Debug)]
pub enum Body {
    /// Rust code.
    Tree {
        /// The source file.
        file: &'static str,
        /// An encoded [`warploom_syntax::Tree`].
        syntax: &'static [u8],
        /// What the tree's nodes refer to.
        items: Vec<Item>,
    },
    /// A C++ function in the namespace `wl`.
    Intrinsic {
        /// Its name there.
        name: &'static str,
        /// Whether the launch's context is its first argument.
        context: bool,
    },
    /// A function of C's math library, by the name of its `double` form.
    Math(&'static str),
    /// An operation that the translator knows.
    Builtin(Builtin),
    /// The operator of the calling expression, on primitive types.
    Primitive,
}

/// The operations under the device library that Rust code cannot express.
#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    /// A wrapping operator.
    Operator(Binary),
    /// `as`, to the result's type.
    Cast,
    /// The same bits as the result's type.
    Transmute,
    /// A pointer moved by a number of elements.
    Offset,
    /// A slice's length.
    Len,
    /// A slice's first element, as a pointer.
    Data,
    /// A slice from a pointer and a length.
    Slice,
    /// An array from a closure of the position.
    ArrayFrom,
    /// A fault, from an index and a shape.
    OutOfBounds,
    /// True, where the CPU's own code has false.
    OnGpu,
    /// Calls a closure, which a fault ends in place of the kernel's call; gives whether there was none.
    Attempt,
    /// Ends the kernel's call as failed, for a fault that has been reported.
    Abandon,
    /// Calls a closure in which the threads of a team may differ.
    Phase,
    /// Refuses to translate between a team's phases.
    RequirePhase,
    /// Notes a constant number of threads that the team must have.
    RequireThreads,
    /// Notes that a tile is read here.
    NoteTileRead,
    /// Whether a tile is read between phases anywhere in the kernel.
    ReadsBetweenPhases,
}

/// Something that rustc resolved for a node of a tree. Functions keep the table cheap until it is read.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// A type.
    Type(fn() -> Type),
    /// A constant's type and value.
    Constant(fn() -> (Type, Constant)),
    /// The target of a call or operator.
    Callee(fn() -> Function),
    /// How a panic or print turns its values into text.
    Format(Formatter),
    /// The path of a function.
    Path(fn() -> &'static str),
}

/// A value known before the launch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The zero-extended bits of a scalar or enum.
    Bits(u64),
    /// The fields of a struct, or the elements of an array or slice.
    Parts(Vec<Constant>),
    /// What a reference points to.
    Reference(Box<Constant>),
    /// All zeros: a null pointer, or `None`.
    Zero,
}
