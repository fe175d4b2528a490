//! Work graphs against a serial loop.

mod building;
mod drawn;
mod running;

use warploom::Result;
use warploom::prelude::*;

/// Depends on the order of the inputs, and on each of them.
#[device]
fn mix(total: u64, input: u64) -> u64 {
    (total ^ input).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23)
}

/// Its results travel by mail on a GPU.
#[kernel]
fn by_element(#[index] node: u64, (own, inputs): (&mut u64, Inputs<u64>), salt: u64) {
    *own = inputs.fold(node + salt, |total, input| mix(total, input));
}

/// It waits for flags and barriers on a GPU, and counts how often it has run.
#[kernel]
fn by_row(#[index] node: u64, (mut own, inputs): (Row<u64>, InputViews<u64>), salt: u64) {
    own[0] = (0..inputs.len()).fold(node + salt, |total, input| mix(total, inputs.get(input)[0]));
    own[1] += 1;
}

#[kernel]
fn by_team(#[index] mut team: Team, (mut own, inputs): (Tile<u64, 2>, InputViews<u64, 2>), salt: u64) {
    let node = team.index() as u64;
    team.each(&mut own, |[_, column], x| {
        let fold = || (0..inputs.len()).fold(node + salt, |total, input| mix(total, inputs.get(input)[[0, 0]]));
        *x = if column == 0 { fold() } else { *x + 1 };
    });
}

/// The ways in which a graph can run.
#[derive(Clone, Copy, Debug)]
enum Way {
    Element,
    Row,
    Team,
}

const WAYS: [Way; 3] = [Way::Element, Way::Row, Way::Team];

impl Way {
    /// Queues the kernel. A node's result is the first of its two elements.
    fn launch(self, graph: &WorkGraph, salt: u64, stream: &Stream) -> Result<Array<u64, 2>> {
        let mut results = Array::zeros([graph.node_count(), 2], stream)?;
        match self {
            Self::Element => by_element(results.view_mut().indexed(1, 0)?, salt).over_graph(graph).run(stream),
            Self::Row => by_row(&mut results, salt).over_graph(graph).run(stream),
            Self::Team => by_team(results.tiles([1, 2]), salt).team_size(32).over_graph(graph).run(stream),
        }?;
        Ok(results)
    }

    /// Checks what [`launch`](Self::launch) gave.
    fn check(self, results: &Array<u64, 2>, host: &Host, salt: u64, stream: &Stream) -> Result<()> {
        let runs = u64::from(!matches!(self, Self::Element));
        let expected: Vec<_> = host.results(salt).into_iter().flat_map(|result| [result, runs]).collect();
        assert!(results.to_vec(stream)? == expected, "by {self:?}, with {} nodes and salt {salt}", host.order.len());
        Ok(())
    }
}

/// A graph on the host, with an order that respects it.
struct Host {
    predecessors: Vec<Vec<u32>>,
    order: Vec<u32>,
}

impl Host {
    /// Every node's predecessors are lower.
    fn rising(nodes: usize, of: impl FnMut(u32) -> Vec<u32>) -> Self {
        Self { predecessors: (0..nodes as u32).map(of).collect(), order: (0..nodes as u32).collect() }
    }

    /// Runs a function of a node and its predecessors' values.
    fn evaluate(&self, value: impl Fn(u64, &mut dyn Iterator<Item = u64>) -> u64) -> Vec<u64> {
        let mut values = vec![0; self.order.len()];
        for &node in &self.order {
            let mut inputs = self.predecessors[node as usize].iter().map(|&other| values[other as usize]);
            values[node as usize] = value(node.into(), &mut inputs);
        }
        values
    }

    fn results(&self, salt: u64) -> Vec<u64> {
        self.evaluate(|node, inputs| inputs.fold(node + salt, mix))
    }

    fn depth_and_width(&self) -> (usize, usize) {
        let mut widths = Vec::new();
        for level in self.evaluate(|_, inputs| inputs.max().map_or(0, |level| level + 1)) {
            widths.resize(widths.len().max(level as usize + 1), 0);
            widths[level as usize] += 1;
        }
        (widths.len(), widths.into_iter().max().unwrap_or(0))
    }

    /// Builds it from predecessor lists that are on the device.
    fn build(&self, stream: &Stream) -> Result<WorkGraph> {
        let (offsets, lists) = compress(&self.predecessors);
        WorkGraph::from_predecessors(&Array::from_slice(&offsets, stream)?, &Array::from_slice(&lists, stream)?, stream)
    }
}

fn compress(lists: &[Vec<u32>]) -> (Vec<u32>, Vec<u32>) {
    let mut offsets = vec![0];
    lists.iter().for_each(|list| offsets.push(offsets[offsets.len() - 1] + list.len() as u32));
    (offsets, lists.concat())
}
