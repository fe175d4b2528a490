//! The pattern that calls a kernel once for each node of a work graph.

use std::sync::Arc;

use warploom_codegen::skeleton::{self, GRAPH_HEADER_BYTES, GRAPH_THREADS, Pacing};

use super::{Call, Kernel, Launch, Needs, Parameters, Report, for_each};
use crate::backend::cpu::{self, HostGraph, NodeLoop};
use crate::backend::gpu::{Plan, Variant};
use crate::graph::{Form, Schedule};
use crate::parameter::{Links, Role, hint};
use crate::policy::Pattern;
use crate::{Policy, Result, Stream, ThreadDirect, WorkGraph};

/// The threads of a block whose waves each work alone. Small blocks spread over more multiprocessors.
const MAILING_THREADS: u32 = 64;
/// How many of the graph's widest levels a GPU has threads for. Those that are early load their nodes' data, but
/// their polls slow the others.
const LEVELS_IN_FLIGHT: usize = 4;
/// The same for narrow graphs, in blocks.
const FEWEST_BLOCKS: usize = 16;
/// Sets this pattern's variants apart from those of a plain launch.
const GRAPH_OPTIONS: u32 = 1 << 30;

/// A launch over a work graph that has not run yet, from [`Launch::over_graph`].
#[must_use = "a launch does nothing until it is run on a stream"]
pub struct GraphLaunch<'a, K, P = ThreadDirect> {
    launch: Launch<K, P>,
    graph: &'a WorkGraph,
}

impl<K: Kernel<Output = ()>, P: Policy> Launch<K, P> {
    /// Calls the kernel once for each node of a graph, with the node's number as its index. A call comes after those
    /// of the node's predecessors, and sees all that they wrote. A kernel whose index is a [`Team`](crate::Team) runs
    /// each node with a team.
    ///
    /// A policy only caps the grid.
    #[inline]
    pub fn over_graph(self, graph: &WorkGraph) -> GraphLaunch<'_, K, P> {
        GraphLaunch { launch: self.over(graph.node_count()), graph }
    }
}

impl<K: Kernel<Output = ()>, P: Policy> GraphLaunch<'_, K, P> {
    /// Runs it. On a GPU that is one launch, for which the host does not wait. It can be recorded.
    ///
    /// # Errors
    ///
    /// As for [`Launch::run`]. After a fault, nodes that need the faulty one's result do not finish.
    #[inline]
    pub fn run(self, stream: &Stream) -> Result<()> {
        self.launch.prepare(stream, NEEDS, |call| run(call, self.graph, cpu::node_loop::<K::Body, Parameters<K>>()))
    }

    /// Compiles the kernel that [`run`](Self::run) would use on a GPU's stream, and runs nothing.
    pub fn report(self, stream: &Stream) -> Result<Report> {
        self.launch.prepare(stream, NEEDS, |call| Ok(Report::new(compile(call, self.graph)?.1)))
    }
}

const NEEDS: Needs = Needs { graph: true, ..for_each::NEEDS };

fn run<'a>(call: &mut Call<'_, 'a>, graph: &'a WorkGraph, node_loop: NodeLoop) -> Result<()> {
    let (there, here) = (graph.device(), call.stream.device());
    if there != here {
        return Err(call.instance.refusal(format_args!("the graph is on {there}, but the stream is on {here}")));
    }
    match &graph.form {
        _ if graph.node_count() == 0 => Ok(()),
        Form::Cpu(host) => run_on_cpu(call, host, node_loop),
        Form::Gpu(schedule) => run_on_gpu(call, graph, schedule),
    }
}

fn link(call: &mut Call<'_, '_>, links: Links) {
    for linked in call.arguments.sharing.linked.clone() {
        // SAFETY: the leaf's binding wrote `Links` there, and the launch is not refused.
        unsafe { call.arguments.overwrite(linked.links, links) };
    }
}

fn run_on_cpu(call: &mut Call<'_, '_>, graph: &Arc<HostGraph>, node_loop: NodeLoop) -> Result<()> {
    link(call, graph.links());
    let (graph, instance) = (graph.clone(), call.instance);
    // SAFETY: the job is given the bytes that were bound for it and linked to the graph, which it keeps alive.
    unsafe {
        let job = move |bytes: &[u8]| graph.run(instance, node_loop, bytes);
        call.stream.execute(call.arguments.bytes(), &call.arguments.uses, job)
    }
}

/// The skeleton's fields.
#[derive(Clone, Copy)]
#[repr(C)]
struct Fields {
    links: [u64; 4],
    order: *const u32,
    level_starts: *const u32,
    slices: *const u32,
    tasks: *const [u32; 2],
    /// Slices, tasks or nodes.
    pieces: u64,
    state_words: u64,
}

