//! Sums up every subtree of an irregular tree, from the leaves to the root, as `du` does for folders.
//!
//! The graph is checked once, and then runs for one set of weights after another.
//!
//! `cargo run --release --example tree_reduction`

use warploom::Result;
use warploom::prelude::*;

/// A node together with all that lies under it.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subtree {
    /// The sum of their weights.
    pub weight: u64,
    /// How many they are.
    pub nodes: u32,
    /// The edges on the longest way down.
    pub height: u32,
}

#[kernel]
fn sum_up((subtree, children): (&mut Subtree, Inputs<Subtree>), weight: &u64) {
    *subtree = children.fold(Subtree { weight: *weight, nodes: 1, height: 0 }, |total, child| Subtree {
        weight: total.weight + child.weight,
        nodes: total.nodes + child.nodes,
        height: total.height.max(child.height + 1),
    });
}

/// The parent of every node but the root, which is 0: any lower node, as if at random.
pub fn parent(node: u32) -> u32 {
    (u64::from(node).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32 % node
}

/// The graph in which each node waits for its children.
pub fn tree(nodes: u32, stream: &Stream) -> Result<WorkGraph> {
    let edges: Vec<_> = (1..nodes).map(|node| [node, parent(node)]).collect();
    WorkGraph::from_edges(nodes as usize, &edges, stream)
}

/// Each node's subtree.
pub fn reduce(tree: &WorkGraph, weights: &Array<u64>, stream: &Stream) -> Result<Array<Subtree>> {
    let mut subtrees = Array::filled(tree.node_count(), Subtree { weight: 0, nodes: 0, height: 0 }, stream)?;
    sum_up(&mut subtrees, weights).over_graph(tree).run(stream)?;
    Ok(subtrees)
}

fn main() -> Result<()> {
    let stream = &Device::best()?.stream()?;
    let tree = tree(1_000_000, stream)?;
    println!("{tree:?}");
    for period in [2, 1000] {
        let weights = Array::from_fn(tree.node_count(), |[node]| node as u64 % period, stream)?;
        println!(
            "with weights below {period}, the root has {:?}",
            reduce(&tree, &weights, stream)?.at(0)?.get(stream)?
        );
    }
    Ok(())
}
