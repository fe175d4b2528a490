//! Running a graph: again and again, recorded, with few blocks, with faults, and with every kind of result.

use warploom::Result;
use warploom::prelude::*;
use warploom_testkit::{is_slow, on_every_device};

use super::{Host, WAYS, Way, by_element, by_row, mix};
use crate::assert_fails;

/// Three layers that are wider than a block, and then a narrow tail.
fn layers() -> Host {
    Host::rising(960, |node| match node {
        0..300 => Vec::new(),
        300..900 => vec![node - 300, node / 300 * 300 - 1 - node % 300],
        _ => vec![node - 1, node - 500],
    })
}

#[kernel]
fn sum_modulo((sum, inputs): (&mut u32, Inputs<u32>)) {
    *sum = if inputs.is_empty() { 1 } else { inputs.fold(0, |sum, input| sum + input) % 1000 };
}

#[kernel]
fn fails_by_element(#[index] node: usize, (own, inputs): (&mut u64, Inputs<u64>), culprit: usize) {
    let last = if node == culprit { inputs.get(inputs.len()) } else { 1 };
    *own = inputs.fold(last, |total, input| total.max(input));
}

#[kernel]
fn fails_by_thread(#[index] node: usize, own: &mut u64, culprit: usize) {
    assert!(node != culprit, "node {node} is broken");
    *own = 1;
}

#[kernel]
fn fails_by_team(#[index] mut team: Team, mut own: Tile<u64>, culprit: usize) {
    let node = team.index();
    team.each(&mut own, |_, x| {
        assert!(node != culprit, "node {node} is broken");
        *x = 1;
    });
}

/// Takes the next number, and checks that its predecessors have taken lower ones.
#[kernel]
fn take_turn(#[index] node: usize, (turn, inputs): (&mut u32, Inputs<u32>), next: Atomics<u32>, seen: Atomics<u32>) {
    *turn = next.add(0, 1) + 1;
    for input in 0..inputs.len() {
        assert!(seen.load(inputs.node(input)) == inputs.get(input) && inputs.get(input) < *turn);
    }
    seen.store(node, *turn);
}

#[kernel]
fn two_results(
    #[index] node: u64,
    (small, smalls): (&mut u8, Inputs<u8>),
    (large, larges): (&mut [u64; 5], Inputs<[u64; 5]>),
) {
    *small = smalls.fold(0, |deepest, input| deepest.max(input)) + 1;
    *large = [larges.fold(node, |total, input| mix(total, input[4])); 5];
}

type Padded = (u8, f64, bool);

#[kernel]
fn padded((own, inputs): (&mut Padded, Inputs<Padded>)) {
    *own = inputs.fold((1, 0.5, false), |total, input| (input.0 + 1, total.1 + input.1, !input.2));
}

/// Each element of a tile is the sum of the last elements of its inputs, plus one.
#[kernel]
fn corners(#[index] mut team: Team, (mut own, inputs): (Tile<u32, 2>, InputViews<u32, 2>)) {
    let last = |input: usize| {
        let tile = inputs.get(input);
        tile[[tile.shape()[0] - 1, tile.shape()[1] - 1]]
    };
    let sum = team.reduce(inputs.len(), Sum, last);
    team.each(&mut own, |_, x| *x = sum + 1);
}

#[kernel]
fn slow(#[index] node: u64, (own, inputs): (&mut u64, Inputs<u64>), culprit: u64) {
    let result = inputs.fold(node, |total, input| mix(total, input));
    assert!((0..3000).fold(result, |total, step| mix(total, step)) != result && node != culprit);
    *own = result;
}

