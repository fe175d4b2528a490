//! The launch skeletons: the C++ around a kernel's body that finds each thread's points and parameters.
//!
//! Every skeleton starts from a `Writer`, which declares the arguments and defines `walk`: it visits this thread's
//! share of the points and hands each result to a sink. A pattern adds its own fields and its entry point.

mod for_each;
mod graph;
mod mapping;
mod parameters;
mod reduce;
mod reducer;
mod scan;
mod tile;
mod visit;
mod work;
mod writer;

use std::fmt;

pub use for_each::for_each;
pub use graph::{GRAPH_HEADER_BYTES, GRAPH_THREADS, NO_LEVEL, Pacing, graph};
pub use mapping::{Axis, Group, Mapping, Span, Tile};
pub use reduce::{Destination, Merging, Reduction, reduce};
pub use scan::{ScanTiles, scan};
pub use work::work;
pub use writer::forward_fault;

use crate::{Program, Source, Type};

/// How many prints a stream keeps between two waits.
pub const PRINT_CAPACITY: usize = 4096;

/// The bit of a ticket that says that there is no result, because the stream has a fault.
pub const TICKET_FAULTED: u32 = 1 << 31;

/// What a kernel may take for granted about a value or an element. Other leaves get their hint as it is.
pub mod hint {
    /// The value is read from device memory.
    pub const INDIRECT: u8 = 1;
    /// The value is among [`Kernel::constants`](super::Kernel::constants).
    pub const CONSTANT: u8 = 2;
    /// The element has a stride of one along the fastest axis.
    pub const UNIT: u8 = 1;
    /// Each whole pack of elements is aligned to its size.
    pub const PACKED: u8 = 2;
    /// Each whole pack of 16-bit elements is aligned to 32 bits.
    pub const WORDS: u8 = 4;
    /// Each is so but for its first and its last element.
    pub const INNER_WORDS: u8 = 16;
    /// Each element, which is too large to be in a pack, is aligned to 16 bytes.
    pub const ALIGNED: u8 = 8;
}

/// A parameter of a kernel, or a field of one.
#[derive(Clone, Debug)]
pub struct Path {
    parameter: usize,
    /// As Rust writes it, from the parameter's name on.
    name: String,
    /// What follows the parameter in C++.
    access: String,
    /// The same as the names of fields and the numbers of entries.
    steps: Vec<String>,
}

impl Path {
    /// A whole parameter, by position and name.
    pub fn new(parameter: usize, name: &'static str) -> Self {
        Self { parameter, name: name.into(), access: String::new(), steps: Vec::new() }
    }

    /// The parameter's position, and the fields and entries that lead from it.
    pub(crate) fn route(&self) -> (usize, &[String]) {
        (self.parameter, &self.steps)
    }

    /// A field of this.
    #[must_use]
    pub fn field(&self, name: &'static str) -> Self {
        let access = format!("{}.{}", self.access, crate::cpp::field_name(name));
        Self {
            parameter: self.parameter,
            name: format!("{self}.{name}"),
            access,
            steps: [&self.steps[..], &[name.into()]].concat(),
        }
    }

    /// An entry of this, which is an array.
    #[must_use]
    pub fn entry(&self, number: usize) -> Self {
        let access = format!("{}.at[{number}]", self.access);
        Self {
            parameter: self.parameter,
            name: format!("{self}[{number}]"),
            access,
            steps: [&self.steps[..], &[number.to_string()]].concat(),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// One array or value among a kernel's arguments.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// Where the kernel receives it.
    pub path: Path,
    /// How it is passed.
    pub kind: LeafKind,
}

/// What a leaf adds to the argument struct, and how its parameter is made of that.
///
/// A *locating* program takes the leaf's raw struct, the point as six `i64`, and the leaf's hint.
#[derive(Clone, Debug)]
pub enum LeafKind {
    /// An address, and then a value of this type.
    Value(Type),
    /// A reference to the point's element, which the skeleton loads and stores.
    Element {
        /// The element's type.
        ty: Type,
        /// Whether the reference is mutable.
        writes: bool,
        /// Locates its address. Without this the leaf is an address and six strides.
        locate: Option<Program>,
    },
    /// Whatever a locating program returns.
    Located(Program),
    /// The same, where each block may keep a private copy. All of its threads call `open` before their first point and
    /// `close` after their last, with the raw struct and the hint.
    Copied {
        /// Locates it.
        locate: Program,
        /// Makes the copy.
        open: Box<Program>,
        /// Merges the copy.
        close: Box<Program>,
    },
}

/// All that a kernel's source depends on, apart from its pattern.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    /// The user's name for it.
    pub name: &'a str,
    /// What each call runs.
    pub body: &'a Program,
    /// Which of the body's parameters is the index.
    pub index: Option<usize>,
    /// The others, in the order of the argument struct.
    pub leaves: &'a [Leaf],
    /// One for each leaf.
    pub hints: &'a [u8],
    /// The bytes of the constant leaves, one after another.
    pub constants: &'a [u8],
    /// How points go to threads.
    pub mapping: Mapping,
}

/// A kernel's source.
#[derive(Clone, Debug)]
pub struct Generated {
    /// The name given to `WL_KERNEL`.
    pub entry: String,
    /// The text and its sites.
    pub source: Source,
}

/// The size of a type that has data in every byte, and so can be a constant.
pub fn dense_size(ty: &Type) -> Option<usize> {
    fn data_bytes(ty: &Type) -> usize {
        match ty {
            Type::Array(element, length) => length * data_bytes(element),
            Type::Struct(_) => ty.fields().iter().map(|field| data_bytes(&field.ty)).sum(),
            _ => ty.scalar().map_or(0, |scalar| scalar.size()),
        }
    }
    ty.layout().map(|layout| layout.size).filter(|&size| size > 0 && size == data_bytes(ty))
}
