//! The CBLAS and Fortran functions, each of which calls its handle-taking twin on the CPU.

use crate::entry::{Entry, POINTER};

#[derive(Clone, Copy, PartialEq)]
enum Convention {
    /// Sizes and real coefficients by value, indices from 0, and a complex result through a pointer.
    Cblas,
    /// Everything by reference, and any result returned, as gfortran does.
    Fortran,
}

pub fn definitions(name: &str, entry: &Entry) -> String {
    [Convention::Cblas, Convention::Fortran].map(|convention| definition(name, entry, convention)).concat()
}

fn rust_type(c_type: &str) -> &'static str {
    match c_type.trim_start_matches("const ").trim_end_matches(" *") {
        "float" => "f32",
        "double" => "f64",
        "warploom_float_complex" => "c32",
        "warploom_double_complex" => "c64",
        _ => "i64",
    }
}

fn definition(routine: &str, entry: &Entry, convention: Convention) -> String {
    let is_cblas = convention == Convention::Cblas;
    let mut symbol = if is_cblas { format!("cblas_{routine}") } else { format!("{routine}_") };
    let (mut parameters, mut arguments, mut result) = (String::new(), String::new(), "()");
    for raw in &entry.parameters[1..] {
        let (name, element) = (raw.name.as_str(), rust_type(&raw.c_type));
        let is_coefficient = raw.c_type.starts_with("const") && !["x", "y", "param"].contains(&name);
        let (ty, argument) = match name {
            "result" if is_cblas && element.starts_with('c') => {
                symbol += "_sub";
                (POINTER, name.to_owned())
            }
            "result" => {
                result = element;
                arguments += "(&raw mut value).cast()";
                continue;
            }
            _ if raw.rust_type == "i64" && is_cblas => ("i32", format!("{name}.into()")),
            _ if raw.rust_type == "i64" => ("&i32", format!("(*{name}).into()")),
            _ if is_cblas && is_coefficient && element.starts_with('f') => {
                (element, format!("(&raw const {name}).cast_mut().cast()"))
            }
            _ => (POINTER, name.to_owned()),
        };
        parameters += &format!("{name}: {ty}, ");
        arguments += &format!("{argument}, ");
    }
    let (returned, value) = match result {
        "i64" if is_cblas => ("usize", "(value - 1).max(0) as usize"),
        "i64" => ("i32", "value as i32"),
        other => (other, "value"),
    };
    format!(
        "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {symbol}({parameters}) -> {returned} {{\n    \
         let mut value = <{result}>::default();\n    \
         crate::blas_names::on_cpu(&mut |handle| unsafe {{ {}(handle, {arguments}) }});\n    {value}\n}}\n",
        entry.name()
    )
}