fn run_on_gpu<'a>(call: &mut Call<'_, 'a>, graph: &WorkGraph, schedule: &'a Schedule) -> Result<()> {
    let (mut plan, variant, pacing) = compile(call, graph)?;
    let Schedule { offsets, predecessors, order, places, level_starts, slices, tasks } = schedule;
    let arrays = [offsets, predecessors, order, places, level_starts, slices];
    if call.arguments.uses.remaining_capacity() <= arrays.len() {
        return Err(call.instance.refusal(format_args!("it takes too many arrays to run over a graph")));
    }
    arrays
        .iter()
        .map(|array| array.usage(false))
        .chain([tasks.usage(false)])
        .for_each(|used| call.arguments.reach(used));

    let (wave, threads) = (call.stream.device().limits().wave_width as usize, plan.threads as usize);
    let (pieces, pieces_in_a_block, nodes_in_a_block, words) = match pacing {
        Pacing::Mail { words, .. } => (slices.len() - 1, threads / wave, threads, words),
        Pacing::Flags => (tasks.len() - 1, 1, threads, 1),
        Pacing::Teams => (graph.node_count(), 1, 1, 1),
    };
    let wanted = (graph.width().div_ceil(nodes_in_a_block) * LEVELS_IN_FLIGHT).max(FEWEST_BLOCKS);
    plan.blocks = wanted.min(pieces.div_ceil(pieces_in_a_block)).min(plan.blocks as usize) as u32;

    let gpu = call.stream.gpu_queue();
    let state = gpu.graph_state(GRAPH_HEADER_BYTES + 8 * words * graph.node_count())?;
    let [offsets, predecessors, order, places, level_starts, slices] = arrays.map(|array| array.pointer().cast_const());
    link(call, Links { offsets, predecessors, places, state: state.address as *const u64 });
    let links = [offsets as u64, predecessors as u64, places as u64, state.address];
    let (pieces, state_words) = (pieces as u64, (state.bytes - GRAPH_HEADER_BYTES) as u64 / 8);
    let fields = Fields { links, order, level_starts, slices, tasks: tasks.pointer(), pieces, state_words };
    // SAFETY: these are the skeleton's fields, the schedule has been declared, and the state is large enough.
    unsafe { plan.launch(call, variant, fields, Some(state)) }
}

/// Nodes may start early and wait for mail only if no one could tell: what each writes is its own, and it prints nothing.
fn pacing(call: &Call<'_, '_>) -> Pacing {
    let arguments = &*call.arguments;
    let is_own = |leaf: u8| matches!(arguments.operands[usize::from(leaf)].role, Role::Follows(_));
    let shares = arguments.uses.iter().zip(&arguments.users).any(|(used, &leaf)| used.writes && !is_own(leaf));
    match arguments.sharing.linked[..] {
        _ if call.team_size.is_some() => Pacing::Teams,
        [only] if !shares && !call.instance.effects.prints => {
            only.mail_words.map_or(Pacing::Flags, |words| Pacing::Mail { leaf: only.leaf, words })
        }
        _ => Pacing::Flags,
    }
}

/// The plan's blocks are the most that are of any use.
fn compile(call: &mut Call<'_, '_>, graph: &WorkGraph) -> Result<(Plan, &'static Variant, Pacing)> {
    /// Stands in for the launch's policy, so that a thread takes one node at a time.
    static ONE_NODE_A_THREAD: ThreadDirect = ThreadDirect::new(MAILING_THREADS);

    let (pacing, limits, policy) = (pacing(call), *call.stream.device().limits(), call.policy);
    call.policy = Some(&ONE_NODE_A_THREAD);
    call.arrangement = super::Arrangement::STRAIGHT;
    if let Pacing::Mail { leaf, .. } = pacing {
        call.arguments.operands[leaf].hint |= hint::MAILED;
    }
    let mut plan = Plan::new(call, Pattern::ForEach)?;
    plan.threads = match pacing {
        Pacing::Mail { .. } => MAILING_THREADS,
        Pacing::Flags => GRAPH_THREADS.min(limits.max_block),
        Pacing::Teams => plan.threads,
    };
    let resident = limits.resident_blocks(plan.threads);
    let items = graph.node_count().max(1) as u64 * if pacing == Pacing::Teams { plan.threads.into() } else { 1 };
    plan.blocks = policy.map_or(u64::MAX, |policy| policy.grid(items).blocks).clamp(1, resident.into()) as u32;
    let variant = plan.compile(call, GRAPH_OPTIONS, &|kernel, _| skeleton::graph(kernel, pacing))?;
    Ok((plan, variant, pacing))
}
