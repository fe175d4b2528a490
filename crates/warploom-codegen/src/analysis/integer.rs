//! Integer arithmetic and comparisons, which wrap as a release build's do.

use std::rc::Rc;

use super::interpreter::Interpreter;
use super::interval::{Interval, opposite};
use super::value::{Abstract, Dependence, Facts, Integer, Truth};
use crate::{Binary, Scalar};

/// A range of a symbol in which an integer does not wrap, and what is added to the symbol there.
type Piece = (Interval, i128);

impl Interpreter<'_> {
    /// A new integer: some number in `range`, wrapped. Without a range it is any.
    pub(super) fn fresh(&mut self, scalar: Scalar, range: Option<Interval>, mut dependence: Dependence) -> Integer {
        // Slopes are exact only where nothing is cut off.
        dependence.bent |= scalar.bits() < 64 && dependence.exists();
        let narrow =
            |range: &Interval| range.high.checked_sub(range.low).is_some_and(|width| width >> scalar.bits() == 0);
        let range = range.filter(narrow).unwrap_or(Interval::all(scalar));
        let symbol = if range.single().is_some() { 0 } else { self.symbols.len() };
        if symbol != 0 {
            self.symbols.push(Interval { low: 0, high: range.high - range.low });
        }
        Integer { scalar, symbol, offset: range.low as i64, dependence }
    }

    fn symbol_range(&self, integer: &Integer, facts: &Facts) -> Interval {
        facts.0.get(&integer.symbol).copied().unwrap_or(self.symbols[integer.symbol])
    }

    /// Cuts an integer's range where it wraps, unless it does so more than once.
    fn pieces(&self, integer: &Integer, facts: &Facts) -> Option<(Piece, Option<Piece>)> {
        let (scalar, range) = (integer.scalar, self.symbol_range(integer, facts));
        let shift = scalar.value(scalar.wrap(range.low + i128::from(integer.offset))) - range.low;
        let (last, period) = (scalar.limits().1 - shift, 1 << scalar.bits());
        let first = (Interval { low: range.low, high: range.high.min(last) }, shift);
        (range.high <= last + period)
            .then(|| (first, Interval::new(last + 1, range.high).map(|rest| (rest, shift - period))))
    }

    pub(super) fn range(&self, integer: &Integer, facts: &Facts) -> Interval {
        match self.pieces(integer, facts) {
            Some(((range, shift), None)) => range.shifted(shift),
            _ => Interval::all(integer.scalar),
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Binary, left: Integer, right: Integer, facts: &Facts) -> Integer {
        let (scalar, ranges) = (left.scalar, [self.range(&left, facts), self.range(&right, facts)]);
        let dependence = dependence(operator, [left.dependence, right.dependence], ranges.map(Interval::single));
        let moved = |base: Integer, by: i128| Integer {
            offset: base.offset.wrapping_add(by as i64),
            dependence: Dependence {
                bent: dependence.bent | (scalar.bits() < 64 && dependence.exists()),
                ..dependence
            },
            ..base
        };
        let range = match (operator, ranges[0].single(), ranges[1].single()) {
            (Binary::Add, _, Some(by)) => return moved(left, by),
            (Binary::Sub, _, Some(by)) => return moved(left, -by),
            (Binary::Add, Some(by), _) => return moved(right, by),
            // A sum wraps alike whether its terms have or not.
            (Binary::Add | Binary::Sub, ..) => {
                let unwrapped = |integer: &Integer| self.symbol_range(integer, facts).shifted(integer.offset.into());
                unwrapped(&left).apply(operator, scalar, unwrapped(&right))
            }
            _ => ranges[0].apply(operator, scalar, ranges[1]),
        };
        self.fresh(scalar, range, dependence)
    }

    pub(super) fn convert(&mut self, integer: Integer, scalar: Scalar, facts: &Facts) -> Integer {
        let resizes = integer.scalar.bits() != scalar.bits();
        let dependence = if resizes { integer.dependence.mixed(Dependence::default()) } else { integer.dependence };
        match self.pieces(&integer, facts) {
            Some(((_, shift), None)) => Integer { scalar, offset: shift as i64, dependence, ..integer },
            _ if scalar.bits() <= integer.scalar.bits() => Integer { scalar, dependence, ..integer },
            _ => self.fresh(scalar, Some(Interval::all(integer.scalar)), dependence),
        }
    }

    pub(super) fn compare(&self, comparison: Binary, left: &Integer, right: &Integer, facts: &Facts) -> Abstract {
        let outcomes = [opposite(comparison), comparison].map(|holds| self.assume(holds, left, right, facts));
        Abstract::Truth(Rc::new(Truth { outcomes, dependent: left.dependence.exists() || right.dependence.exists() }))
    }

    /// What follows from a comparison, if it can hold.
    fn assume(&self, comparison: Binary, left: &Integer, right: &Integer, facts: &Facts) -> Option<Facts> {
        let (Some(lefts), Some(rights)) = (self.pieces(left, facts), self.pieces(right, facts)) else {
            return Some(Facts::default());
        };
        let case = |(first, first_shift): Piece, (second, second_shift): Piece| {
            let narrowed = if left.symbol == right.symbol {
                Interval::only(first_shift).assume(comparison, Interval::only(second_shift))?;
                [first.meet(second)?; 2]
            } else {
                let (first, second) = first.shifted(first_shift).assume(comparison, second.shifted(second_shift))?;
                [first.shifted(-first_shift), second.shifted(-second_shift)]
            };
            let news = [left, right]
                .into_iter()
                .zip(narrowed)
                .filter(|(side, range)| *range != self.symbol_range(side, facts));
            Some(Facts(news.map(|(side, range)| (side.symbol, range)).collect()))
        };
        let each = |(first, second): (Piece, Option<Piece>)| [first].into_iter().chain(second);
        Facts::any(each(lefts).flat_map(|first| each(rights).map(move |second| case(first, second))))
    }
}

/// How an operator's result moves with the index. `known` has the operands that can only be one number.
fn dependence(operator: Binary, [left, right]: [Dependence; 2], known: [Option<i128>; 2]) -> Dependence {
    let none = Dependence::default();
    match (operator, known) {
        (Binary::Mul, [_, Some(factor)]) if !right.exists() => none.plus(factor as i64, left),
        (Binary::Mul, [Some(factor), _]) if !left.exists() => none.plus(factor as i64, right),
        (Binary::Add, [Some(0), _] | [_, Some(0)]) => left.plus(1, right),
        (Binary::Add, _) => left.plus(1, right).displaced(),
        (Binary::Sub, _) if !right.exists() => left.displaced(),
        // Past the end of its axis, a coordinate that is subtracted would overflow, which a debug build checks.
        (Binary::Sub, _) => Dependence { bent: true, ..left.plus(-1, right) },
        _ => left.mixed(right),
    }
}
