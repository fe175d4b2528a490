//! Analyses a large graph on its GPU, if every node waits only for lower ones, or only for higher ones.
//!
//! Whatever else it meets, it gives up and leaves to the host, which also says what is wrong with bad lists.

use std::sync::Arc;

use super::lists::check_limits;
use super::{Form, Schedule, Size, WorkGraph};
use crate::prelude::*;
use crate::{Result, Sort, atomic};

/// With fewer nodes and edges than this for each multiprocessor, the host is quick enough, and compiles nothing.
const SMALLEST: usize = 3072;
/// The host gets through about this many nodes and edges while a GPU does one level, so it takes deeper graphs over.
const SIZE_PER_LEVEL: usize = 128;
/// One thread reads each list, so longer ones are left to the host.
const LONGEST_LIST: u32 = 4096;
const THREADS: usize = 256;
/// How many levels a thread asks for at once.
const BATCH: usize = 4;

/// Bits that say which way a list's edges may point.
const FROM_LOWER: u32 = 1;
const FROM_HIGHER: u32 = 2;

/// Whatever does not fit, or is negative, becomes a number that is neither a node nor an offset.
#[device]
#[inline(always)]
fn narrowed<I: OffsetInteger>(number: I) -> u32 {
    number.to_u64().min(u32::MAX as u64) as u32
}

#[kernel]
fn narrow<I: OffsetInteger>(to: &mut u32, from: &I) {
    *to = narrowed(*from);
}

#[kernel]
fn split<I: OffsetInteger>(first: &mut u32, then: &mut u32, edge: &[I; 2], nodes: u32) -> bool {
    (*first, *then) = (narrowed(edge[0]), narrowed(edge[1]));
    *first < nodes && *then < nodes
}

/// Which side of a node all its list lies on; neither if the list is out of place or long, or has what is no node.
#[kernel]
fn sides(#[index] node: usize, offsets: &[u32], lists: &[u32]) -> u32 {
    let (start, end, nodes) = (offsets[node], offsets[node + 1], offsets.len() - 1);
    let spans_all = (node > 0 || start == 0) && (node + 1 < nodes || end as usize == lists.len());
    if !spans_all || start > end || end as usize > lists.len() || end - start > LONGEST_LIST {
        return 0;
    }
    lists[start as usize..end as usize].iter().fold(FROM_LOWER | FROM_HIGHER, |sides, other| {
        let other = *other as usize;
        sides & ((other < node) as u32 * FROM_LOWER + (other > node && other < nodes) as u32 * FROM_HIGHER)
    })
}

/// The list that an entry is in.
#[kernel]
fn owner(#[index] edge: u32, node: &mut u32, offsets: &[u32]) {
    *node = offsets.partition_point(|offset| *offset <= edge) as u32 - 1;
}

/// Where a node's edges start among those that are sorted by their ends.
#[kernel]
fn first_edge(#[index] node: u32, offset: &mut u32, ends: &[u32]) {
    *offset = ends.partition_point(|end| *end < node) as u32;
}

/// Finds each node's level, counted from 1, where there was 0. The counters are the tickets, and a flag that is raised to
/// give up at a level past `deepest`.
///
/// Teams take runs of nodes by ticket, so a node waits only for threads that are running. Those may be lanes of its
/// own wave, which is why none of them ever polls in a loop of its own.
#[kernel]
fn find_levels(
    #[index] mut team: Team,
    counters: Atomics<u32>,
    levels: Atomics<u32>,
    offsets: &[u32],
    lists: &[u32],
    rises: bool,
    deepest: u32,
) {
    let ticket = team.once(|| counters.add(0, 1)) as usize;
    // SAFETY: levels are only used atomically, and every lane of a wave comes to each ballot.
    unsafe {
        team.threads(|thread| {
            let turn = ticket * thread.count() + thread.id();
            let (node, mut pending) =
                (if rises { turn } else { (levels.len() - 1).wrapping_sub(turn) }, turn < levels.len());
            let (mut edge, end) = if pending { (offsets[node] as usize, offsets[node + 1] as usize) } else { (0, 0) };
            let (mut highest, mut idle_polls) = (0, 0u32);
            while thread.ballot(pending) != 0 {
                let mut others = [0; BATCH];
                #[unroll]
                for step in 0..BATCH {
                    others[step] = if edge + step < end { lists[edge + step] as usize } else { 0 };
                }
                let (mut known, mut is_unbroken) = (0, true);
                let mut found = [0; BATCH];
                #[unroll]
                for step in 0..BATCH {
                    found[step] = if edge + step < end { levels.load(others[step]) } else { 0 };
                }
                #[unroll]
                for step in 0..BATCH {
                    highest = highest.max(found[step]);
                    is_unbroken &= found[step] != 0;
                    known += is_unbroken as usize;
                }
                edge += known;
                if pending && edge == end {
                    if highest < deepest {
                        levels.store(node, highest + 1)
                    } else {
                        counters.store(1, 1)
                    }
                    pending = false;
                }
                if thread.ballot(known > 0) == 0 {
                    pending &= idle_polls % 64 != 0 || counters.load(1) == 0;
                    idle_polls = idle_polls.wrapping_add(1);
                    atomic::pause();
                }
            }
        });
    }
}

#[kernel]
fn number(#[index] node: u32, own: &mut u32, level: &u32) -> u32 {
    *own = node;
    *level
}

