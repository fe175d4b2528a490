//! Shares a graph of slow nodes among threads, each of which takes the next node and sleeps until it is ready.
//!
//! Nodes are taken level after level, so a thread only ever waits for one that another thread has taken.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{HostGraph, RunNodes, nanoseconds_since};
use crate::Result;
use crate::sync::lock;

/// About what it costs to sleep and be woken. A thread watches a node for this long first.
const PATIENCE: Duration = Duration::from_micros(10);

/// The bits of a node's state.
const FINISHED: u8 = 1;
const AWAITED: u8 = 2;

struct Progress {
    next_place: AtomicUsize,
    states: Vec<AtomicU8>,
    /// Each with the node that it waits for. After a fault there is no list, and nobody sleeps.
    sleepers: Mutex<Option<Vec<(u32, Thread)>>>,
}

/// Runs all nodes but those that are `done`, and gives the nanoseconds that they took together.
pub(super) fn run(graph: &HostGraph, done: &[u32], run: RunNodes<'_>) -> Result<f32> {
    let order = &graph.levels.order;
    let states = order.iter().map(|_| AtomicU8::new(0)).collect();
    let progress = Progress { next_place: AtomicUsize::new(0), states, sleepers: Mutex::new(Some(Vec::new())) };
    done.iter().for_each(|&node| progress.finish(node));
    let work = |_| {
        // However this thread ends before the nodes do, the others must not wait for it.
        let stop = Stop(&progress);
        let mut busy = 0.0;
        while let Some(&node) = order.get(progress.next_place.fetch_add(1, Relaxed)) {
            if progress.is_finished(node) {
                continue;
            } else if !graph.predecessors.of(node).iter().all(|&other| progress.wait_for(other)) {
                break;
            }
            let start = Instant::now();
            run(&[node])?;
            busy += f64::from(nanoseconds_since(start));
            progress.finish(node);
        }
        std::mem::forget(stop);
        Ok(busy as f32)
    };
    (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).map(work).sum()
}

impl Progress {
    fn is_finished(&self, node: u32) -> bool {
        self.states[node as usize].load(Acquire) & FINISHED != 0
    }

    fn finish(&self, node: u32) {
        if self.states[node as usize].fetch_or(FINISHED, AcqRel) & AWAITED != 0
            && let Some(sleepers) = &mut *lock(&self.sleepers)
        {
            sleepers.extract_if(.., |sleeper| sleeper.0 == node).for_each(|(_, thread)| thread.unpark());
        }
    }

    /// False if the launch has stopped instead.
    fn wait_for(&self, node: u32) -> bool {
        let mut start = None;
        while !self.is_finished(node) {
            if start.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
                std::hint::spin_loop();
                continue;
            }
            match &mut *lock(&self.sleepers) {
                None => return false,
                Some(_) if self.states[node as usize].fetch_or(AWAITED, AcqRel) & FINISHED != 0 => return true,
                Some(sleepers) => sleepers.push((node, thread::current())),
            }
            thread::park();
        }
        true
    }
}

/// Ends a launch early when it is dropped.
struct Stop<'a>(&'a Progress);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.next_place.store(self.0.states.len(), Relaxed);
        lock(&self.0.sleepers).take().into_iter().flatten().for_each(|(_, thread)| thread.unpark());
    }
}
