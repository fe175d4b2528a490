//! What a launch will do with memory, found by running its kernel once over ranges of integers.
//!
//! The index is the launch's box, the views' shapes and strides are what they are, and whatever is loaded from memory
//! is unknown. Every path that a real call can take is covered, so a fault that is not reached here cannot happen.
//! Whatever cannot be followed ends the survey with nothing proved.

mod integer;
mod interpreter;
mod interval;
mod memory;
mod operation;
mod value;

use std::ops::Range;
use std::rc::Rc;

use crate::skeleton::{Leaf, LeafKind};
use crate::{Program, Scalar, Type};
use interpreter::{Flow, GaveUp, Interpreter};
use interval::Interval;
use value::{Abstract, Dependence, Facts, Integer};

/// A launch whose index is a point of a box.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// What each call runs.
    pub body: &'a Program,
    /// Which of its parameters is the index.
    pub index: Option<usize>,
    /// The others.
    pub leaves: &'a [Leaf],
    /// The bits of each leaf's [`numbers`], one leaf after another, where they are known.
    pub numbers: &'a [Option<u64>],
    /// The hint that every located leaf gets.
    pub hint: u8,
    /// The coordinates along each axis. None is empty.
    pub ranges: &'a [Range<i64>; 6],
}

/// An address that moves with the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// By how many elements it moves for a step along each axis of the launch.
    pub strides: [i64; 6],
    /// The size of an element.
    pub element_bytes: usize,
}

/// What [`survey`] finds.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// Whether it is certain that no call goes out of bounds.
    pub in_bounds: bool,
    /// Whether it is certain that the index has no effect but to move `accesses`, by exactly their strides.
    pub only_addresses: bool,
    /// The distinct ways in which views are walked. Unless `only_addresses`, they are estimates.
    pub accesses: Vec<Access>,
    /// A bit for each axis along which a call seems to reach its neighbours.
    pub neighbours: u8,
}

/// The type of the bytes that a leaf's parameter is made from. An element is in memory, and has none.
fn raw_type(leaf: &Leaf) -> Option<&Type> {
    match &leaf.kind {
        LeafKind::Value(ty) => Some(ty),
        LeafKind::Located(locate) | LeafKind::Copied { locate, .. } => Some(&locate.parameters[0].ty),
        LeafKind::Element { .. } => None,
    }
}

/// Builds a value from its integers and `bool`s, given the offset and type of each.
fn assemble(ty: &Type, offset: usize, number: &mut impl FnMut(usize, &Type) -> Abstract) -> Abstract {
    match ty.scalar() {
        Some(scalar) if !scalar.is_float() => number(offset, ty),
        _ => Abstract::of_parts(ty, |_, start, part| assemble(part, offset + start, number)),
    }
}

/// Where, in a leaf's bytes, the integers and `bool`s are that a survey can use.
pub fn numbers(leaf: &Leaf) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if let Some(ty) = raw_type(leaf) {
        assemble(ty, 0, &mut |offset, ty| {
            found.extend(ty.scalar().map(|scalar| offset..offset + scalar.size()));
            Abstract::Unknown
        });
    }
    found
}

/// Runs a launch's kernel over its whole box at once. The time that takes is bounded, and does not grow with the box.
pub fn survey(launch: &Launch<'_>) -> Survey {
    let mut interpreter = Interpreter::new(launch.body);
    let finished = interpreter.launch(launch).is_ok();
    let in_bounds = finished && interpreter.survey.in_bounds;
    Survey { in_bounds, only_addresses: finished && !interpreter.observed, ..interpreter.survey }
}

/// Sets the field or entry that `steps` lead to.
fn assign(whole: &mut Abstract, ty: &Type, steps: &[String], value: Abstract) -> Flow<()> {
    let Some((step, rest)) = steps.split_first() else {
        *whole = value;
        return Ok(());
    };
    let (position, count, part) = match ty {
        Type::Array(element, len) => (step.parse().or(Err(GaveUp))?, *len, &**element),
        _ => {
            let position = ty.fields().iter().position(|field| field.name == *step).ok_or(GaveUp)?;
            (position, ty.fields().len(), &ty.fields()[position].ty)
        }
    };
    if *whole == Abstract::Unknown {
        *whole = Abstract::Parts(Rc::new(vec![Abstract::Unknown; count]));
    }
    let Abstract::Parts(parts) = whole else { return Err(GaveUp) };
    assign(&mut Rc::make_mut(parts)[position], part, rest, value)
}

impl<'a> Interpreter<'a> {
    fn launch(&mut self, launch: &Launch<'a>) -> Flow<()> {
        let point: [Integer; 6] = std::array::from_fn(|axis| {
            let Range { start, end } = launch.ranges[axis];
            let slopes = std::array::from_fn(|other| (other == axis).into());
            let range = Interval::new(start.into(), i128::from(end) - 1);
            self.fresh(Scalar::I64, range, Dependence { slopes, ..Dependence::default() })
        });
        let parameters = &launch.body.parameters;
        let mut arguments = vec![Abstract::Unknown; parameters.len()];
        if let Some(position) = launch.index {
            arguments[position] = self.index(&parameters[position].ty, &point)?;
        }
        let mut numbers = launch.numbers.iter();
        for leaf in launch.leaves {
            let Some(ty) = raw_type(leaf) else { continue };
            let mut value = assemble(ty, 0, &mut |_, ty| match numbers.next() {
                Some(Some(bits)) => Abstract::of_bits(ty, *bits),
                _ => self.name(Abstract::Unknown, ty),
            });
            if let LeafKind::Located(locate) | LeafKind::Copied { locate, .. } = &leaf.kind {
                let point = Abstract::Parts(Rc::new(point.map(Abstract::Integer).into()));
                let hint = Abstract::Integer(Integer::constant(Scalar::U8, launch.hint.into()));
                value = self.call(locate, vec![value, point, hint])?;
            }
            let (position, fields) = leaf.path.route();
            assign(&mut arguments[position], &parameters[position].ty, fields, value)?;
        }
        let result = self.call(launch.body, arguments)?;
        self.forget(&result).map(drop)
    }

    fn index(&mut self, ty: &Type, point: &[Integer; 6]) -> Flow<Abstract> {
        let mut coordinate =
            |axis: usize, scalar| Abstract::Integer(self.convert(point[axis], scalar, &Facts::default()));
        match ty {
            Type::Scalar(scalar) => Ok(coordinate(0, *scalar)),
            Type::Array(element, rank @ ..=6) => {
                let scalar = element.scalar().ok_or(GaveUp)?;
                Ok(Abstract::Parts(Rc::new((0..*rank).map(|axis| coordinate(axis, scalar)).collect())))
            }
            _ => Err(GaveUp),
        }
    }
}
