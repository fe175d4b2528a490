//! Runs a work graph on the CPU: in one loop, or on several threads where that has been measured to be faster.
//!
//! Most graphs have nodes of a few nanoseconds, which no schedule shares out for less than they cost. The choice
//! affects only where nodes run, never what they compute.

mod in_order;

use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use super::halve::halve;
use super::{Simd, guard};
use crate::graph::{Levels, Lists};
use crate::launch::{Body, Instance};
use crate::parameter::{Cursor, FromPoint, Links, Mode, Parameter};
use crate::sync::lock;
use crate::{MAX_RANK, Result};

/// In nanoseconds: nodes that take this long are handed to threads one at a time.
const SLOW_NODE: f32 = 3_000.0;
/// Quicker ones are handed out in pieces of a level, each about this long.
const PIECE: f32 = 4_000.0;
/// Into how many tasks a long level is cut for each thread, so that one that is held up does not hold up the rest.
const TASKS_PER_THREAD: usize = 4;
/// Sharing out levels must take less than this much of one thread's time, so that noise does not decide for it.
const CLEAR_GAIN: f32 = 0.8;
/// A graph that has run this long on one thread can afford to wake the others.
const WORTH_THREADS: f32 = 100_000.0;
/// How much longer each run of nodes is than the last, between looks at the clock in a kernel's first launch.
const PROBE_GROWTH: usize = 4;

/// Calls a kernel for some nodes, in order, given the launch's argument bytes.
pub(crate) type NodeLoop = unsafe fn(&[u8], &[u32]);

/// The same with the bytes given, and a fault as an error.
type RunNodes<'a> = &'a (dyn Fn(&[u32]) -> Result<()> + Sync);

#[inline]
pub(crate) fn node_loop<B: Body, P: Parameter>() -> NodeLoop {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt")]
    unsafe fn avx2<B: Body, P: Parameter>(bytes: &[u8], nodes: &[u32]) {
        // SAFETY: the terms are the same.
        unsafe { walk::<B, P>(bytes, nodes) }
    }
    match Simd::detect() {
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 | Simd::Avx512 => avx2::<B, P>,
        _ => walk::<B, P>,
    }
}

/// # Safety
///
/// `bytes` were bound for `B` and `P`, and linked. Each node's predecessors have run, and nothing else runs it.
#[inline(always)]
unsafe fn walk<B: Body, P: Parameter>(bytes: &[u8], nodes: &[u32]) {
    // SAFETY: the caller's promise. All the nodes are one run, in which a node's number is its step.
    unsafe {
        let mode = Mode { axis: 0, unit: false, line: None, hint: 0, points: nodes.len(), stage: std::ptr::null_mut() };
        let mut parameters = P::decode(&mut Cursor::new(bytes), mode);
        parameters.start_run(&[0; MAX_RANK]);
        for &node in nodes {
            let point = [node as isize, 0, 0, 0, 0, 0];
            B::call(B::Index::from_point(&point), parameters.at(&point, node as usize));
        }
    }
}

/// What one kernel's launches over one graph have taken, in nanoseconds a node.
#[derive(Clone, Copy)]
struct History {
    instance: usize,
    launches: u64,
    alone: f32,
    /// Infinite until it has been tried.
    shared: f32,
}

/// A work graph as the CPU keeps it.
pub(crate) struct HostGraph {
    predecessors: Lists,
    levels: Levels,
    histories: Mutex<Vec<History>>,
}

fn nanoseconds_since(start: Instant) -> f32 {
    start.elapsed().as_nanos() as f32
}

impl HostGraph {
    pub fn new(predecessors: Lists, levels: Levels) -> Self {
        Self { predecessors, levels, histories: Mutex::default() }
    }

    pub fn links(&self) -> Links {
        let (offsets, predecessors) = (self.predecessors.offsets.as_ptr(), self.predecessors.entries.as_ptr());
        Links { offsets, predecessors, places: std::ptr::null(), state: std::ptr::null() }
    }

    /// # Safety
    ///
    /// `bytes` were bound for the loop's kernel and linked to this graph, and their memory may be used.
    pub unsafe fn run(&self, instance: &'static Instance, node_loop: NodeLoop, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise, and each schedule gives this every node once, after its predecessors.
        let run = &|nodes: &[u32]| guard(instance, || unsafe { node_loop(bytes, nodes) });
        let (nodes, depth) = (self.levels.serial.len(), self.levels.starts.len() - 1);
        if nodes == depth || rayon::current_num_threads() == 1 {
            return run(&self.levels.serial);
        }
        let instance = std::ptr::from_ref(instance).addr();
        let known = lock(&self.histories).iter().find(|history| history.instance == instance).copied();
        let history = match known {
            Some(history) => self.run_again(history, run)?,
            None => History { instance, launches: 1, alone: self.run_first(run)?, shared: f32::INFINITY },
        };
        let mut histories = lock(&self.histories);
        histories.retain(|history| history.instance != instance);
        histories.push(history);
        Ok(())
    }

    /// Starts alone, and calls in other threads once the nodes prove slow. It gives one thread's time for a node.
    fn run_first(&self, run: RunNodes<'_>) -> Result<f32> {
        let (serial, start, mut done) = (&self.levels.serial, Instant::now(), 0);
        loop {
            let end = (done * PROBE_GROWTH + 1).min(serial.len());
            run(&serial[done..end])?;
            done = end;
            let taken = nanoseconds_since(start);
            if done == serial.len() {
                return Ok(taken / done as f32);
            } else if taken >= WORTH_THREADS && taken / done as f32 >= SLOW_NODE {
                return Ok((taken + in_order::run(self, &serial[..done], run)?) / serial.len() as f32);
            }
        }
    }

    /// Goes the way that was faster, but tries the other at each doubling of the launches, since times change.
    fn run_again(&self, mut history: History, run: RunNodes<'_>) -> Result<History> {
        let (nodes, depth) = (self.levels.serial.len() as f32, (self.levels.starts.len() - 1) as f32);
        let History { alone, shared, launches, .. } = history;
        let (is_trial, start) = (launches > 1 && launches.is_power_of_two(), Instant::now());
        if alone * nodes >= WORTH_THREADS && alone >= SLOW_NODE && (shared < alone || shared.is_infinite() || is_trial)
        {
            history.alone = in_order::run(self, &[], run)? / nodes;
            history.shared = nanoseconds_since(start) / nodes;
        } else if alone * nodes >= WORTH_THREADS.max(2.0 * PIECE * depth) && (shared < CLEAR_GAIN * alone) != is_trial {
            self.run_by_level((PIECE / alone).ceil() as usize, run)?;
            history.shared = nanoseconds_since(start) / nodes;
        } else {
            run(&self.levels.serial)?;
            history.alone = nanoseconds_since(start) / nodes;
        }
        history.launches += 1;
        Ok(history)
    }

    fn run_by_level(&self, piece: usize, run: RunNodes<'_>) -> Result<()> {
        let Levels { order, starts, .. } = &self.levels;
        let run = &|places: Range<usize>| run(&order[places]);
        let mut levels = starts.windows(2).map(|level| level[0] as usize..level[1] as usize);
        let tasks = |nodes: usize| (nodes / piece).min(rayon::current_num_threads() * TASKS_PER_THREAD);
        levels.try_for_each(|level| halve(level.clone(), piece, tasks(level.len()), run, &|(), ()| Ok(())))
    }
}
