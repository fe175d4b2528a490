//! Assembles the parts that every skeleton has.

use std::fmt::Write;

use super::parameters::Parameters;
use super::{Generated, Kernel, PRINT_CAPACITY, TICKET_FAULTED, tile, visit};
use crate::{PAYLOAD_BYTES, Program, Unit};

/// A skeleton in the making. All of it is in the namespace `skeleton`, which the entry point uses.
pub(super) struct Writer<'a> {
    kernel: &'a Kernel<'a>,
    pub unit: Unit,
    text: String,
}

fn status() -> String {
    format!(
        "namespace skeleton {{\n\
         constexpr u32 PAYLOAD_BYTES = {PAYLOAD_BYTES}, PRINT_CAPACITY = {PRINT_CAPACITY}, TICKET_FAULTED = {TICKET_FAULTED}u;\n\n{}\n",
        include_str!("status.hpp")
    )
}

/// A name as part of a C++ identifier.
pub(super) fn identifier(name: &str) -> String {
    let name = name.replace("r#", "");
    let words: Vec<_> =
        name.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if joined.starts_with(|first: char| first.is_ascii_alphabetic()) { joined } else { format!("unnamed{joined}") }
}

impl<'a> Writer<'a> {
    /// Declares `Arguments`, which ends with the pattern's `fields`, and defines `Result`, `call`, `walk` and `traverse`.
    pub fn new(kernel: &'a Kernel<'a>, fields: &str) -> Self {
        Self::checking(kernel, fields, false)
    }

    /// The same. If it checks `late`, each visit looks at the stream's fault flag, and ignores `skip`.
    pub fn checking(kernel: &'a Kernel<'a>, fields: &str, late: bool) -> Self {
        let (mut unit, mapping) = (Unit::new(), kernel.mapping);
        let parameters = Parameters::new(kernel, &mut unit);
        let (count, offset) = if mapping.narrow { ("u32", "i32") } else { ("u64", "i64") };
        let threads = if mapping.exact_threads { mapping.max_threads.to_string() } else { "wl::threads()".into() };
        let groups = match mapping.tile.groups().len() {
            0 => String::new(),
            count => format!("    struct {{ Axis tiles; u64 points; }} groups[{count}];\n    u64 tiles;\n"),
        };
        let mut text = status();
        let _ = write!(
            text,
            "typedef {count} Count;\ntypedef {offset} Offset;\ntypedef {result} Result;\ntypedef {point} Point;\n\
             constexpr u32 WIDTH = {width}, ITEMS = {items}, MAX_THREADS = {max_threads};\n\
             constexpr bool EDGES = {edges};\n\
             WL_FN u32 threads() {{ return {threads}; }}\n\n{elements}\n\
             struct Arguments {{\n{leaves}    Status status;\n    u64 count, head;\n    Axis axes[{rank}];\n{groups}    {fields}\n}};\n\n\
             {locate}\n{call}\n{visit}\n{walk}\n",
            result = unit.type_name(&kernel.body.result),
            point = parameters.point,
            width = mapping.width,
            edges = mapping.edges,
            items = mapping.items,
            max_threads = mapping.max_threads,
            elements = include_str!("elements.hpp"),
            leaves = parameters.fields,
            rank = mapping.rank,
            locate = tile::indexing(&mapping),
            call = parameters.call,
            visit = visit::visit(&parameters.staged, &mapping, late),
            walk = include_str!("walk.hpp"),
        );
        for (verb, statements) in ["open", "close"].into_iter().zip(&parameters.brackets) {
            let context = if statements.is_empty() { "" } else { "\n    Context cx = {arguments.status};\n" };
            let _ = writeln!(text, "WL_FN void {verb}(const Arguments& arguments) {{{context}{statements}}}\n");
        }
        text += if kernel.body.team.is_some() { include_str!("team.hpp") } else { include_str!("traverse.hpp") };
        Self { kernel, unit, text }
    }

    /// Adds one of the pattern's own functions, and gives the name of its result's type.
    pub fn function(&mut self, name: &str, program: &Program) -> String {
        self.unit.function(name, program);
        self.unit.type_name(&program.result)
    }

    /// Adds the pattern's C++, which defines `run(const Arguments&)`, and an entry point named after the kernel.
    pub fn finish(mut self, suffix: &str, pattern: &str) -> Generated {
        let entry = identifier(self.kernel.name) + suffix;
        let (threads, blocks) = (self.kernel.mapping.max_threads, self.kernel.mapping.tile.min_blocks);
        let _ = writeln!(
            self.text,
            "{pattern}}}\n\nWL_KERNEL({entry}, skeleton::Arguments, {threads}, {blocks}) {{ skeleton::run(arguments); }}"
        );
        Generated { entry, source: self.unit.finish(&self.text) }
    }
}

/// The source and entry of a kernel, for one thread, that hands a stream's fault to another stream.
///
/// Its arguments are the control words and the fault record of the first stream, and then those of the second.
pub fn forward_fault() -> (String, &'static str) {
    let kernel = "struct Arguments { Control* from; Record* from_record; Control* to; Record* to_record; };
}

WL_KERNEL(forward_fault, skeleton::Arguments, 64, 0) {
    const volatile skeleton::Record* from = arguments.from_record;
    // The record is whole once it is ready; until then the fault is in work that this stream does not follow.
    if (wl::load_relaxed(&arguments.from->faulted) == 0 || from->ready == 0 || arguments.to->faulted != 0) return;
    wl::fence_system();
    arguments.to->faulted = 1;
    arguments.to_record->site = from->site;
    arguments.to_record->variant = from->variant;
    for (u32 word = 0; word < skeleton::PAYLOAD_BYTES / 4; ++word) arguments.to_record->payload[word] = from->payload[word];
    wl::store_to_host(&arguments.to_record->ready, 1);
}
";
    (status() + kernel, "forward_fault")
}
