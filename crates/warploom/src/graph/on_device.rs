//! Analyses a large graph on the GPU that has its lists, if every node waits only for lower ones.

use std::sync::Arc;

use super::{Form, Schedule, Size, WorkGraph};
use crate::prelude::*;
use crate::{Result, Sort, atomic};

/// With fewer edges than this for each multiprocessor, the host is as quick, and compiles nothing.
const FEWEST_EDGES: usize = 8192;
/// One thread reads each list, so longer ones are left to the host.
const LONGEST_LIST: u32 = 4096;
const THREADS: usize = 256;
/// How many levels a thread asks for at once.
const BATCH: usize = 4;

/// Whatever does not fit, or is negative, becomes a number that is neither a node nor an offset.
#[kernel]
fn narrow<I: OffsetInteger>(to: &mut u32, from: &I) {
    *to = from.to_u64().min(u32::MAX as u64) as u32;
}

/// Whether a node's list lies where it should, is short, and holds only lower nodes.
#[kernel]
fn is_rising(#[index] node: usize, offsets: &[u32], predecessors: &[u32]) -> bool {
    let (start, end, edges) = (offsets[node], offsets[node + 1], predecessors.len());
    let spans_all = (node > 0 || start == 0) && (node + 2 < offsets.len() || end as usize == edges);
    if !spans_all || start > end || end as usize > edges || end - start > LONGEST_LIST {
        return false;
    }
    predecessors[start as usize..end as usize].iter().fold(true, |all, other| all & ((*other as usize) < node))
}

/// Finds each node's level, counted from 1, where there was 0.
///
/// Teams take runs of nodes by ticket, so a node waits only for threads that are running. Those may be lanes of its
/// own wave, which is why none of them ever polls in a loop of its own.
#[kernel]
fn find_levels(#[index] mut team: Team, tickets: Atomics<u32>, levels: Atomics<u32>, offsets: &[u32], lists: &[u32]) {
    let ticket = team.once(|| tickets.add(0, 1)) as usize;
    // SAFETY: levels are only used atomically, and every lane of a wave comes to each ballot.
    unsafe {
        team.threads(|thread| {
            let node = ticket * thread.count() + thread.id();
            let mut pending = node < levels.len();
            let (mut edge, end) = if pending { (offsets[node] as usize, offsets[node + 1] as usize) } else { (0, 0) };
            let mut highest = 0;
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
                    levels.store(node, highest + 1);
                    pending = false;
                }
                if thread.ballot(known > 0) == 0 {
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

/// Gives nothing if the lists are better analysed on the host, which also says what is wrong with any.
pub(super) fn analyse<I: OffsetInteger>(
    offsets: ArrayView<'_, I>,
    predecessors: ArrayView<'_, I>,
    stream: &Stream,
) -> Result<Option<WorkGraph>> {
    let (device, nodes, edges) = (stream.device(), offsets.len().saturating_sub(1), predecessors.len());
    let is_here = !device.is_cpu() && offsets.device() == device && predecessors.device() == device;
    if !is_here || nodes == 0 || edges < FEWEST_EDGES * device.limits().multiprocessors as usize {
        return Ok(None);
    }
    let mut lists = [Array::zeros(nodes + 1, stream)?, Array::zeros(edges, stream)?];
    narrow(&mut lists[0], offsets).run(stream)?;
    narrow(&mut lists[1], predecessors).run(stream)?;
    if !is_rising(&lists[0], &lists[1]).over(nodes).reduce(All, stream)?.get()? {
        return Ok(None);
    }

    let per_node = || Array::<u32>::zeros(nodes, stream);
    let (mut tickets, mut levels) = (Array::zeros(1, stream)?, per_node()?);
    let threads = THREADS.min(device.limits().max_block as usize);
    let search = find_levels(&mut tickets, &mut levels, &lists[0], &lists[1]);
    search.over(nodes.div_ceil(threads)).team_size(threads).run(stream)?;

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
