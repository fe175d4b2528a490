//! Declares a kernel's leaves, and writes `call`, which makes its parameters of them and runs its body at one point.

use std::fmt::Write;
use std::sync::Arc;

use super::writer::identifier;
use super::{Kernel, Leaf, LeafKind, Mapping, hint};
use crate::{Program, Scalar, Type, Unit};

/// Larger elements stay in memory, where the body reads only the fields it needs.
const MAX_STAGED_BYTES: usize = 16;

/// An element that the skeleton keeps in registers while the body runs.
pub(super) struct Staged {
    pub name: String,
    pub ty: String,
    pub writes: bool,
    /// The `Fit` of its whole packs.
    pub fit: &'static str,
    /// A statement that sets `address` to the element at `point`.
    pub find: String,
    /// The distance to its neighbour in a pack.
    pub stride: String,
}

pub(super) struct Parameters {
    /// The type of a point.
    pub point: String,
    /// The leaves' members of `Arguments`.
    pub fields: String,
    pub staged: Vec<Staged>,
    /// `call(arguments, cx, point, result, …)`, which also takes the address of each staged element.
    pub call: String,
    /// The statements of `open` and of `close`.
    pub brackets: [String; 2],
}

impl Parameters {
    pub fn new(kernel: &Kernel<'_>, unit: &mut Unit) -> Self {
        // Only locating programs need all six coordinates, and fewer compile faster.
        let is_plain = |leaf: &Leaf| matches!(leaf.kind, LeafKind::Value(_) | LeafKind::Element { locate: None, .. });
        let coordinates = if kernel.leaves.iter().all(is_plain) { kernel.mapping.rank } else { 6 };
        let point = unit.type_name(&Type::Array(Arc::new(Type::Scalar(Scalar::I64)), coordinates));
        let mut this = Self {
            point,
            fields: String::new(),
            staged: Vec::new(),
            call: String::new(),
            brackets: Default::default(),
        };
        let body_name = format!("{}_body", identifier(kernel.name));
        unit.function(&body_name, kernel.body);

        let mut lines = Vec::new();
        for (position, parameter) in kernel.body.parameters.iter().enumerate() {
            lines.push(format!("{} parameter{position} = {{}};", unit.type_name(&parameter.ty)));
        }
        if let Some(position) = kernel.index {
            lines.extend(index(&format!("parameter{position}"), &kernel.body.parameters[position].ty, unit));
        }
        let mut constants = kernel.constants;
        for (number, (leaf, &hint)) in kernel.leaves.iter().zip(kernel.hints).enumerate() {
            let name = member(leaf, number);
            lines.extend(this.leaf(leaf, &name, hint, &mut constants, &kernel.mapping, unit));
        }

        let staged: String = this.staged.iter().map(|staged| format!(", {}* {}", staged.ty, staged.name)).collect();
        let passed: String =
            (0..kernel.body.parameters.len()).map(|position| format!(", parameter{position}")).collect();
        lines.push(format!("return {body_name}(cx, result{passed});"));
        this.call = format!(
            "WL_FN bool call(const Arguments& arguments, Context& cx, const Point& point, Result& result{staged}) {{\n    {}\n}}\n",
            lines.join("\n    ")
        );
        this
    }

