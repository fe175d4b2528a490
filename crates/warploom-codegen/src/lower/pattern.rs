//! Patterns, in two steps: test whether one matches a place, then bind its names.

use warploom_syntax::{self as syntax, Bound, Expr, Pattern};

use super::{Flow, Lowering, Typed, unit};
use crate::ir::{Label, Operand, Place, Statement};
use crate::{Binary, StructKind, Type};

fn is_option(ty: &Type) -> bool {
    matches!(ty, Type::Struct(structure) if structure.kind == StructKind::Option)
}

impl Lowering {
    /// A `let` statement.
    pub(super) fn local(
        &mut self,
        pattern: &Pattern,
        ty: Option<syntax::Item>,
        value: Option<&Expr>,
        otherwise: Option<&Expr>,
    ) -> Flow<()> {
        let ty = ty.map(|ty| self.item_type(ty));
        let value = match (value, ty) {
            (Some(value), Some(ty)) if ty.target().is_some() => {
                self.value_as(value, &ty).map(|value| self.hold(value))?
            }
            (Some(value), _) => self.place(value)?,
            (None, ty) => return self.declare(pattern, ty.expect("the macro records a type where there is no value")),
        };
        if let Some(otherwise) = otherwise {
            self.exitable(&Type::unit(), |this, matched| {
                this.exitable(&Type::unit(), |this, failed| {
                    this.test(pattern, value.clone(), failed)?;
                    this.exit(matched, unit())
                })?;
                this.value(otherwise)
            })?;
        }
        self.bind(pattern, value)
    }

    /// `let name;`, whose value comes later.
    fn declare(&mut self, pattern: &Pattern, ty: Type) -> Flow<()> {
        let Pattern::Bind { local, .. } = pattern else { unreachable!("the macro allows only a name here") };
        let id = self.variable(ty.clone(), true);
        self.body.push(Statement::Declare(id));
        self.name(*local, Typed { place: Place::Variable(id), ty });
        Ok(())
    }

    fn name(&mut self, local: syntax::Local, typed: Typed) {
        if let Place::Variable(id) = typed.place {
            let name = self.frame().code.tree.locals[local as usize].clone();
            self.variables[id].name.get_or_insert(name);
        }
        self.frame().locals[local as usize] = Some(typed);
    }