on_every_device! {
    fn diamonds_in_series_lose_no_node(stream: &Stream) -> Result<()> {
        let host = Host::rising(601, |node| match node % 3 {
            0 if node == 0 => Vec::new(),
            0 => vec![node - 1, node - 2],
            side => vec![node - side],
        });
        let (graph, mut sums) = (host.build(stream)?, Array::zeros(601, stream)?);
        for _ in 0..if is_slow(stream) { 10 } else { 1000 } {
            sums.fill(0, stream)?;
            sum_modulo(&mut sums).over_graph(&graph).run(stream)?;
            assert_eq!(sums.at(600)?.get(stream)?, 376);
        }
        Ok(())
    }

    fn a_recording_outlives_its_graph(stream: &Stream) -> Result<()> {
        let (host, mut salt) = (layers(), Scalar::new(0, stream)?);
        let (mut elements, mut rows) = (Array::zeros(960, stream)?, Array::zeros([960, 2], stream)?);
        let graph = host.build(stream)?;
        let recording = stream.record(|stream| {
            by_element(&mut elements, &salt).over_graph(&graph).run(stream)?;
            by_row(&mut rows, &salt).over_graph(&graph).run(stream)
        })?;
        drop(graph);
        for round in 1..4 {
            salt.fill(round, stream)?;
            recording.replay()?;
            assert_eq!(elements.to_vec(stream)?, host.results(round));
            assert_eq!(rows.view().indexed::<1>(1, 0)?.to_vec(stream)?, host.results(round));
        }
        Ok(())
    }

    fn one_block_is_enough(stream: &Stream) -> Result<()> {
        let (host, capped) = (layers(), &GridStride::new(64, 1).on(stream)?);
        let graph = host.build(capped)?;
        WAYS.iter().try_for_each(|way| way.check(&way.launch(&graph, 3, capped)?, &host, 3, stream))
    }

    fn a_fault_ends_the_launch_and_spares_the_next(stream: &Stream) -> Result<()> {
        let host = layers();
        let graph = host.build(stream)?;
        for culprit in [299, 905] {
            for way in WAYS {
                let mut done = Array::zeros(960, stream)?;
                let (launched, cause) = match way {
                    Way::Element => (fails_by_element(&mut done, culprit).over_graph(&graph).run(stream), "out of bounds"),
                    Way::Row => (fails_by_thread(&mut done, culprit).over_graph(&graph).run(stream), "is broken"),
                    Way::Team => (fails_by_team(done.tiles(1), culprit).team_size(64).over_graph(&graph).run(stream), "is broken"),
                };
                assert_fails(launched.and_then(|()| stream.synchronize()), &[cause, "running.rs"]);
                assert_eq!(done.at(959)?.get(stream)?, 0, "the last node waits for the faulty one");
                way.check(&way.launch(&graph, 1, stream)?, &host, 1, stream)?;
            }
        }
        Ok(())
    }

    fn a_node_sees_all_that_its_predecessors_wrote(stream: &Stream) -> Result<()> {
        let (mut turns, mut seen) = (Array::zeros(960, stream)?, Array::zeros(960, stream)?);
        let mut next = Array::zeros(1, stream)?;
        take_turn(&mut turns, &mut next, &mut seen).over_graph(&layers().build(stream)?).run(stream)?;
        assert_eq!(next.to_vec(stream)?, [960]);
        Ok(())
    }

    fn results_may_be_of_any_size_and_number(stream: &Stream) -> Result<()> {
        let host = layers();
        let (mut small, mut large) = (Array::zeros(960, stream)?, Array::zeros(960, stream)?);
        two_results(&mut small, &mut large).over_graph(&host.build(stream)?).run(stream)?;
        assert_eq!(small.at(959)?.get(stream)?, 63);
        assert_eq!(large.at(959)?.get(stream)?, [host.results(0)[959]; 5]);

        let (chain, mut mixed) = (WorkGraph::from_edges(3, &[[2, 1], [1, 0]], stream)?, Array::zeros(3, stream)?);
        padded(&mut mixed).over_graph(&chain).run(stream)?;
        assert_eq!(mixed.to_vec(stream)?, [(3, 1.5, false), (2, 1.0, true), (1, 0.5, false)]);
        Ok(())
    }

    fn tiles_are_nodes_in_row_major_order_and_clipped(stream: &Stream) -> Result<()> {
        let graph = WorkGraph::from_edges(4, &[[3, 2], [3, 1], [1, 0], [2, 0]], stream)?;
        let mut x = Array::zeros_in([3, 4], Order::ColumnMajor, stream)?;
        corners(x.tiles([2, 3])).team_size(64).over_graph(&graph).run(stream)?;
        assert_eq!(x.to_vec(stream)?, [5, 5, 5, 2, 5, 5, 5, 2, 2, 2, 2, 1]);
        Ok(())
    }
}

/// Slow nodes go to several threads one at a time, and a level of many quick ones in pieces.
#[test]
fn the_cpu_shares_a_graph_among_threads() -> Result<()> {
    let (stream, pool) = (&Device::cpu().stream()?, rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap());
    let (host, wide) = (layers(), Host::rising(90_000, |node| node.checked_sub(30_000).into_iter().collect()));
    let (graph, wide_graph) = (host.build(stream)?, wide.build(stream)?);
    pool.install(|| {
        for round in 0..5 {
            let mut results = Array::zeros(960, stream)?;
            assert_fails(slow(&mut results, 299).over_graph(&graph).run(stream), &["slow"]);
            slow(&mut results, u64::MAX).over_graph(&graph).run(stream)?;
            assert_eq!(results.to_vec(stream)?, host.results(0));
            Way::Row.check(&Way::Row.launch(&wide_graph, round, stream)?, &wide, round, stream)?;
        }
        Ok(())
    })
}
