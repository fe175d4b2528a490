//! Work graphs: nodes that wait for each other, checked and scheduled once and run any number of times.

mod levels;
mod lists;
mod on_device;
mod schedule;

use std::fmt;
use std::sync::Arc;

pub(crate) use levels::Levels;
pub(crate) use lists::Lists;
pub(crate) use schedule::Schedule;

use crate::backend::cpu::HostGraph;
use crate::{ArrayView, Device, OffsetInteger, Result, Stream};
use lists::Checked;

/// Nodes, numbered from zero, and edges that say which must finish before which. It has no cycle.
///
/// [`Launch::over_graph`](crate::Launch::over_graph) calls a kernel once for each node, and [`Inputs`](crate::Inputs)
/// gives it the results of the node's predecessors. The lists that a graph is built from may be on the host or on the
/// stream's device. It keeps its own copy, which never changes and which its clones share.
///
/// ```
/// use warploom::prelude::*;
///
/// /// Counts the paths that lead to a node.
/// #[kernel]
/// fn paths((count, inputs): (&mut u64, Inputs<u64>)) {
///     *count = inputs.fold(0, |sum, input| sum + input).max(1);
/// }
///
/// let stream = Device::best()?.stream()?;
/// let diamond = WorkGraph::from_edges(4, &[[0, 1], [0, 2], [1, 3], [2, 3]], &stream)?;
/// let mut counts = Array::zeros(4, &stream)?;
/// paths(&mut counts).over_graph(&diamond).run(&stream)?;
/// assert_eq!((counts.to_vec(&stream)?, diamond.depth()), (vec![1, 1, 1, 2], 3));
/// # Ok::<(), warploom::Error>(())
/// ```
///
/// # Errors
///
/// Each constructor waits for the stream. It refuses an edge to a node that does not exist, and a cycle, whose nodes
/// it lists. A graph has fewer than 2^31 nodes and at most 4 billion edges.
#[derive(Clone)]
pub struct WorkGraph {
    device: Device,
    size: Size,
    pub(crate) form: Form,
}

#[derive(Clone, Copy)]
struct Size {
    nodes: usize,
    edges: usize,
    depth: usize,
    width: usize,
}

impl Size {
    fn new(edges: usize, level_starts: &[u32]) -> Self {
        let (depth, widths) = (level_starts.len() - 1, level_starts.windows(2).map(|level| level[1] - level[0]));
        Self { nodes: level_starts[depth] as usize, edges, depth, width: widths.max().unwrap_or(0) as usize }
    }
}

/// What the graph's device needs to run it.
#[derive(Clone)]
pub(crate) enum Form {
    Cpu(Arc<HostGraph>),
    Gpu(Arc<Schedule>),
}

impl WorkGraph {
    /// From compressed lists: node `v` waits for `predecessors[offsets[v]..offsets[v + 1]]`, which are its inputs in
    /// that order.
    pub fn from_predecessors<'a, 'b, I: OffsetInteger>(
        offsets: impl Into<ArrayView<'a, I>>,
        predecessors: impl Into<ArrayView<'b, I>>,
        stream: &Stream,
    ) -> Result<Self> {
        let (offsets, predecessors, stream) = (offsets.into(), predecessors.into(), &own_stream(stream)?);
        match on_device::from_lists(offsets, predecessors, true, stream)? {
            Some(graph) => Ok(graph),
            None => Self::analyse(Checked::new(&offsets, &predecessors, "predecessor", stream)?.copied(), stream),
        }
    }

    /// From compressed lists: `successors[offsets[v]..offsets[v + 1]]` wait for node `v`. A node's inputs are in the
    /// order of their numbers.
    pub fn from_successors<'a, 'b, I: OffsetInteger>(
        offsets: impl Into<ArrayView<'a, I>>,
        successors: impl Into<ArrayView<'b, I>>,
        stream: &Stream,
    ) -> Result<Self> {
        let (offsets, successors, stream) = (offsets.into(), successors.into(), &own_stream(stream)?);
        match on_device::from_lists(offsets, successors, false, stream)? {
            Some(graph) => Ok(graph),
            None => Self::analyse(Checked::new(&offsets, &successors, "successor", stream)?.reversed(), stream),
        }
    }

    /// From edges `[first, then]`. A node's inputs are in the order of its edges.
    pub fn from_edges<'a, I: OffsetInteger>(
        node_count: usize,
        edges: impl Into<ArrayView<'a, [I; 2]>>,
        stream: &Stream,
    ) -> Result<Self> {
        let (edges, stream) = (edges.into(), &own_stream(stream)?);
        match on_device::from_edges(node_count, edges, stream)? {
            Some(graph) => Ok(graph),
            None => Self::analyse(Lists::of_edges(node_count, edges, stream)?, stream),
        }
    }

    fn analyse(predecessors: Lists, stream: &Stream) -> Result<Self> {
        let levels = Levels::find(&predecessors)?;
        let size = Size::new(predecessors.entries.len(), &levels.starts);
        let form = match stream.device().is_cpu() {
            true => Form::Cpu(Arc::new(HostGraph::new(predecessors, levels))),
            false => Form::Gpu(Arc::new(Schedule::upload(&predecessors, &levels, stream)?)),
        };
        Ok(Self { device: stream.device().clone(), size, form })
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.size.nodes
    }

    /// The number of edges. A repeated edge counts each time, and gives an input each time.
    pub fn edge_count(&self) -> usize {
        self.size.edges
    }

    /// The number of nodes on its longest path, which is its number of levels.
    pub fn depth(&self) -> usize {
        self.size.depth
    }

    /// The most nodes in one level. A node's level is the length of the longest path that ends at it.
    pub fn width(&self) -> usize {
        self.size.width
    }

    /// Where it can run.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

fn own_stream(stream: &Stream) -> Result<Stream> {
    stream.refuse_if_recording("build a work graph")?;
    Ok(stream.without_policy())
}

impl fmt::Debug for WorkGraph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Size { nodes, edges, depth, width } = self.size;
        write!(formatter, "WorkGraph({nodes} nodes, {edges} edges, {depth} deep, {width} wide, on {})", self.device)
    }
}
