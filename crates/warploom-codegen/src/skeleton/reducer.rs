//! A reducer's functions, as the skeletons that fold or scan call them.

use super::Kernel;
use super::writer::Writer;
use crate::Program;

/// Adds `identity`, `lift`, `join` and `finish`, given in that order. The C++ that it returns comes before a pattern's
/// own, and defines `Accumulator`, `Output`, `CAN_FAULT`, `identity` and `join`.
pub(super) fn declare(writer: &mut Writer<'_>, kernel: &Kernel<'_>, functions: [&Program; 4]) -> String {
    let [identity, lift, join, finish] = functions;
    let accumulator = writer.function("reducer_identity", identity);
    writer.function("reducer_lift", lift);
    writer.function("reducer_join", join);
    let output = writer.function("reducer_finish", finish);
    format!(
        "typedef {accumulator} Accumulator;\ntypedef {output} Output;\nconstexpr bool CAN_FAULT = {can_fault};\n\n{}\n",
        include_str!("reducer.hpp"),
        can_fault = kernel.body.can_fault() || functions.iter().any(|program| program.can_fault()),
    )
}
