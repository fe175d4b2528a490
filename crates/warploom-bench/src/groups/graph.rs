//! Work graphs whose nodes pass their depth on, beside Kokkos or, on the CPU, a serial loop and a task for each node.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::prelude::*;

/// In the uneven case, one node in this many is slow.
const SLOW_EVERY: usize = 2048;

/// Takes about 100,000 cycles on a CPU or a GPU: a chain of products and sums of four cycles each.
#[device]
#[inline(always)]
fn labour(seed: u32) -> u32 {
    let mut value = seed;
    for _ in 0..1000 {
        #[unroll]
        for _ in 0..25 {
            value = value.wrapping_mul(value).wrapping_add(seed);
        }
    }
    value
}

/// A node's result. `zero` keeps a compiler from seeing that the labour is idle.
#[device]
#[inline(always)]
fn next_depth<const UNEVEN: bool>(node: usize, deepest: u32, zero: u32) -> u32 {
    deepest + 1 + if UNEVEN && node.is_multiple_of(SLOW_EVERY) { labour(deepest) & zero } else { 0 }
}

#[kernel]
fn pass_depth<const UNEVEN: bool>(#[index] node: usize, (depth, inputs): (&mut u32, Inputs<u32>), zero: u32) {
    *depth = next_depth::<UNEVEN>(node, inputs.fold(0, |deepest, input| deepest.max(input)), zero);
}

/// The same through rows, which a GPU orders by flags and fences.
#[kernel]
fn pass_row<const UNEVEN: bool>(#[index] node: usize, (mut own, inputs): (Row<u32>, InputViews<u32>), zero: u32) {
    let deepest = (0..inputs.len()).fold(0, |deepest: u32, input| deepest.max(inputs.get(input)[0]));
    own[0] = next_depth::<UNEVEN>(node, deepest, zero);
}

/// Compressed lists of nodes.
struct Lists {
    offsets: Vec<u32>,
    nodes: Vec<u32>,
}

impl Lists {
    fn new<List: IntoIterator<Item = usize>>(count: usize, mut of: impl FnMut(usize) -> List) -> Self {
        let (mut offsets, mut nodes) = (vec![0], Vec::new());
        for node in 0..count {
            nodes.extend(of(node).into_iter().map(|other| other as u32));
            offsets.push(nodes.len() as u32);
        }
        Self { offsets, nodes }
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    fn of(&self, node: usize) -> &[u32] {
        &self.nodes[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }

    /// The graph of which these are the successors.
    fn graph(&self, stream: &Stream) -> warploom::Result<WorkGraph> {
        WorkGraph::from_successors(&self.offsets, &self.nodes, stream)
    }

    /// Each node's depth, if these are the predecessors.
    fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.len()];
        serial::<false>(self, &mut depths, 0);
        depths
    }

    fn reversed(&self) -> Self {
        let mut lists = vec![Vec::new(); self.len()];
        (0..self.len()).for_each(|node| self.of(node).iter().for_each(|&other| lists[other as usize].push(node)));
        Self::new(self.len(), |node| std::mem::take(&mut lists[node]))
    }
}

// Each of these gives successors, which are all higher than their node.

fn tree(nodes: usize) -> Lists {
    Lists::new(nodes, |node| (node + 1 < nodes).then(|| nodes - 1 - (nodes - 2 - node) / 2))
}

fn wavefront(side: usize, rank: u32) -> Lists {
    let strides = (0..rank).map(move |axis| side.pow(axis));
    Lists::new(side.pow(rank), |node| {
        strides.clone().filter(move |stride| node / stride % side + 1 < side).map(move |stride| node + stride)
    })
}

