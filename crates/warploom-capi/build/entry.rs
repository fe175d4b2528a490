//! One C function: its prototype, and the Rust that turns its raw arguments into a call.

use crate::source::{Exports, Function, Instance, snake_case};

/// How a level-1 function takes its vectors.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Single,
    Batched,
    StridedBatched,
}

impl Function {
    pub fn forms(&self) -> &'static [Form] {
        let takes_batches = self.parameters.iter().any(|(_, ty)| ty == "Extent" || ty == "Count");
        if takes_batches { &[Form::Single, Form::Batched, Form::StridedBatched] } else { &[Form::Single] }
    }
}

pub const POINTER: &str = "*mut c_void";

/// A parameter of the C function.
pub struct Raw {
    pub name: String,
    pub c_type: String,
    pub rust_type: String,
}

pub struct Entry<'a> {
    exports: &'a Exports,
    function: &'a Function,
    instance: &'a Instance,
    form: Form,
    pub parameters: Vec<Raw>,
    arguments: Vec<String>,
}

impl<'a> Entry<'a> {
    pub fn new(exports: &'a Exports, function: &'a Function, instance: &'a Instance, form: Form) -> Self {
        let mut entry = Self { exports, function, instance, form, parameters: Vec::new(), arguments: Vec::new() };
        // As in rocBLAS, the count comes before these, or last.
        let is_trailing = |(name, _): &&(String, String)| name.starts_with("result") || name == "execution_type";
        let (trailing, leading): (Vec<_>, Vec<_>) = function.parameters.iter().partition(is_trailing);
        leading.iter().for_each(|(name, ty)| entry.add(name, ty));
        if form != Form::Single {
            entry.take("batch_count", "i64");
        }
        trailing.iter().for_each(|(name, ty)| entry.add(name, ty));
        entry
    }

    fn c_type(&self, ty: &str) -> String {
        let is_object = |name: &str| self.exports.types.iter().any(|ty| ty.name == name && ty.variants.is_empty());
        for (prefix, qualifier) in [("*const", "const "), ("*mut", ""), ("&mut", ""), ("&", "")] {
            match ty.strip_prefix(prefix) {
                Some(target) if is_object(target) => return self.c_type(target),
                Some(target) if prefix == "*const" && target.starts_with('*') => {
                    return format!("{}const *", self.c_type(target));
                }
                Some(target) => return format!("{qualifier}{} *", self.c_type(target)).replace("* *", "**"),
                None => {}
            }
        }
        let (name, is_real_part) = ty.strip_suffix("::Real").map_or((ty, false), |name| (name, true));
        let generic = self.function.generics.iter().position(|generic| generic == name);
        let name = match generic.map_or(name, |place| &self.instance.types[place]) {
            "f32" => "float",
            "f64" => "double",
            "c32" if is_real_part => "float",
            "c64" if is_real_part => "double",
            "c32" => "warploom_float_complex",
            "c64" => "warploom_double_complex",
            "i32" => "int32_t",
            "i64" => "int64_t",
            "usize" => "size_t",
            "c_char" => "char",
            "c_void" => "void",
            other => return format!("warploom_{}", snake_case(other)),
        };
        name.to_owned()
    }

    /// Adds one C parameter, and gives the expression that checks and converts it.
    fn take(&mut self, name: &str, ty: &str) -> String {
        let (rust_type, argument) = match self.exports.types.iter().find(|exported| exported.name == ty) {
            Some(exported) => {
                let arm = |v: &crate::source::Variant| format!("{} => {}::{ty}::{},", v.value, exported.module, v.name);
                let arms: String = exported.variants.iter().map(arm).collect();
                ("i32", format!("match {name} {{ {arms} _ => return Err(unknown({name:?}, {name})) }}"))
            }
            None if ty.starts_with("&mut") => (POINTER, format!("&mut *object({name:?}, {name})?")),
            None if ty.starts_with('&') => (POINTER, format!("&*object({name:?}, {name})?")),
            None if ty.starts_with('*') => (POINTER, format!("{name}.cast()")),
            None => (ty, name.to_owned()),
        };
        self.parameters.push(Raw { name: name.to_owned(), c_type: self.c_type(ty), rust_type: rust_type.to_owned() });
        argument
    }

    fn add(&mut self, name: &str, ty: &str) {
        let (kind, element) = ty.strip_suffix('>').and_then(|ty| ty.split_once('<')).unwrap_or((ty, ""));
        let count = if self.form == Form::Single { "None" } else { "Some(batch_count)" };
        let argument = match kind {
            "Input" => self.vectors(name, "*const", element, true),
            "Output" => self.vectors(name, "*mut", element, true),
            "Values" => self.vectors(name, "*const", element, false),
            "ValuesMut" => self.vectors(name, "*mut", element, false),
            "Extent" => format!("Extent {{ length: {}, count: {count} }}", self.take("n", "i64")),
            "Count" => count.to_owned(),
            // The type of the vectors before it, which C gives between their pointer and their increment.
            "Datatype" if ["x_type", "y_type"].contains(&name) => {
                let argument = self.take(name, ty);
                let spacing = if self.form == Form::StridedBatched { 2 } else { 1 };
                let first = self.parameters.len() - 1 - spacing;
                self.parameters[first..].rotate_right(1);
                argument
            }
            _ => self.take(name, ty),
        };
        self.arguments.push(argument);
    }

    fn vectors(&mut self, name: &str, pointer: &str, element: &str, has_increment: bool) -> String {
        let is_table = self.form == Form::Batched;
        let address = self.take(name, &format!("{pointer}{element}"));
        if is_table {
            self.parameters.last_mut().expect("just added").c_type += "const *";
        }
        let increment = if has_increment { self.take(&format!("inc{name}"), "i64") } else { "1".into() };
        let stride = format!("stride{}{name}", if has_increment { "" } else { "_" });
        let stride = if self.form == Form::StridedBatched { self.take(&stride, "i64") } else { "0".into() };
        format!(
            "Vectors {{ name: {name:?}, address: {address}, is_table: {is_table}, \
             increment: {increment}, stride: {stride} }}"
        )
    }

    pub fn name(&self) -> String {
        let name = &self.instance.name;
        let (stem, ending) = name.strip_suffix("_ex").map_or((name.as_str(), ""), |stem| (stem, "_ex"));
        format!("warploom_{stem}{}{ending}", ["", "_batched", "_strided_batched"][self.form as usize])
    }

    pub fn prototype(&self) -> String {
        let (mut text, mut line) = (String::new(), format!("warploom_status {}(", self.name()));
        for Raw { name, c_type, .. } in &self.parameters {
            let parameter = format!("{c_type} {name}, ").replace("* ", "*");
            if line.len() + parameter.len() > 120 {
                text += &format!("{}\n", std::mem::replace(&mut line, "    ".into()).trim_end());
            }
            line += &parameter;
        }
        format!("{text}{});\n", line.trim_end_matches(", "))
    }

    pub fn definition(&self) -> String {
        let parameters: String =
            self.parameters.iter().map(|raw| format!("{}: {}, ", raw.name, raw.rust_type)).collect();
        let (name, path, types) = (self.name(), &self.function.path, self.instance.types.join(", "));
        format!(
            "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {name}({parameters}) -> Status {{\n    \
             guard({name:?}, &|| unsafe {{ {path}::<{types}>({}) }})\n}}\n",
            self.arguments.join(", ")
        )
    }
}
