//! A graph's edges on the host, as one checked list of nodes for each node.

use std::borrow::Cow;

use crate::error::refuse;
use crate::lang::Element;
use crate::{ArrayView, OffsetInteger, Result, Stream};

const MAX_NODES: usize = i32::MAX as usize;
/// Leaves a GPU room to step past the last edge in 32 bits.
const MAX_EDGES: usize = 4_000_000_000;

/// Compressed lists whose offsets rise from zero to the number of entries, and whose entries are all nodes.
pub(crate) struct Lists {
    pub offsets: Vec<u32>,
    pub entries: Vec<u32>,
}

pub(super) fn check_limits(nodes: usize, edges: usize) -> Result<()> {
    if nodes > MAX_NODES {
        refuse!("a work graph has at most {MAX_NODES} nodes, not {nodes}");
    } else if edges > MAX_EDGES {
        refuse!("a work graph has at most {MAX_EDGES} edges, not {edges}");
    }
    Ok(())
}

fn on_host<'a, T: Element>(array: &'a ArrayView<'_, T>, stream: &Stream) -> Result<Cow<'a, [T]>> {
    array.as_slice().map(Cow::Borrowed).or_else(|_| array.to_vec(stream).map(Cow::Owned))
}

/// A negative number wraps to one that is too large.
fn is_below<I: OffsetInteger>(number: I, limit: usize) -> bool {
    number.to_u64() < limit as u64
}

/// A caller's lists, once they are known to be as [`Lists`] are.
pub(super) struct Checked<'a, I: OffsetInteger> {
    offsets: Cow<'a, [I]>,
    entries: Cow<'a, [I]>,
}

fn narrow<I: OffsetInteger>(numbers: &[I]) -> impl Iterator<Item = u32> {
    numbers.iter().map(|number| number.to_u64() as u32)
}

impl<'a, I: OffsetInteger> Checked<'a, I> {
    /// `kind` is what their entries are called.
    pub fn new(
        offsets: &'a ArrayView<'_, I>,
        entries: &'a ArrayView<'_, I>,
        kind: &str,
        stream: &Stream,
    ) -> Result<Self> {
        let Some(nodes) = offsets.len().checked_sub(1) else {
            refuse!("there are no offsets; even a graph of no nodes has one, which is 0");
        };
        check_limits(nodes, entries.len())?;
        let (offsets, entries) = (on_host(offsets, stream)?, on_host(entries, stream)?);
        let (first, last, count) = (offsets[0], offsets[nodes], entries.len());
        if first != I::ZERO {
            refuse!("the first offset is {first}, but it must be 0");
        } else if let Some(node) = offsets.windows(2).position(|pair| pair[1] < pair[0]) {
            let (start, end) = (offsets[node], offsets[node + 1]);
            refuse!("offsets must not fall, but the {kind}s of node {node} start at {start} and end at {end}");
        } else if last.to_u64() != count as u64 {
            refuse!("the last offset is {last}, but there are {count} {kind}s");
        } else if let Some(edge) = entries.iter().position(|&entry| !is_below(entry, nodes)) {
            let (node, entry) = (offsets.partition_point(|offset| offset.to_usize() <= edge) - 1, entries[edge]);
            refuse!("node {node} has the {kind} {entry} (edge {edge}), but the graph has {nodes} nodes");
        }
        Ok(Self { offsets, entries })
    }

    pub fn copied(&self) -> Lists {
        Lists { offsets: narrow(&self.offsets).collect(), entries: narrow(&self.entries).collect() }
    }

    /// With every edge turned round.
    pub fn reversed(&self) -> Lists {
        let lists = self.offsets.windows(2).map(|list| narrow(&self.entries[list[0].to_usize()..list[1].to_usize()]));
        let pairs = lists.zip(0..).flat_map(|(list, node)| list.map(move |entry| (entry, node)));
        Lists::grouped(self.offsets.len() - 1, narrow(&self.entries), pairs)
    }
}

impl Lists {
    /// Checks a caller's edges, and gives each node's predecessors.
    pub fn of_edges<I: OffsetInteger>(nodes: usize, edges: ArrayView<'_, [I; 2]>, stream: &Stream) -> Result<Self> {
        check_limits(nodes, edges.len())?;
        let edges = on_host(&edges, stream)?;
        if let Some(edge) = edges.iter().position(|ends| !ends.iter().all(|&end| is_below(end, nodes))) {
            let [first, then] = edges[edge];
            refuse!("edge {edge} leads from node {first} to node {then}, but the graph has {nodes} nodes");
        }
        let pairs = edges.iter().map(|[first, then]| (then.to_u64() as u32, first.to_u64() as u32));
        Ok(Self::grouped(nodes, pairs.clone().map(|(then, _)| then), pairs))
    }

    /// A counting sort of `(list, entry)` pairs that keeps their order. `lists` is the first half of each pair.
    pub fn grouped(count: usize, lists: impl Iterator<Item = u32>, pairs: impl Iterator<Item = (u32, u32)>) -> Self {
        // Each list's start is kept one place up, and filling the list moves it on to the next one's.
        let mut offsets = vec![0u32; count + 1];
        lists.for_each(|list| offsets[list as usize + 1] += 1);
        let total = offsets.iter_mut().fold(0, |start, length| start + std::mem::replace(length, start));
        let mut entries = vec![0; total as usize];
        pairs.for_each(|(list, entry)| {
            let next = &mut offsets[list as usize + 1];
            entries[*next as usize] = entry;
            *next += 1;
        });
        Self { offsets, entries }
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn of(&self, node: u32) -> &[u32] {
        &self.entries[self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize]
    }
}
