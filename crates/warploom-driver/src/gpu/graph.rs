//! Replay of a list of commands, by the platform's graphs wherever they can hold it.

use super::calls::output;
use super::constants;
use super::device::Gpu;
use super::vendor::Vendor;
use crate::memo::lock;
use crate::script::Script;
use crate::{Command, Driver, Result, Stream};

/// What a [`crate::Graph`] of a GPU points to. The methods have the contracts of [`Driver`]'s graph methods.
pub(super) enum Replay {
    Executable(usize),
    OneByOne(Script),
}

impl Replay {
    /// Captures the commands on a stream of its own, which needs none of the node structs that differ by platform.
    pub(super) unsafe fn new<V: Vendor>(gpu: &Gpu<V>, commands: &[Command<'_>]) -> Result<Self> {
        let cooperative = commands.iter().any(|command| matches!(command, Command::Launch(it) if it.cooperative));
        if commands.is_empty() || (cooperative && !V::CAPTURES_COOPERATIVE) {
            return Ok(Self::OneByOne(Script::new(commands)));
        }
        let stream = gpu.create_stream()?;
        let _capturing = lock(&gpu.capture);
        // SAFETY: the caller vouches for the commands. The capture is ended, and the stream and the template
        // graph are destroyed, on every path.
        unsafe {
            let executable = gpu.bound(|calls| {
                calls.begin_capture(stream, constants::CAPTURE_RELAXED)?;
                let queued = commands.iter().try_for_each(|command| gpu.queue(command, stream));
                let graph = output(|graph| calls.end_capture(stream, graph));
                let executable = queued.and(graph).and_then(|graph| output(|at| calls.instantiate(at, graph, 0)));
                let _ = graph.and_then(|graph| calls.destroy_graph(graph));
                executable
            });
            gpu.destroy_stream(stream);
            executable.map(Self::Executable)
        }
    }

    pub(super) unsafe fn launch<V: Vendor>(&self, gpu: &Gpu<V>, stream: Stream) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match self {
                Self::Executable(executable) => gpu.bound(|calls| calls.launch_executable(*executable, stream)),
                Self::OneByOne(script) => script.replay(|command| gpu.submit(command, stream)),
            }
        }
    }

    pub(super) unsafe fn destroy<V: Vendor>(self, gpu: &Gpu<V>) {
        let Self::Executable(executable) = self else { return };
        if !V::KEEPS_RUNNING_GRAPHS {
            let _ = gpu.synchronize();
        }
        // SAFETY: the caller's contract.
        let _ = gpu.bound(|calls| unsafe { calls.destroy_executable(executable) });
    }
}