/// Notes each node's place, and where each level starts.
#[kernel]
fn invert(#[index] place: usize, node: &u32, levels: &[u32], places: Scatter<u32>, starts: Scatter<u32>) {
    // SAFETY: the order holds each node once, and a level starts at one place.
    unsafe {
        places.write([*node as usize], place as u32);
        if place == 0 || levels[place] != levels[place - 1] {
            starts.write([levels[place] as usize - 1], place as u32);
        }
    }
}

fn is_worth_it(nodes: usize, edges: usize, stream: &Stream) -> bool {
    let device = stream.device();
    !device.is_cpu() && nodes > 0 && nodes + edges >= SMALLEST * device.limits().multiprocessors as usize
}

/// Calls `work` with an array, which is copied first if it is not on the stream's device.
fn here<T: Element, R>(
    array: ArrayView<T>,
    stream: &Stream,
    work: impl FnOnce(ArrayView<T>) -> Result<R>,
) -> Result<R> {
    if array.device() == stream.device() { work(array) } else { work(array.to_array(stream)?.view()) }
}

fn narrow_copy<I: OffsetInteger>(numbers: ArrayView<'_, I>, stream: &Stream) -> Result<Array<u32>> {
    let mut copy = Array::zeros(numbers.len(), stream)?;
    here(numbers, stream, |numbers| narrow(&mut copy, numbers).run(stream))?;
    Ok(copy)
}

fn common_sides([offsets, lists]: &[Array<u32>; 2], stream: &Stream) -> Result<u32> {
    sides(offsets, lists).over(offsets.len() - 1).reduce(BitAnd, stream)?.get()
}

/// The lists are of predecessors, or else of successors.
pub(super) fn from_lists<I: OffsetInteger>(
    offsets: ArrayView<'_, I>,
    entries: ArrayView<'_, I>,
    are_predecessors: bool,
    stream: &Stream,
) -> Result<Option<WorkGraph>> {
    let nodes = offsets.len().saturating_sub(1);
    check_limits(nodes, entries.len())?;
    if !is_worth_it(nodes, entries.len(), stream) {
        return Ok(None);
    }
    let lists = [narrow_copy(offsets, stream)?, narrow_copy(entries, stream)?];
    if are_predecessors {
        return analyse(lists, stream);
    } else if common_sides(&lists, stream)? == 0 {
        return Ok(None);
    }
    let ([offsets, thens], mut firsts) = (lists, Array::zeros(entries.len(), stream)?);
    owner(&mut firsts, &offsets).run(stream)?;
    from_ends(nodes, firsts, thens, stream)
}

pub(super) fn from_edges<I: OffsetInteger>(
    nodes: usize,
    edges: ArrayView<'_, [I; 2]>,
    stream: &Stream,
) -> Result<Option<WorkGraph>> {
    check_limits(nodes, edges.len())?;
    if !is_worth_it(nodes, edges.len(), stream) {
        return Ok(None);
    }
    let (mut firsts, mut thens) = (Array::zeros(edges.len(), stream)?, Array::zeros(edges.len(), stream)?);
    let are_nodes =
        here(edges, stream, |edges| split(&mut firsts, &mut thens, edges, nodes as u32).reduce(All, stream)?.get())?;
    if are_nodes { from_ends(nodes, firsts, thens, stream) } else { Ok(None) }
}

/// The two ends of each edge, which are nodes.
fn from_ends(
    nodes: usize,
    mut firsts: Array<u32>,
    mut thens: Array<u32>,
    stream: &Stream,
) -> Result<Option<WorkGraph>> {
    Sort::new().bits(nodes.ilog2() + 1).pairs(&mut thens, &mut firsts, stream)?;
    let mut offsets = Array::zeros(nodes + 1, stream)?;
    first_edge(&mut offsets, &thens).run(stream)?;
    analyse([offsets, firsts], stream)
}

/// The offsets and the entries of predecessor lists, which have not been checked.
fn analyse(lists: [Array<u32>; 2], stream: &Stream) -> Result<Option<WorkGraph>> {
    let (device, nodes, edges) = (stream.device(), lists[0].len() - 1, lists[1].len());
    let sides = common_sides(&lists, stream)?;
    if sides == 0 {
        return Ok(None);
    }
    let per_node = || Array::<u32>::zeros(nodes, stream);
    let (mut counters, mut levels) = (Array::zeros(2, stream)?, per_node()?);
    let (threads, deepest) = (THREADS.min(device.limits().max_block as usize), (nodes + edges) / SIZE_PER_LEVEL);
    let search = find_levels(&mut counters, &mut levels, &lists[0], &lists[1], sides & FROM_LOWER != 0, deepest as u32);
    search.over(nodes.div_ceil(threads)).team_size(threads).run(stream)?;
    if counters.at(1)?.get(stream)? != 0 {
        return Ok(None);
    }

    let (mut order, mut places) = (per_node()?, per_node()?);
    let depth = number(&mut order, &levels).reduce(Max, stream)?.get()?;
    Sort::new().bits(depth.ilog2() + 1).pairs(&mut levels, &mut order, stream)?;
    let mut starts = Array::zeros(depth as usize, stream)?;
    invert(&order, &levels, &mut places, &mut starts).run(stream)?;
    let mut starts = starts.to_vec(stream)?;
    starts.push(nodes as u32);

    let form = Form::Gpu(Arc::new(Schedule::new(lists, [order, places], &starts, stream)?));
    Ok(Some(WorkGraph { device: device.clone(), size: Size::new(edges, &starts), form }))
}
