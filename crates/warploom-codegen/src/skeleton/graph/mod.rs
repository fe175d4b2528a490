//! The skeleton that runs a work graph in one launch.
//!
//! The nodes come level after level, cut into pieces, and a wave or a block draws a ticket for the next piece. It waits
//! only for earlier pieces, which something that is running has drawn, so it does not matter how many blocks are resident.

use super::parameters::member;
use super::writer::Writer;
use super::{Generated, Kernel};

/// The threads of a block under [`Pacing::Flags`], and so the widest level of a stretch.
pub const GRAPH_THREADS: u32 = 256;
/// What a task has for its first level if it is part of a wide one.
pub const NO_LEVEL: u32 = u32::MAX;
/// The size of the counters with which a graph's state starts.
pub const GRAPH_HEADER_BYTES: usize = 512;

/// How a node learns that its predecessors have finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pacing {
    /// It starts at once, and waits when it reads an input. Each word of a result travels with a stamp that says
    /// that it has come, so nothing needs a fence.
    Mail {
        /// The leaf that holds the results. Its raw struct has the fields `pointer` and `strides`.
        leaf: usize,
        /// The 32-bit words of a result.
        words: usize,
    },
    /// It waits for their flags, or in a narrow stretch of levels for its block's barrier.
    Flags,
    /// It is a team, and waits for their flags.
    Teams,
}

/// Writes it.
///
/// Its fields are addresses: of the offsets, the predecessors, the nodes' places, the state, the order, the levels'
/// starts, the slices and the tasks. Then come the number of pieces, and that of the state's 64-bit words after its
/// header, of which each node needs one, or those of its mail. The state starts as zeros, and only graphs use it.
pub fn graph(kernel: &Kernel<'_>, pacing: Pacing) -> Generated {
    let fields = "const u32 *offsets, *predecessors, *places;\n    u64* state;\n    \
                  const u32 *order, *level_starts, *slices, *tasks;\n    u64 pieces, state_words;";
    let (flags, constants) = (
        include_str!("flags.hpp"),
        format!("constexpr u32 NO_LEVEL = {NO_LEVEL}u, HEADER_BYTES = {GRAPH_HEADER_BYTES};\n\n"),
    );
    let work = match pacing {
        Pacing::Mail { leaf, .. } => {
            let results = format!("arguments.{}", member(&kernel.leaves[leaf], leaf));
            let own = format!("{results}.pointer[i64(node) * {results}.strides.at[0]]");
            format!("WL_FN auto result_of(const Arguments& arguments, u32 node) {{ return {own}; }}\n\n")
                + include_str!("mail.hpp")
        }
        Pacing::Flags => [flags, include_str!("tasks.hpp")].join("\n"),
        Pacing::Teams => [flags, include_str!("teams.hpp")].join("\n"),
    };
    let parts = [constants.as_str(), include_str!("state.hpp"), &work, include_str!("run.hpp")];
    Writer::new(kernel, fields).finish("_graph", &parts.join("\n"))
}
