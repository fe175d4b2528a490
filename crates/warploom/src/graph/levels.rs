//! Sorts a graph's nodes into levels on the host, or finds a cycle.

use super::Lists;
use crate::{Error, Result};

/// How many of a cycle's nodes its error lists.
const LISTED_NODES: usize = 100;
/// What a search keeps in place of the level of a node that it has not reached, and of one on its path.
const UNSEEN: u32 = u32::MAX;
const OPEN: u32 = u32::MAX - 1;

/// Two orders in which every node follows its predecessors.
pub(crate) struct Levels {
    /// Level after level, and each level by number.
    pub order: Vec<u32>,
    /// Where each level starts in `order`, and where the last ends.
    pub starts: Vec<u32>,
    /// As near to the nodes' own numbering as the edges allow, which is what a cache likes.
    pub serial: Vec<u32>,
}

impl Levels {
    pub fn find(predecessors: &Lists) -> Result<Self> {
        let nodes = 0..predecessors.len() as u32;
        let mut search = Search {
            predecessors,
            levels: vec![UNSEEN; nodes.len()],
            finished: Vec::with_capacity(nodes.len()),
            path: Vec::new(),
        };
        if nodes.clone().all(|node| predecessors.of(node).iter().all(|&other| other > node)) {
            nodes.clone().rev().try_for_each(|node| search.finish(node))?;
        } else {
            nodes.clone().try_for_each(|node| search.finish(node))?;
        }
        let levels = search.levels.iter().copied();
        let depth = levels.clone().max().map_or(0, |deepest| deepest as usize + 1);
        let Lists { offsets: starts, entries: order } = Lists::grouped(depth, levels.clone(), levels.zip(nodes));
        Ok(Self { order, starts, serial: search.finished })
    }
}

/// A node on a search's path, with the predecessors that it has yet to look at.
struct Visit<'a> {
    node: u32,
    level: u32,
    rest: &'a [u32],
}

/// A depth-first search against the edges, which keeps its path on the heap.
struct Search<'a> {
    predecessors: &'a Lists,
    levels: Vec<u32>,
    finished: Vec<u32>,
    path: Vec<Visit<'a>>,
}

impl<'a> Search<'a> {
    /// Gives a level to a node and to all that it waits for.
    #[inline]
    fn finish(&mut self, root: u32) -> Result<()> {
        if self.levels[root as usize] != UNSEEN {
            return Ok(());
        }
        let mut visit = self.open(root);
        loop {
            while let [other, ref rest @ ..] = *visit.rest {
                match self.levels[other as usize] {
                    OPEN => return Err(self.cycle(visit.node, other)),
                    UNSEEN => {
                        let deeper = self.open(other);
                        self.path.push(std::mem::replace(&mut visit, deeper));
                    }
                    level => (visit.level, visit.rest) = (visit.level.max(level + 1), rest),
                }
            }
            self.levels[visit.node as usize] = visit.level;
            self.finished.push(visit.node);
            let Some(waiting) = self.path.pop() else { return Ok(()) };
            visit = waiting;
        }
    }

    #[inline]
    fn open(&mut self, node: u32) -> Visit<'a> {
        self.levels[node as usize] = OPEN;
        Visit { node, level: 0, rest: self.predecessors.of(node) }
    }

    /// Describes the cycle that closes where `last`, at the end of the path, waits for `first`, which is on it.
    #[cold]
    fn cycle(&self, last: u32, first: u32) -> Error {
        let path = self.path.iter().map(|visit| visit.node).chain([last]);
        let mut nodes: Vec<u32> = path.skip_while(|&node| node != first).collect();
        nodes.reverse();
        let lowest = (0..nodes.len()).min_by_key(|&at| nodes[at]).unwrap_or(0);
        nodes.rotate_left(lowest);
        let mut listed: Vec<_> = nodes.iter().take(LISTED_NODES).map(u32::to_string).collect();
        if nodes.len() > LISTED_NODES {
            listed.push(format!("({} more)", nodes.len() - LISTED_NODES));
        }
        Error::invalid(format!("the work graph has a cycle: {} -> {}", listed.join(" -> "), nodes[0]))
    }
}