fn layers(count: usize, width: usize, mut random: Random) -> Lists {
    Lists::new(count * width, |node| {
        let next = node / width + 1;
        (0..if next < count { 4 } else { 0 }).map(|_| next * width + random.below(width)).collect::<Vec<_>>()
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    let size = |full: usize, quick| bench.size(full, full, quick);
    let (count, width, side, cube, chain) = (size(64, 4), size(4096, 600), size(512, 9), size(64, 5), size(5000, 50));
    let even = layers(count, width, bench.random("layers"));
    measure::<false>(bench, "binary tree", &tree(size(262_144, 600)), Some(217_108.0));
    measure::<false>(bench, &format!("wavefront {side}^2"), &wavefront(side, 2), Some(207_980.0));
    measure::<false>(bench, &format!("wavefront {cube}^3"), &wavefront(cube, 3), Some(217_309.0));
    measure::<false>(bench, &format!("{count} layers of {width}"), &even, Some(230_480.0));
    measure::<false>(bench, &format!("chain of {chain}"), &wavefront(chain, 1), Some(52_221.0));
    measure::<true>(bench, "uneven layers", &even, None);

    let mut random = bench.random("odd layers");
    let (count, width) = (random.odd(3..size(300, 6)), random.odd(3..size(3000, 90)));
    measure::<false>(bench, &format!("{count} layers of {width}"), &layers(count, width, random), None);
    Ok(())
}

/// Times a run of about so many nodes in random layers, or else their analysis.
pub fn layered(bench: &Bench, case: &mut Case<'_>, nodes: usize, analyses: bool) -> Result<()> {
    let count = (nodes as f64).cbrt().round() as usize;
    let successors = layers(count, nodes / count, bench.random("layers"));
    if analyses { time_analysis(bench, case, &successors) } else { time_run::<false>(bench, case, &successors) }
}

/// Only the graphs that have a figure for Kokkos count in the means.
fn measure<const UNEVEN: bool>(bench: &Bench, name: &str, successors: &Lists, kokkos_us: Option<f64>) {
    let (stream, zero) = (bench.stream(), std::hint::black_box(0));
    bench.case(name, |case| {
        time_run::<UNEVEN>(bench, case, successors)?;
        match kokkos_us {
            Some(microseconds) => case.stated_us("Kokkos", microseconds),
            None => case.exclude_from_means(),
        }
        Ok(())
    });
    bench.case(format!("{name}, by rows"), |case| {
        let (graph, mut depths) = (successors.graph(stream)?, Array::zeros([successors.len(), 1], stream)?);
        pass_row::<UNEVEN>(&mut depths, zero).over_graph(&graph).run(stream)?;
        ensure!(depths.to_vec(stream)? == successors.reversed().depths(), "some depths are wrong");
        case.exclude_from_means();
        case.time(|| pass_row::<UNEVEN>(&mut depths, zero).over_graph(&graph).run(stream))
    });
    bench.case(format!("{name}, analysis"), |case| time_analysis(bench, case, successors));
}

fn time_run<const UNEVEN: bool>(bench: &Bench, case: &mut Case<'_>, successors: &Lists) -> Result<()> {
    let (stream, predecessors, zero) = (bench.stream(), successors.reversed(), std::hint::black_box(0));
    let (graph, expected) = (successors.graph(stream)?, predecessors.depths());
    let mut depths = Array::zeros(successors.len(), stream)?;
    pass_depth::<UNEVEN>(&mut depths, zero).over_graph(&graph).run(stream)?;
    ensure!(depths.to_vec(stream)? == expected, "some depths are wrong");
    case.time(|| pass_depth::<UNEVEN>(&mut depths, zero).over_graph(&graph).run(stream))?;
    case.note("depth", graph.depth());
    case.note("width", graph.width());
    if bench.is_cpu() {
        let depths = depths.as_mut_slice()?;
        case.peer("serial loop", || {
            serial::<UNEVEN>(&predecessors, depths, zero);
            anyhow::Ok(())
        })?;
        let spawning = Spawning::<UNEVEN>::new(successors, &predecessors, zero);
        case.peer("rayon spawn", || spawning.run(&expected))?;
    }
    Ok(())
}

fn time_analysis(bench: &Bench, case: &mut Case<'_>, successors: &Lists) -> Result<()> {
    let stream = bench.stream();
    let offsets = Array::from_slice(&successors.offsets, stream)?;
    let lists = Array::from_slice(&successors.nodes, stream)?;
    case.exclude_from_means();
    case.time_on_host(|| WorkGraph::from_successors(&offsets, &lists, stream))
}

/// The nodes' own order is a topological one.
fn serial<const UNEVEN: bool>(predecessors: &Lists, depths: &mut [u32], zero: u32) {
    for node in 0..depths.len() {
        let deepest = predecessors.of(node).iter().fold(0, |deepest, &other| depths[other as usize].max(deepest));
        depths[node] = next_depth::<UNEVEN>(node, deepest, zero);
    }
}

/// Spawns a task for each node when its last predecessor finishes.
struct Spawning<'a, const UNEVEN: bool> {
    successors: &'a Lists,
    predecessors: &'a Lists,
    waiting: Vec<AtomicU32>,
    depths: Vec<AtomicU32>,
    zero: u32,
}

impl<'a, const UNEVEN: bool> Spawning<'a, UNEVEN> {
    fn new(successors: &'a Lists, predecessors: &'a Lists, zero: u32) -> Self {
        let zeros = || (0..successors.len()).map(|_| AtomicU32::new(0)).collect();
        Self { successors, predecessors, waiting: zeros(), depths: zeros(), zero }
    }

    fn run(&self, expected: &[u32]) -> Result<()> {
        let count = |node| self.predecessors.of(node).len() as u32;
        self.waiting.iter().enumerate().for_each(|(node, waiting)| waiting.store(count(node), Ordering::Relaxed));
        rayon::scope(|scope| {
            let sources = (0..expected.len()).filter(|&node| count(node) == 0);
            sources.for_each(|node| scope.spawn(move |scope| self.visit(node, scope)));
        });
        let last = self.depths.last().map(|depth| depth.load(Ordering::Relaxed));
        ensure!(last.as_ref() == expected.last(), "the last depth is wrong");
        Ok(())
    }

    fn visit<'scope>(&'scope self, node: usize, scope: &rayon::Scope<'scope>) {
        let inputs =
            self.predecessors.of(node).iter().map(|&other| self.depths[other as usize].load(Ordering::Relaxed));
        self.depths[node].store(next_depth::<UNEVEN>(node, inputs.max().unwrap_or(0), self.zero), Ordering::Relaxed);
        for &successor in self.successors.of(node) {
            if self.waiting[successor as usize].fetch_sub(1, Ordering::AcqRel) == 1 {
                scope.spawn(move |scope| self.visit(successor as usize, scope));
            }
        }
    }
}