    /// Pairs the patterns directly inside a sequence or struct pattern with their places.
    fn parts<'p>(&mut self, pattern: &'p Pattern, whole: &Typed) -> Flow<Vec<(&'p Pattern, Typed)>> {
        let mut parts = Vec::new();
        match pattern {
            Pattern::Struct { names, patterns } => {
                for (name, pattern) in names.iter().zip(patterns) {
                    parts.push((pattern, self.named_field(whole, name)?));
                }
            }
            Pattern::Sequence { front, back, .. } => {
                let slice = matches!(whole.ty, Type::Slice(_)).then(|| self.slice_parts(whole.clone()));
                let len = match (&whole.ty, &slice) {
                    (Type::Array(_, len), _) => Operand::usize(*len),
                    (_, Some((_, len))) => len.clone(),
                    _ => Operand::usize(whole.ty.fields().len()),
                };
                let first = usize::from(is_option(&whole.ty));
                for (position, pattern) in front.iter().chain(back).enumerate() {
                    let index = match position.checked_sub(front.len()) {
                        None => Operand::usize(first + position),
                        Some(behind) => self.binary(Binary::Sub, len.clone(), Operand::usize(back.len() - behind)),
                    };
                    let part = match (&whole.ty, &slice) {
                        (Type::Array(element, _), _) => whole.element(element, index),
                        (_, Some((data, _))) => {
                            let element = self.offset(data.clone(), index);
                            self.deref(element)?
                        }
                        _ => whole.field(index.as_integer().expect("a tuple's length is known") as usize),
                    };
                    parts.push((pattern, part));
                }
            }
            _ => {}
        }
        Ok(parts)
    }

    fn compare(&mut self, operator: Binary, value: &Typed, bound: &Bound, failed: Label) -> Flow<()> {
        if value.ty.scalar().is_none() {
            return self.unsupported(format!("a constant of type `{}` is a pattern; compare with `==`", value.ty));
        }
        let bound = match bound {
            Bound::Number { value: number } => self.number(number, &value.ty)?,
            Bound::Constant { item } => self.constant_item(*item).map(|constant| self.read(&constant))?,
        };
        let value = self.read(value);
        let holds = self.binary(operator, value, bound);
        self.exit_unless(holds, failed)
    }

    /// Leaves for `failed` unless `pattern` matches.
    pub(super) fn test(&mut self, pattern: &Pattern, value: Typed, failed: Label) -> Flow<()> {
        let value = match pattern {
            Pattern::Wild => return Ok(()),
            Pattern::Bind { inner, .. } => return inner.iter().try_for_each(|p| self.test(p, value.clone(), failed)),
            Pattern::Deref { inner } => {
                let target = self.follow(&value);
                return self.test(inner, target, failed);
            }
            Pattern::Or { cases } => {
                let any = self.exitable(&Type::unit(), |this, matched| {
                    for case in cases {
                        this.exitable(&Type::unit(), |this, next| {
                            this.test(case, value.clone(), next)?;
                            this.exit(matched, unit())
                        })?;
                    }
                    this.exit(failed, unit())
                });
                return any.map(drop);
            }
            _ => self.peel(value),
        };
        let shape = match (pattern, &value.ty) {
            (Pattern::Equal { bound }, _) => return self.compare(Binary::Eq, &value, bound, failed),
            (Pattern::Range { low, high, inclusive }, _) => {
                low.iter().try_for_each(|low| self.compare(Binary::Ge, &value, low, failed))?;
                let below = if *inclusive { Binary::Le } else { Binary::Lt };
                return high.iter().try_for_each(|high| self.compare(below, &value, high, failed));
            }
            (Pattern::Absent, Type::Enum(enumeration)) => {
                let Some((_, none)) = enumeration.variants.iter().find(|(name, _)| *name == "None") else {
                    return self.unsupported(format!("`None` is not a variant of `{}`", value.ty));
                };
                (Binary::Eq, self.read(&value), Operand::Bits(value.ty.clone(), enumeration.storage.wrap(*none)))
            }
            (_, ty) if is_option(ty) => {
                (Binary::Eq, self.read(&value.field(0)), Operand::bool(!matches!(pattern, Pattern::Absent)))
            }
            (Pattern::Sequence { front, open, back }, Type::Slice(_)) => {
                let fits = if *open { Binary::Ge } else { Binary::Eq };
                (fits, self.slice_parts(value.clone()).1, Operand::usize(front.len() + back.len()))
            }
            (Pattern::Absent | Pattern::Sequence { .. } | Pattern::Struct { .. }, Type::Scalar(_) | Type::Enum(_)) => {
                return self.unsupported(format!("a value of `{}` is matched as if it had fields", value.ty));
            }
            _ => (Binary::Eq, Operand::bool(true), Operand::bool(true)),
        };
        let holds = self.binary(shape.0, shape.1, shape.2);
        self.exit_unless(holds, failed)?;
        self.parts(pattern, &value)?.into_iter().try_for_each(|(pattern, part)| self.test(pattern, part, failed))
    }

    /// Binds the names of a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, value: Typed) -> Flow<()> {
        self.bind_in_mode(pattern, value, None)
    }

    /// `borrowed` is Rust's default binding mode: set, with its mutability, once the pattern has passed a reference.
    fn bind_in_mode(&mut self, pattern: &Pattern, mut value: Typed, mut borrowed: Option<bool>) -> Flow<()> {
        match pattern {
            Pattern::Bind { local, mutable, by_reference, inner } => {
                let operand = match (by_reference, mutable, borrowed) {
                    (true, &mutable, _) | (false, false, Some(mutable)) => self.borrow(value.clone(), mutable),
                    _ => self.read(&value),
                };
                let typed = if *mutable && !by_reference { self.hold_mutable(operand) } else { self.hold(operand) };
                self.name(*local, typed);
                inner.iter().try_for_each(|inner| self.bind_in_mode(inner, value.clone(), borrowed))
            }
            Pattern::Deref { inner } => {
                let target = self.follow(&value);
                self.bind(inner, target)
            }
            Pattern::Sequence { .. } | Pattern::Struct { .. } => {
                while let Type::Reference(_, mutable) = value.ty {
                    borrowed = Some(mutable && borrowed != Some(false));
                    value = self.follow(&value);
                }
                // A shared reference may be typed as the mutable one that it came from; frozen places show which.
                let borrowed = borrowed.map(|mutable| mutable && !self.is_frozen(&value.place));
                let parts = self.parts(pattern, &value)?;
                parts.into_iter().try_for_each(|(pattern, part)| self.bind_in_mode(pattern, part, borrowed))
            }
            _ => Ok(()),
        }
    }
}
