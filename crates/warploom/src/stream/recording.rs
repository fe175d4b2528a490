//! Launches that are recorded once and replayed many times.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use warploom_driver::{Command, Graph};

use super::{Allocation, Effects, Queue, Stream};
use crate::Result;
use crate::array::{Buffer, Use};
use crate::error::refuse;
use crate::sync::lock;

/// One recorded call, which owns its arguments.
pub(super) enum Step {
    Job(Box<dyn Fn() -> Result<()> + Send + Sync>),
    Command { command: Command<'static>, arguments: Vec<u8>, effects: Effects, _scratch: Option<Arc<Allocation>> },
}

impl Step {
    pub fn command(command: &Command<'_>, effects: Effects, scratch: Option<Arc<Allocation>>) -> Self {
        let (command, arguments) = (command.with_arguments(&[]), command.arguments().to_vec());
        Self::Command { command, arguments, effects, _scratch: scratch }
    }
}

#[derive(Default)]
struct Contents {
    steps: Vec<Step>,
    /// The buffers that are read, and those that are written.
    buffers: [Vec<Arc<Buffer>>; 2],
    known: HashSet<(usize, bool)>,
}

impl Drop for Contents {
    fn drop(&mut self) {
        self.buffers.iter().flatten().for_each(|buffer| buffer.leave_recording());
    }
}

/// A recording in progress; empty once it has ended.
pub(super) struct Tape(Mutex<Option<Contents>>);

impl Tape {
    pub fn push(&self, step: Step, uses: &[Use<'_>]) -> Result<()> {
        if uses.iter().any(|used| used.borrows_host) {
            refuse!("a launch on a borrowed slice cannot be recorded; copy the slice into an `Array`");
        }
        let Some(contents) = &mut *lock(&self.0) else { refuse!("this stream's recording has ended") };
        for used in uses {
            for buffer in used.buffers() {
                if contents.known.insert((Arc::as_ptr(buffer).addr(), used.writes)) {
                    buffer.join_recording();
                    contents.buffers[usize::from(used.writes)].push(buffer.clone());
                }
            }
        }
        contents.steps.push(step);
        Ok(())
    }
}

/// Launches that can be run again with one call, made by [`Stream::record`].
///
/// It keeps its arrays alive. Between replays they can be read and written as usual, except as host slices; a use
/// that would overlap a replay waits for it.
pub struct Recording {
    queue: Arc<Queue>,
    contents: Contents,
    effects: Effects,
    graph: Option<Mutex<Graph>>,
}

impl Stream {
    /// Records what `work` queues on the stream that it is given, and runs none of it.
    ///
    /// Launches, reductions into device scalars, fills and copies within the device can be recorded. Values passed by
    /// value are fixed now; pass a [`Scalar`](crate::Scalar) for one that changes. An array made from host data is
    /// filled once, now.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// #[kernel]
    /// fn double(x: &mut f64) {
    ///     *x *= 2.0;
    /// }
    ///
    /// let stream = Device::best()?.stream()?;
    /// let mut x = Array::from_slice(&[1.0, 3.0], &stream)?;
    /// let recording = stream.record(|stream| double(&mut x).run(stream))?;
    /// recording.replay()?;
    /// recording.replay()?;
    /// assert_eq!(x.to_vec(&stream)?, [4.0, 12.0]);
    /// # Ok::<(), warploom::Error>(())
    /// ```
    pub fn record(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Recording> {
        self.refuse_if_recording("start another recording")?;
        let tape = Arc::new(Tape(Mutex::new(Some(Contents::default()))));
        let outcome = work(&Self { tape: Some(tape.clone()), ..self.clone() });
        let contents = lock(&tape.0).take().unwrap_or_default();
        outcome.and_then(|()| Recording::new(self.queue.clone(), contents))
    }
}

impl Recording {
    fn new(queue: Arc<Queue>, contents: Contents) -> Result<Self> {
        let mut all = Effects::default();
        let mut commands = Vec::new();
        for step in &contents.steps {
            if let Step::Command { command, arguments, effects, .. } = step {
                all = Effects { faults: all.faults || effects.faults, prints: all.prints || effects.prints };
                commands.push(command.with_arguments(arguments));
            }
        }
        let gpu = queue.gpu.as_ref().filter(|_| !commands.is_empty());
        // SAFETY: the commands were fit to submit, and `contents` keeps their memory.
        let graph = gpu.map(|gpu| unsafe { gpu.channel.driver().create_graph(&commands) }).transpose()?;
        Ok(Self { queue, contents, effects: all, graph: graph.map(Mutex::new) })
    }

    /// Runs the launches, in order, on the stream that they were recorded on.
    pub fn replay(&self) -> Result<()> {
        let [read, written] = &self.contents.buffers;
        self.queue.access(&[Use::of_buffers(read, false), Use::of_buffers(written, true)], || {
            if let (Some(gpu), Some(graph)) = (&self.queue.gpu, &self.graph) {
                // SAFETY: the lock admits one thread, and `access` orders the graph with other uses of its arrays.
                return gpu.enqueue(self.effects, |driver, raw| unsafe { driver.launch_graph(*lock(graph), raw) });
            }
            self.contents.steps.iter().try_for_each(|step| if let Step::Job(job) = step { job() } else { Ok(()) })
        })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if let (Some(gpu), Some(graph)) = (&self.queue.gpu, &self.graph) {
            // SAFETY: nothing else holds the graph.
            unsafe { gpu.channel.driver().destroy_graph(*lock(graph)) };
        }
    }
}
