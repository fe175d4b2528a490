//! Writes a program's statements as one C++ function.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::hoist::{self, Hoisted};
use super::registers::{self, Registers};
use super::{Unit, expression, field_name, sanitise};
use crate::ir::{self, Id, Label, Operand, Place, Statement, Value};
use crate::{Program, Scalar, StructKind, Type};

struct Writer<'a> {
    unit: &'a mut Unit,
    program: &'a Program,
    /// Variables whose address is taken. A reference can outlive the C++ block of its temporary, so these come first.
    hoisted: BTreeSet<Id>,
    registers: Registers<'a>,
    /// What holds in the copy of a loop that is being written without its checks.
    unchecked: Hoisted,
    first_site: usize,
    text: String,
    depth: usize,
}

pub(super) fn function(unit: &mut Unit, name: &str, program: &Program) -> String {
    let mut hoisted = BTreeSet::new();
    ir::walk(&program.body, &mut |statement| {
        if let Statement::Let(_, Value::Address(place)) = statement {
            hoisted.extend(place.root().filter(|&id| id >= program.parameters.len()));
        }
    });
    let first_site = unit.sites.len();
    let (registers, unchecked) = (Registers::new(program), Hoisted::default());
    let mut writer = Writer { unit, program, hoisted, registers, unchecked, first_site, text: String::new(), depth: 0 };
    let parameters: String = (0..program.parameters.len()).map(|id| format!(", {}", writer.declaration(id))).collect();
    let result = writer.unit.type_name(&program.result);
    writer.line(format!("template <class Cx>\nWL_FN bool {name}(Cx& cx, {result}& result{parameters}) {{"));
    writer.depth += 1;
    for id in writer.hoisted.clone() {
        let declaration = writer.declaration(id);
        writer.line(format!("{declaration};"));
    }
    for id in (0..program.parameters.len()).filter(|&id| registers::is_preloaded(program, id)) {
        let name = writer.name(id);
        writer.line(format!("auto {name}_loaded = *{name}; {name} = &{name}_loaded;"));
    }
    program.body.iter().for_each(|statement| writer.statement(statement));
    writer.text + "}\n\n"
}

