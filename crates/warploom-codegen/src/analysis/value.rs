//! What the interpreter knows of a value, and of the path that it is on.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::interval::Interval;
use crate::ir::Id;
use crate::{Scalar, Type};

/// Longer arrays are not followed element by element.
pub(super) const MAX_ELEMENTS: usize = 128;

/// Stands for one integer that is not known exactly, and never changes. Symbol 0 is zero.
pub(super) type Symbol = usize;

/// The narrower ranges that symbols have on some path.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Facts(pub BTreeMap<Symbol, Interval>);

impl Facts {
    /// Where both hold, if they can.
    pub fn meet(&self, other: &Self) -> Option<Self> {
        let mut both = self.clone();
        for (&symbol, &range) in &other.0 {
            let known = both.0.entry(symbol).or_insert(range);
            *known = known.meet(range)?;
        }
        Some(both)
    }

    /// Where either holds.
    pub fn hull(mut self, other: &Self) -> Self {
        self.0.retain(|symbol, range| other.0.get(symbol).map(|other| *range = range.hull(*other)).is_some());
        self
    }

    /// The hull of the cases that are possible, if any is.
    pub fn any(cases: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        cases.into_iter().flatten().reduce(|all, one| all.hull(&one))
    }
}

/// How an integer moves with the launch's index.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Dependence {
    /// Its change for a step along each axis, modulo 2^64.
    pub slopes: [i64; 6],
    /// Whether it depends on the index in a way that the slopes only hint at.
    pub bent: bool,
    /// A bit for each axis whose coordinate was moved to a neighbour's on the way.
    pub moved: u8,
}

impl Dependence {
    pub fn exists(&self) -> bool {
        self.bent || self.slopes != [0; 6]
    }

    /// Of a sum, given the factor of `other`.
    pub fn plus(self, factor: i64, other: Self) -> Self {
        let slopes =
            std::array::from_fn(|axis| self.slopes[axis].wrapping_add(other.slopes[axis].wrapping_mul(factor)));
        Self { slopes, bent: self.bent | other.bent, moved: self.moved | other.moved }
    }

    /// Of anything else that is made of the two.
    pub fn mixed(self, other: Self) -> Self {
        let slopes = if self.exists() { self.slopes } else { other.slopes };
        Self { slopes, bent: self.exists() || other.exists(), moved: self.moved | other.moved }
    }

    /// Notes that it was moved, if it is a coordinate.
    pub fn displaced(mut self) -> Self {
        let mut axes = (0..6).filter(|&axis| self.slopes[axis] != 0);
        if let (Some(axis), None) = (axes.next(), axes.next()) {
            self.moved |= u8::from(self.slopes[axis].unsigned_abs() <= 2) << axis;
        }
        self
    }
}

/// `symbol + offset`, wrapped to `scalar`. So what a condition says of `i` also holds for `i - 1`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Integer {
    pub scalar: Scalar,
    pub symbol: Symbol,
    pub offset: i64,
    pub dependence: Dependence,
}

impl Integer {
    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        Self { scalar, symbol: 0, offset: bits as i64, dependence: Dependence::default() }
    }
}

/// A `bool`.
#[derive(Clone, PartialEq)]
pub(super) struct Truth {
    /// What holds if it is false, and if it is true; nothing where it cannot be.
    pub outcomes: [Option<Facts>; 2],
    /// Whether it depends on the index.
    pub dependent: bool,
}

impl Truth {
    pub fn new(known: Option<bool>) -> Self {
        Self { outcomes: [false, true].map(|outcome| (known != Some(!outcome)).then(Facts::default)), dependent: false }
    }
}

/// What a [`Location`] is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    Variable(Id),
    Table(usize),
}

/// Part of a variable or table: at each step, the fields or elements that it may be.
#[derive(Clone, PartialEq)]
pub(super) struct Location {
    pub root: Root,
    pub path: Vec<Interval>,
}

/// The values that a variable may have.
#[derive(Clone, PartialEq)]
pub(super) enum Abstract {
    /// Any; but never an address in a variable that is followed.
    Unknown,
    Integer(Integer),
    Truth(Rc<Truth>),
    /// The fields of a struct, the elements of an array, or a slice's pointer and length.
    Parts(Rc<Vec<Abstract>>),
    Pointer(Rc<Location>),
}

impl Abstract {
    /// A scalar with these bits.
    pub fn of_bits(ty: &Type, bits: u64) -> Self {
        match ty.scalar() {
            Some(Scalar::Bool) => Self::Truth(Rc::new(Truth::new(Some(bits != 0)))),
            Some(scalar) if !scalar.is_float() => Self::Integer(Integer::constant(scalar, bits)),
            _ => Self::Unknown,
        }
    }

    /// Builds a struct or array from the position, offset and type of each part.
    pub fn of_parts(ty: &Type, mut part: impl FnMut(usize, usize, &Type) -> Self) -> Self {
        let parts = match ty {
            _ if is_only_floats(ty) => return Self::Unknown,
            Type::Struct(_) => {
                ty.fields().iter().enumerate().map(|(at, field)| part(at, field.offset, &field.ty)).collect()
            }
            Type::Array(element, len) if *len <= MAX_ELEMENTS => {
                let size = element.layout().map_or(0, |layout| layout.size);
                (0..*len).map(|at| part(at, at * size, element)).collect()
            }
            _ => return Self::Unknown,
        };
        Self::Parts(Rc::new(parts))
    }

    pub fn zero(ty: &Type) -> Self {
        if ty.scalar().is_some() { Self::of_bits(ty, 0) } else { Self::of_parts(ty, |_, _, part| Self::zero(part)) }
    }
}

/// Whether a type holds nothing that an index could be made of.
pub(super) fn is_only_floats(ty: &Type) -> bool {
    match ty {
        Type::Scalar(scalar) => scalar.is_float(),
        Type::Struct(_) => ty.fields().iter().all(|field| is_only_floats(&field.ty)),
        Type::Array(element, _) => is_only_floats(element),
        _ => false,
    }
}

/// One path, or several that have met.
#[derive(Clone, Default)]
pub(super) struct State {
    pub facts: Facts,
    /// The variables that can change or be pointed to.
    pub store: BTreeMap<Id, Abstract>,
}
