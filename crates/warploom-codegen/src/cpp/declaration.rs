//! Declares types and constant tables.

use std::fmt::Write;

use super::expression::literal;
use super::{Unit, field_name, sanitise};
use crate::{Constant, Struct, Type};

/// One member of a C++ struct.
enum Member {
    /// A position in the Rust struct's fields.
    Field(usize),
    /// Bytes that rustc skips and C++ would not.
    Padding(usize),
}

/// The members that give a struct rustc's layout, if it has one.
fn members(structure: &Struct) -> Vec<Member> {
    let mut order: Vec<_> = (0..structure.fields.len()).filter(|&i| !structure.fields[i].ty.is_empty()).collect();
    if structure.layout.is_none() {
        return order.into_iter().map(Member::Field).collect();
    }
    order.sort_by_key(|&i| structure.fields[i].offset);
    let (mut members, mut end) = (Vec::new(), 0_usize);
    for i in order {
        let field = &structure.fields[i];
        let layout = field.ty.layout().expect("a struct has a layout only if its fields do");
        if end.next_multiple_of(layout.align) < field.offset {
            members.push(Member::Padding(field.offset - end));
        }
        members.push(Member::Field(i));
        end = field.offset + layout.size;
    }
    members
}

impl Unit {
    /// The C++ name of a type, which is declared on first use.
    ///
    /// An array is a struct with the member `at`, and a reference to a slice one with `data` and `len`. Other references
    /// are pointers, and an enum is its integer.
    pub fn type_name(&mut self, ty: &Type) -> String {
        match ty {
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Enum(enumeration) => enumeration.storage.name().into(),
            Type::Reference(target, _) | Type::Pointer(target) if ty.slice_element().is_some() => self.declare(target),
            Type::Reference(target, _) | Type::Pointer(target) => self.type_name(target) + "*",
            Type::Struct(_) | Type::Array(..) | Type::Slice(_) => self.declare(ty),
            Type::Inferred => unreachable!("a program has only complete types"),
        }
    }

    fn declare(&mut self, ty: &Type) -> String {
        if let Some(name) = self.names.get(ty) {
            return name.clone();
        }
        let (stem, body) = match ty {
            Type::Array(element, len) => ("Array", format!(" {} at[{}];", self.type_name(element), len.max(&1))),
            Type::Slice(element) => ("Slice", format!(" {}* data; u64 len;", self.type_name(element))),
            Type::Struct(structure) => {
                let member = |(position, member)| match member {
                    Member::Padding(bytes) => format!(" u8 _padding{position}[{bytes}];"),
                    Member::Field(i) => {
                        let field = &structure.fields[i];
                        format!(" {} {};", self.type_name(&field.ty), field_name(&field.name))
                    }
                };
                (structure.name, members(structure).into_iter().enumerate().map(member).collect())
            }
            _ => unreachable!("other types need no declaration"),
        };
        let name = format!("T{}_{}", self.names.len(), &sanitise(&format!("t{stem}"))[1..]);
        let _ = match ty.layout().filter(|layout| layout.size > 0 && matches!(ty, Type::Struct(_))) {
            Some(layout) => writeln!(
                self.declarations,
                "struct alignas({}) {name} {{{body} }};\nstatic_assert(sizeof({name}) == {}, \"as in Rust\");",
                layout.align, layout.size
            ),
            None => writeln!(self.declarations, "struct {name} {{{body} }};"),
        };
        self.names.insert(ty.clone(), name.clone());
        name
    }

    /// The name of a constant table, which is declared on first use.
    pub(super) fn table(&mut self, table: &(Type, Constant)) -> String {
        if let Some(name) = self.tables.get(table) {
            return name.clone();
        }
        let (ty, name) = (self.type_name(&table.0), format!("table{}", self.tables.len()));
        let _ = writeln!(self.declarations, "WL_CONSTANT {ty} {name} = {};", initialiser(&table.0, &table.1));
        self.tables.insert(table.clone(), name.clone());
        name
    }
}

fn initialiser(ty: &Type, constant: &Constant) -> String {
    match (ty, constant) {
        (_, Constant::Bits(bits)) => literal(ty.scalar().expect("only scalars are bits"), *bits),
        (Type::Array(element, _), Constant::Parts(parts)) => {
            let parts: Vec<_> = parts.iter().map(|part| initialiser(element, part)).collect();
            format!("{{{{{}}}}}", parts.join(", "))
        }
        (Type::Struct(structure), Constant::Parts(parts)) => {
            let member = |member| match member {
                Member::Padding(_) => "{}".into(),
                Member::Field(i) => initialiser(&structure.fields[i].ty, &parts[i]),
            };
            format!("{{{}}}", members(structure).into_iter().map(member).collect::<Vec<_>>().join(", "))
        }
        _ => "{}".into(),
    }
}