/// Whether it is an `Option`, but for that of a comparison, whose ordering is read whether or not there is one.
fn is_read_only_if_some(ty: &Type) -> bool {
    matches!(ty, Type::Struct(it) if it.kind == StructKind::Option && !matches!(it.fields[1].ty, Type::Enum(_)))
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        let _ = writeln!(self.text, "{:indent$}{}", "", line.as_ref(), indent = 4 * self.depth);
    }

    fn nested(&mut self, opening: String, body: &[Statement]) {
        self.line(opening);
        self.depth += 1;
        body.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn name(&self, id: Id) -> String {
        match &self.program.variables[id].name {
            Some(name) => format!("{}_{id}", sanitise(name)),
            None => format!("t{id}"),
        }
    }

    fn declaration(&mut self, id: Id) -> String {
        format!("{} {}", self.unit.type_name(&self.program.variables[id].ty), self.name(id))
    }

    /// What stands left of `=` where a variable is defined.
    fn definition(&mut self, id: Id) -> String {
        if self.hoisted.contains(&id) { self.name(id) } else { self.declaration(id) }
    }

    fn scalar(&self, operand: &Operand) -> Option<Scalar> {
        self.program.type_of(operand).scalar()
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match operand {
            Operand::Variable(id) => self.name(*id),
            Operand::Bits(ty, bits) => expression::literal(ty.scalar().expect("only scalars are bits"), *bits),
            Operand::Zero(ty) if ty.target().is_some() && ty.slice_element().is_none() => {
                format!("(({})0)", self.unit.type_name(ty))
            }
            Operand::Zero(ty) => format!("{}{{}}", self.unit.type_name(ty)),
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> Vec<String> {
        operands.iter().map(|operand| self.operand(operand)).collect()
    }

    fn place(&mut self, place: &Place) -> String {
        match place {
            Place::Variable(id) => self.name(*id),
            Place::Table(table) => self.unit.table(&self.program.tables[*table]),
            Place::Deref(pointer) => format!("(*{})", self.operand(pointer)),
            Place::Field(base, _, name) => format!("{}.{}", self.place(base), field_name(name)),
            Place::Element(base, index) => match index.as_integer() {
                Some(known) => format!("{}.at[{known}]", self.place(base)),
                None => format!("{}.at[{}]", self.place(base), self.operand(index)),
            },
        }
    }

    fn value(&mut self, value: &Value, ty: &Type) -> String {
        let scalar = |this: &Self, operand| this.scalar(operand).expect("operators take scalars");
        match value {
            Value::Copy(operand) => self.operand(operand),
            Value::Read(place) => self.place(place),
            // The cast drops a table's `const`.
            Value::Address(place) if place.root().is_none() => {
                format!("({})&{}", self.unit.type_name(ty), self.place(place))
            }
            Value::Address(place) => format!("&{}", self.place(place)),
            Value::Unary(operator, operand) => {
                expression::unary(*operator, scalar(self, operand), &self.operand(operand))
            }
            Value::Binary(operator, left, right) => {
                expression::binary(*operator, scalar(self, left), &self.operand(left), &self.operand(right))
            }
            Value::Cast(operand) => match (self.scalar(operand), ty.scalar()) {
                (Some(from), Some(to)) => expression::cast(from, to, &self.operand(operand)),
                (None, None) => format!("({}){}", self.unit.type_name(ty), self.operand(operand)),
                _ => format!("({})(u64){}", self.unit.type_name(ty), self.operand(operand)),
            },
            Value::Transmute(operand) => {
                format!("wl::bit_cast<{}>({})", self.unit.type_name(ty), self.operand(operand))
            }
            Value::Offset(pointer, count) => format!("{} + {}", self.operand(pointer), self.operand(count)),
            Value::Math(name, arguments) => {
                expression::math(name, scalar(self, &arguments[0]), &self.operands(arguments))
            }
            Value::Intrinsic { name, context, arguments } => {
                let arguments = context.then(|| "cx".to_owned()).into_iter().chain(self.operands(arguments));
                format!("wl::{name}({})", arguments.collect::<Vec<_>>().join(", "))
            }
            Value::Aggregate(parts) if matches!(ty, Type::Array(..)) => {
                format!("{}{{{{{}}}}}", self.unit.type_name(ty), self.operands(parts).join(", "))
            }
            Value::Aggregate(parts) if ty.slice_element().is_some() => {
                format!("{}{{{}}}", self.unit.type_name(ty), self.operands(parts).join(", "))
            }
            Value::Aggregate(_) | Value::Repeat(_) => format!("{}{{}}", self.unit.type_name(ty)),
        }
    }

    /// Each element that a place may be, after the test for it, if its array is to stay in registers that way.
    fn cases(&mut self, place: &Place) -> Option<Vec<(String, String)>> {
        let cases = self.registers.tests(place)?.into_iter().map(|(conditions, place)| {
            let tests: Vec<_> = conditions.iter().map(|(index, at)| format!("{} == {at}", self.name(*index))).collect();
            (tests.join(" && "), self.place(&place))
        });
        Some(cases.collect())
    }

    fn label(&self, label: Label) -> String {
        format!("end{label}{}", if self.unchecked.labels.contains(&label) { "_unchecked" } else { "" })
    }

    /// Writes a copy of a loop that has no checks of its counter, and counts in 32 bits. The loop itself follows it.
    fn unchecked_copy(&mut self, counter: Id, [start, end]: [&str; 2], body: &[Statement], checks: Hoisted) {
        let limits: BTreeSet<_> = checks.limits.iter().map(|limit| self.value(limit, &Type::USIZE)).collect();
        let tests: String = limits.iter().map(|limit| format!(" & ({end} <= {limit})")).collect();
        let definition = self.definition(counter);
        self.unchecked = checks;
        self.line(format!("if ((({start} | {end}) >> 31 == 0){tests})"));
        self.nested(
            format!("for (i32 step = i32({start}); step < i32({end}); ++step) {{ {definition} = u32(step);"),
            body,
        );
        self.line("} else");
        self.unchecked = Hoisted::default();
    }

    fn define(&mut self, id: Id, value: &Value) {
        if let Some(&outcome) = self.unchecked.outcomes.get(&id) {
            let definition = self.definition(id);
            return self.line(format!("{definition} = {outcome};"));
        }
        if let Value::Read(place) = value
            && let Some(cases) = self.cases(place)
        {
            let (name, mut line) = (self.name(id), format!("{} = {};", self.definition(id), cases[0].1));
            cases[1..].iter().for_each(|(test, place)| line += &format!(" if ({test}) {name} = {place};"));
            return self.line(line);
        }
        let ty = &self.program.variables[id].ty;
        let (name, text) = (self.name(id), self.value(value, ty));
        if ty.is_empty() && matches!(value, Value::Intrinsic { .. }) {
            return self.line(format!("{text};"));
        }
        let mut line = format!("{} = {text};", self.definition(id));
        match (value, ty) {
            // Members are in rustc's order, so they are set by name.
            (Value::Aggregate(parts), Type::Struct(structure)) => {
                for (field, part) in structure.fields.iter().zip(parts).filter(|(field, _)| !field.ty.is_empty()) {
                    line += &format!(" {name}.{} = {};", field_name(&field.name), self.operand(part));
                }
            }
            (Value::Repeat(Operand::Bits(_, 0)), _) => {}
            (Value::Repeat(part), Type::Array(_, len)) => {
                line += &format!(" for (u32 at = 0; at < {len}u; ++at) {name}.at[at] = {};", self.operand(part));
            }
            _ => {}
        }
        self.line(line);
    }

    fn statement(&mut self, statement: &Statement) {
        if let Statement::Loop { unroll: true, .. } | Statement::Count { unroll: true, .. } = statement {
            self.line("WL_UNROLL");
        }
        let closing = match statement {
            Statement::Let(id, value) => return self.define(*id, value),
            Statement::Declare(id) if self.hoisted.contains(id) => return,
            Statement::Declare(id) => format!("{};", self.declaration(*id)),
            // With a zero in `None`, a pointer in `Some` might be either, and what it points to would stay in memory.
            Statement::Assign(place @ Place::Variable(_), Operand::Zero(ty)) if is_read_only_if_some(ty) => {
                format!("{}.some = false;", self.place(place))
            }
            Statement::Assign(place, value) => match (self.cases(place), self.operand(value)) {
                (Some(cases), value) => {
                    let cases: Vec<_> =
                        cases.iter().map(|(test, place)| format!("if ({test}) {place} = {value};")).collect();
                    cases.join(" ")
                }
                (None, value) => format!("{} = {value};", self.place(place)),
            },
            Statement::If(condition, then, otherwise) => {
                let condition = self.operand(condition);
                self.nested(format!("if ({condition}) {{"), then);
                if !otherwise.is_empty() {
                    self.nested("} else {".into(), otherwise);
                }
                "}".into()
            }
            Statement::Block(label, body) => {
                self.nested("{".into(), body);
                format!("}} {}:;", self.label(*label))
            }
            Statement::Exit(label) => format!("goto {};", self.label(*label)),
            Statement::Loop { body, finite, .. } => {
                // C++ may delete a loop without effects that never ends; Rust may not.
                self.nested(format!("for (;;) {{{}", if *finite { "" } else { " asm volatile(\"\");" }), body);
                "}".into()
            }
            Statement::Count { counter, start, end, body, unroll } => {
                let is_open = !unroll && start.as_integer().and(end.as_integer()).is_none();
                let (first, name) = (self.definition(*counter), self.name(*counter));
                let (start, end) = (self.operand(start), self.operand(end));
                if let Some(checks) = is_open.then(|| hoist::checks(self.program, *counter, body)).flatten() {
                    self.unchecked_copy(*counter, [&start, &end], body, checks);
                }
                self.nested(format!("for ({first} = {start}; {name} < {end}; ++{name}) {{"), body);
                "}".into()
            }
            Statement::Fault { site, payload, attempted } => {
                let end = if *attempted { "" } else { " return false;" };
                format!("cx.fault({}u, {});{end}", self.first_site + site, self.operand(payload))
            }
            Statement::Abandon => "return false;".into(),
            Statement::Print { site, payload } => {
                format!("cx.print({}u, {});", self.first_site + site, self.operand(payload))
            }
            Statement::Return(_) if self.program.result.is_empty() => "return true;".into(),
            Statement::Return(value) => format!("result = {}; return true;", self.operand(value)),
        };
        self.line(closing);
    }
}
