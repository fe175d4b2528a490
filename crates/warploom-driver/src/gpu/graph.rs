//! Turns a list of commands into one of the platform's executable graphs.

use super::calls::output;
use super::constants;
use super::device::Gpu;
use super::vendor::Vendor;
use crate::memo::lock;
use crate::{Command, Driver, Graph, Result};

/// The graph with nothing to do, which the platform never sees.
pub(super) const EMPTY: Graph = Graph(0);

/// Captures the commands on a stream of its own, which needs none of the node structs that differ by platform. The
/// contract is that of [`Driver::create_graph`].
pub(super) unsafe fn create<V: Vendor>(gpu: &Gpu<V>, commands: &[Command<'_>]) -> Result<Graph> {
    let is_empty = |command| matches!(command, &Command::Copy { bytes: 0, .. } | &Command::Fill { bytes: 0, .. });
    if commands.iter().all(is_empty) {
        return Ok(EMPTY);
    }
    let stream = gpu.create_stream()?;
    let _capturing = lock(&gpu.runtime.capture);
    // SAFETY: the caller vouches for the commands. The capture is ended, and the stream and the template graph are
    // destroyed, on every path.
    gpu.bound(|calls| unsafe {
        let executable = calls.begin_capture(stream, constants::CAPTURE_RELAXED).and_then(|()| {
            let queued = commands.iter().try_for_each(|command| gpu.queue(command, stream));
            let graph = output(|graph| calls.end_capture(stream, graph));
            let executable = queued.and(graph).and_then(|graph| output(|at| calls.instantiate(at, graph, 0)));
            let _ = graph.and_then(|graph| calls.destroy_graph(graph));
            executable
        });
        let _ = calls.destroy_stream(stream);
        executable.map(Graph)
    })
}
