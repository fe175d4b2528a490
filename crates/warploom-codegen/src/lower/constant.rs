//! Literals and named constants.

use std::sync::Arc;

use warploom_syntax::{self as syntax, Number};

use super::{Flow, Lowering, Typed};
use crate::ir::{Operand, Place, Value};
use crate::{Constant, Item, Scalar, Type};

/// The types of a struct's fields or an array's elements.
pub(super) fn part_types(ty: &Type) -> Vec<Type> {
    match ty {
        Type::Array(element, len) => vec![(**element).clone(); *len],
        _ => ty.fields().iter().map(|field| field.ty.clone()).collect(),
    }
}

/// Whether C++ can spell it in a static initialiser: it has no address, infinity or NaN.
fn is_static(ty: &Type, constant: &Constant) -> bool {
    match (ty, constant) {
        (Type::Scalar(Scalar::F32), Constant::Bits(bits)) => f32::from_bits(*bits as u32).is_finite(),
        (Type::Scalar(Scalar::F64), Constant::Bits(bits)) => f64::from_bits(*bits).is_finite(),
        (_, Constant::Bits(_) | Constant::Zero) => true,
        (_, Constant::Parts(parts)) => part_types(ty).iter().zip(parts).all(|(ty, part)| is_static(ty, part)),
        (_, Constant::Reference(_)) => false,
    }
}

impl Lowering {
    /// Reads a literal in its own type, so that it is rounded once.
    pub(super) fn number(&mut self, Number { negative, digits }: &Number, ty: &Type) -> Flow<Operand> {
        let text = format!("{}{digits}", if *negative { "-" } else { "" });
        let bits = match ty.scalar() {
            Some(Scalar::F32) => text.parse().ok().map(|value: f32| value.to_bits().into()),
            Some(Scalar::F64) => text.parse().ok().map(f64::to_bits),
            Some(integer) => text.parse().ok().map(|value| integer.wrap(value)),
            None => None,
        };
        match bits {
            Some(bits) => Ok(Operand::Bits(ty.clone(), bits)),
            None => self.unsupported(format!("`{text}` is not a `{ty}`")),
        }
    }

    pub(super) fn constant_item(&mut self, item: syntax::Item) -> Flow<Typed> {
        let Item::Constant(read) = self.item(item) else { unreachable!("the macro recorded a constant here") };
        let (ty, constant) = read();
        self.constant(ty, constant)
    }

    fn constant(&mut self, ty: Type, constant: Constant) -> Flow<Typed> {
        if matches!(ty, Type::Array(..)) && !ty.is_empty() && is_static(&ty, &constant) {
            let entry = (ty.clone(), constant);
            let table = self.tables.iter().position(|table| *table == entry).unwrap_or_else(|| {
                self.tables.push(entry);
                self.tables.len() - 1
            });
            return Ok(Typed { place: Place::Table(table), ty });
        }
        let value = match (constant, ty.target()) {
            (Constant::Zero, _) => Operand::Zero(ty),
            (Constant::Bits(bits), None) => Operand::Bits(ty, bits),
            (Constant::Parts(parts), None) => {
                let mut values = Vec::new();
                for (ty, part) in part_types(&ty).into_iter().zip(parts) {
                    let part = self.constant(ty, part)?;
                    values.push(self.read(&part));
                }
                self.define(ty, Value::Aggregate(values))
            }
            (Constant::Reference(inner), Some(target)) => {
                let target = match (target, &*inner) {
                    (Type::Slice(element), Constant::Parts(parts)) => Type::Array(Arc::clone(element), parts.len()),
                    _ => target.clone(),
                };
                let inner = self.constant(target, *inner)?;
                let reference = self.borrow(inner, false);
                self.coerce(reference, &ty)?
            }
            _ => return self.unsupported("a constant holds an address on the host"),
        };
        Ok(self.hold(value))
    }
}
