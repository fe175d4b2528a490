//! Seeded random graphs, and the shapes that break schedulers.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{Random, is_slow, on_every_device};

use super::{Host, WAYS, Way, compress};

/// A chain, a star, layers or a tangle, with repeated edges, numbered at random half of the time.
fn draw(nodes: usize, random: &mut Random) -> Host {
    let (shape, layer) = (random.below(6), 1 + random.below(nodes / 2 + 1));
    let mut host = Host::rising(nodes, |node| {
        let (node, count) = (node as usize, random.below(7));
        let mut among = |start: usize, end: usize| -> Vec<_> {
            (0..if start < end { count } else { 0 }).map(|_| (start + random.below(end - start)) as u32).collect()
        };
        match shape {
            0 => (node.saturating_sub(1) as u32..node as u32).collect(),
            1 if node + 1 == nodes => (0..node as u32).chain(0..node as u32 / 2).collect(),
            1 => among(0, node.min(1)),
            2 => among((node / layer).saturating_sub(1) * layer, node / layer * layer),
            3 => among(node.saturating_sub(4), node),
            4 => among(0, node / 8),
            _ => among(0, node),
        }
    });
    if random.below(2) == 0 {
        (1..nodes).for_each(|last| host.order.swap(last, random.below(last + 1)));
        let old = std::mem::replace(&mut host.predecessors, vec![Vec::new(); nodes]);
        for (list, &node) in old.iter().zip(&host.order) {
            host.predecessors[node as usize] = list.iter().map(|&other| host.order[other as usize]).collect();
        }
    }
    host
}

/// Builds it in one of the three ways. Successor lists sort each node's inputs.
fn build(host: &mut Host, form: usize, stream: &Stream) -> Result<WorkGraph> {
    let lists = host.predecessors.iter().zip(0..);
    let edges: Vec<[u32; 2]> = lists.flat_map(|(list, then)| list.iter().map(move |&first| [first, then])).collect();
    match form % 3 {
        0 => host.build(stream),
        1 => WorkGraph::from_edges(host.order.len(), &edges, stream),
        _ => {
            let mut successors = vec![Vec::new(); host.order.len()];
            edges.iter().for_each(|&[first, then]| successors[first as usize].push(then));
            host.predecessors.iter_mut().for_each(|list| list.sort_unstable());
            let (offsets, lists) = compress(&successors);
            WorkGraph::from_successors(&offsets, &lists, stream)
        }
    }
}

fn check(host: &Host, graph: &WorkGraph, ways: &[Way], stream: &Stream) -> Result<()> {
    assert_eq!((graph.depth(), graph.width()), host.depth_and_width());
    ways.iter().try_for_each(|way| way.check(&way.launch(graph, 7, stream)?, host, 7, stream))
}

on_every_device! {
    fn ten_thousand_random_graphs(stream: &Stream) -> Result<()> {
        let is_real_gpu = !stream.device().is_cpu() && !is_slow(stream);
        let mut random = Random::new(5);
        for number in 0..if is_real_gpu { 1000 } else { 10_000 } {
            let is_large = number % if is_real_gpu { 4 } else { 400 } == 0;
            let nodes = random.below(if !is_large { 12 } else if is_real_gpu { 6000 } else { 1200 });
            let mut host = draw(nodes, &mut random);
            let graph = build(&mut host, number, stream)?;
            // An emulated block is slow to start, and those of an element's kernel are the smallest.
            let ways = if is_large || !is_slow(stream) || number % 25 == 1 { &WAYS } else { &WAYS[..1] };
            check(&host, &graph, ways, stream)?;
        }
        Ok(())
    }

    fn a_star_with_a_million_edges_at_one_node(stream: &Stream) -> Result<()> {
        let spokes = if is_slow(stream) { 1000 } else { 1_000_000 };
        let hub = |node| if node == spokes + 1 { (0..1_000_000).map(|edge| 1 + edge % spokes).collect() } else { vec![0] };
        let mut host = Host::rising(spokes as usize + 2, |node| if node == 0 { Vec::new() } else { hub(node) });
        let graph = build(&mut host, 1, stream)?;
        check(&host, &graph, &WAYS[..2], stream)
    }

    /// A GPU analyses them itself, unless they are too deep.
    fn large_graphs_whose_edges_point_one_way(stream: &Stream) -> Result<()> {
        let (nodes, mut random) = (if is_slow(stream) { 2000 } else { 60_000 }, Random::new(6));
        for (form, run, falls) in [(0, 5, false), (1, 5, true), (2, 5, false), (2, 3, true), (0, u32::MAX, false)] {
            let mut host = Host::rising(nodes, |node| {
                let near = (node % run != 0).then(|| node - 1);
                (0..if node < 300 { 0 } else { 8 }).map(|_| random.below(node as usize / 2) as u32).chain(near).collect()
            });
            if falls {
                host.order.reverse();
                host.predecessors.reverse();
                host.predecessors.iter_mut().flatten().for_each(|other| *other = nodes as u32 - 1 - *other);
            }
            let graph = build(&mut host, form, stream)?;
            check(&host, &graph, &WAYS[..1], stream)?;
        }
        Ok(())
    }

    fn two_graphs_run_at_once_on_two_streams(stream: &Stream) -> Result<()> {
        let (nodes, rounds) = if is_slow(stream) { (600, 1) } else { (20_000, 4) };
        let hosts = [1, 2].map(|seed| draw(nodes, &mut Random::new(seed)));
        let graphs = [hosts[0].build(stream)?, hosts[1].build(stream)?];
        let work = |own: usize| -> Result<()> {
            let (stream, mut queued) = (stream.device().stream()?, Vec::new());
            for salt in 0..rounds {
                // Sometimes both streams have the same graph.
                let which = if salt % 4 == 3 { 0 } else { own };
                for way in WAYS {
                    queued.push((way, which, salt, way.launch(&graphs[which], salt, &stream)?));
                }
            }
            queued.iter().try_for_each(|(way, which, salt, results)| way.check(results, &hosts[*which], *salt, &stream))
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(|| work(1));
            work(0).and(other.join().unwrap())
        })
    }
}
