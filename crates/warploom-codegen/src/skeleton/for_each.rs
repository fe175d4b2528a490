//! The skeleton that calls a kernel once for each point.

use super::writer::Writer;
use super::{Generated, Kernel};

const RUN: &str = "struct Discard {
    WL_FN bool take(Context&, const Result&, Count) { return true; }
};

WL_FN void run(const Arguments& arguments) {
    Discard sink;
    traverse(arguments, arguments.status.control->faulted != 0, sink);
}
";

/// Writes it. It adds no fields to the arguments.
pub fn for_each(kernel: &Kernel<'_>) -> Generated {
    // A short launch that only streams elements is two trips to memory, unless they overlap.
    let late = kernel.mapping.width > 1 && kernel.mapping.items == 1;
    Writer::checking(kernel, "", late).finish("", RUN)
}