    /// Declares a leaf, and gives the statement that sets its parameter.
    fn leaf(
        &mut self,
        leaf: &Leaf,
        name: &str,
        hint: u8,
        constants: &mut &[u8],
        mapping: &Mapping,
        unit: &mut Unit,
    ) -> Option<String> {
        let target = format!("parameter{}{}", leaf.path.parameter, leaf.path.access);
        match &leaf.kind {
            LeafKind::Value(ty) => {
                let cpp = unit.type_name(ty);
                let _ = writeln!(self.fields, "    const {cpp}* {name}_address;");
                if ty.is_empty() {
                    return None;
                }
                let _ = writeln!(self.fields, "    {cpp} {name};");
                Some(match hint {
                    hint::INDIRECT => format!("{target} = *arguments.{name}_address;"),
                    hint::CONSTANT => format!("{target} = {};", constant(&cpp, ty, constants)),
                    _ => format!("{target} = arguments.{name};"),
                })
            }
            LeafKind::Located(locate) => Some(self.locate(name, locate, &target, hint, unit)),
            LeafKind::Copied { locate, open, close } => {
                for ((verb, program), text) in [("open", open), ("close", close)].into_iter().zip(&mut self.brackets) {
                    unit.function(&format!("{verb}_{name}"), program);
                    let result = unit.type_name(&program.result);
                    let _ =
                        writeln!(text, "    {{ {result} none; {verb}_{name}(cx, none, arguments.{name}, {hint}); }}");
                }
                Some(self.locate(name, locate, &target, hint, unit))
            }
            LeafKind::Element { ty, writes, locate } => {
                let cpp = unit.type_name(ty);
                let is_staged = ty.layout().is_some_and(|layout| layout.size <= MAX_STAGED_BYTES);
                let address = if is_staged { "address" } else { &target };
                let stride = |axis: u8| match hint & hint::UNIT != 0 && axis == mapping.order[0] {
                    true => "1".to_string(),
                    false => format!("Offset(arguments.{name}.strides[{axis}])"),
                };
                let find = match locate {
                    Some(locate) => self.locate(name, locate, address, hint, unit),
                    None => {
                        let _ = writeln!(self.fields, "    Strided<{cpp}> {name};");
                        let term = |axis| format!("Offset(point.at[{axis}]) * {}", stride(axis));
                        let terms: Vec<_> = (0..mapping.rank as u8).map(term).collect();
                        format!("{address} = arguments.{name}.pointer + ({});", terms.join(" + "))
                    }
                };
                if !is_staged {
                    let aligned = locate.is_none() && hint & hint::ALIGNED != 0;
                    return Some(if aligned { format!("{find} {target} = wl::well_aligned({target});") } else { find });
                }
                let (fit, stride) = match locate {
                    Some(_) => ("LOOSE", "0".into()),
                    None => (fit(hint), stride(mapping.order[0])),
                };
                self.staged.push(Staged { name: name.into(), ty: cpp, writes: *writes, fit, find, stride });
                Some(format!("{target} = {name};"))
            }
        }
    }

    fn locate(&mut self, name: &str, program: &Program, target: &str, hint: u8, unit: &mut Unit) -> String {
        let _ = writeln!(self.fields, "    {} {name};", unit.type_name(&program.parameters[0].ty));
        unit.function(&format!("locate_{name}"), program);
        format!("if (!locate_{name}(cx, {target}, arguments.{name}, point, {hint})) return false;")
    }
}

/// What a leaf is called in `Arguments`.
pub(super) fn member(leaf: &Leaf, number: usize) -> String {
    format!("{}_{number}", identifier(&leaf.path.to_string()))
}

fn fit(hint: u8) -> &'static str {
    let fits = [(hint::PACKED, "PACKED"), (hint::WORDS, "WORDS"), (hint::INNER_WORDS, "INNER_WORDS")];
    fits.into_iter().find(|(bit, _)| hint & bit != 0).map_or("LOOSE", |(_, name)| name)
}

fn index(target: &str, ty: &Type, unit: &mut Unit) -> Vec<String> {
    match ty {
        Type::Array(coordinate, rank) => {
            let coordinate = unit.type_name(coordinate);
            (0..*rank).map(|axis| format!("{target}.at[{axis}] = {coordinate}(point.at[{axis}]);")).collect()
        }
        // A team holds its index.
        Type::Struct(team) => index(&format!("{target}.index"), &team.fields[0].ty, unit),
        _ => vec![format!("{target} = {}(point.at[0]);", unit.type_name(ty))],
    }
}

/// Takes a value off the front of `bytes`, and writes it as an expression that a compiler folds.
fn constant(cpp: &str, ty: &Type, bytes: &mut &[u8]) -> String {
    let layout = ty.layout().expect("a constant is plain data");
    let word = layout.align.min(8);
    let value = bytes.split_off(..layout.size).expect("there are bytes for each constant leaf");
    let number = |chunk: &[u8]| chunk.iter().rev().fold(0u64, |number, &byte| number << 8 | u64::from(byte));
    let words: Vec<_> = value.chunks(word).map(|chunk| format!("{}u", number(chunk))).collect();
    format!("wl::bit_cast<{cpp}>(Pack<u{}, {}>{{{{{}}}}})", 8 * word, words.len(), words.join(", "))
}
