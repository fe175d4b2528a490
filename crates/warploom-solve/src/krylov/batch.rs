//! Runs iterations in batches, and replays each batch that comes round again.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use warploom::{Recording, Result, Stream};

/// The most iterations between two looks from the host.
pub(super) const LONGEST_BATCH: usize = 32;
/// The fewest on a GPU.
const SHORTEST_BATCH: usize = 4;
/// Long enough to hide a wait for the host, and short enough to waste past convergence.
const BATCH_TIME: Duration = Duration::from_micros(600);

/// How long batches are depends on timing, but what a solve computes never does.
pub(super) struct Batches {
    length: usize,
    is_recordable: bool,
    /// The batches that have run, and the recordings of those that have run twice.
    seen: HashMap<Range<usize>, Option<Recording>>,
}

impl Batches {
    pub fn new(is_recordable: bool, stream: &Stream) -> Self {
        // A CPU has no wait to hide, and processes that exchange data must agree on how often they do.
        let length = if is_recordable && !stream.device().is_cpu() { SHORTEST_BATCH } else { 1 };
        Self { length, is_recordable, seen: HashMap::new() }
    }

    /// The length of the batch that follows `done` iterations. None crosses a multiple of [`LONGEST_BATCH`].
    pub fn length(&self, done: usize) -> usize {
        self.length - done % self.length
    }

    /// Queues `steps`, by `queue` or by an earlier recording of it.
    pub fn run(
        &mut self,
        steps: Range<usize>,
        stream: &Stream,
        queue: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<()> {
        match self.seen.get_mut(&steps) {
            Some(Some(recording)) => recording.replay(),
            Some(place) => place.insert(stream.record(queue)?).replay(),
            None => {
                if self.is_recordable {
                    self.seen.insert(steps, None);
                }
                queue(stream)
            }
        }
    }

    /// Lengthens batches if `count` iterations took little time.
    pub fn learn(&mut self, count: usize, time: Duration) {
        while (SHORTEST_BATCH..LONGEST_BATCH).contains(&self.length)
            && time * 2 * self.length as u32 <= BATCH_TIME * count as u32
        {
            self.length *= 2;
        }
    }
}
