//! What a graph's constructors and launches refuse.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{is_slow, on_every_device};

use super::{Host, by_element};
use crate::assert_fails;

on_every_device! {
    fn a_cycle_is_listed(stream: &Stream) {
        let edges = [[0, 5], [5, 2], [4, 5], [2, 4], [2, 1], [3, 0]];
        assert_fails(WorkGraph::from_edges(6, &edges, stream), &["a cycle: 2 -> 4 -> 5 -> 2"]);
        assert_fails(WorkGraph::from_successors(&[0, 0, 1], &[1], stream), &["a cycle: 1 -> 1"]);
        let ring: Vec<_> = (0..100_000u32).map(|node| [node, (node + 1) % 100_000]).collect();
        assert_fails(WorkGraph::from_edges(100_000, &ring, stream), &["0 -> 1 -> 2", "99 -> (99900 more) -> 0"]);
    }

    fn bad_lists_are_refused(stream: &Stream) {
        let lists = |offsets: &[i64], entries: &[i64]| WorkGraph::from_predecessors(offsets, entries, stream);
        assert_fails(lists(&[], &[]), &["no offsets"]);
        assert_fails(lists(&[1, 1], &[0]), &["first offset is 1"]);
        assert_fails(lists(&[0, 2, 1], &[0]), &["node 1 start at 2 and end at 1"]);
        assert_fails(lists(&[0, 0, 1], &[0, 0]), &["last offset is 1", "2 predecessors"]);
        assert_fails(lists(&[0, 0, 0, 2], &[1, -1]), &["node 2 has the predecessor -1", "3 nodes"]);
        assert_fails(lists(&[0, 0, 1], &[1 << 32]), &["node 1 has the predecessor 4294967296"]);
        assert_fails(WorkGraph::from_edges(2, &[[0, 1], [1, 2]], stream), &["edge 1 leads from node 1 to node 2"]);
        assert_fails(WorkGraph::from_edges(1 << 40, &[[0, 1]], stream), &["at most 2147483647 nodes"]);
    }

    fn faults_in_large_lists_on_the_device_are_named_too(stream: &Stream) {
        let nodes = if is_slow(stream) { 3000 } else { 80_000 };
        let mut host = Host::rising(nodes, |node| if node == 0 { Vec::new() } else { vec![node - 1; 16] });
        host.predecessors[7].push(9);
        assert_fails(host.build(stream), &["a cycle: 7 -> 8 -> 9 -> 7"]);
        host.predecessors[7][16] = u32::MAX;
        assert_fails(host.build(stream), &["node 7 has the predecessor 4294967295"]);
    }

    fn a_launch_must_fit_its_graph(stream: &Stream) -> Result<()> {
        let graph = WorkGraph::from_edges(3, &[[0, 1]], stream)?;
        assert_eq!([graph.node_count(), graph.edge_count(), graph.depth()], [3, 1, 2]);
        let mut results = Array::zeros(2, stream)?;
        assert_fails(by_element(&mut results, 0).run(stream), &["by_element", "needs `.over_graph(..)`"]);
        assert_fails(by_element(&mut results, 0).over_graph(&graph).run(stream), &["has shape [2]", "0..3"]);
        if !stream.device().is_cpu() {
            let elsewhere = WorkGraph::from_edges(2, &[[0, 1]], &Device::cpu().stream()?)?;
            assert_fails(by_element(&mut results, 0).over_graph(&elsewhere).run(stream), &["the graph is on cpu"]);
        }
        Ok(())
    }
}
