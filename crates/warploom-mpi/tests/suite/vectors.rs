//! Partitions, vectors and reductions, against serial loops.

use warploom::prelude::*;
use warploom_mpi::{DistributedVector, Partition, Placed};
use warploom_testkit::assert_refused;

/// Has an accumulator that is not its result.
#[device]
struct Mean;

#[device]
impl Reducer<f64> for Mean {
    type Accumulator = (f64, u32);
    type Output = f64;

    fn identity() -> (f64, u32) {
        (0.0, 0)
    }

    fn lift(value: f64, _position: usize) -> (f64, u32) {
        (value, 1)
    }

    fn join(left: (f64, u32), right: (f64, u32)) -> (f64, u32) {
        (left.0 + right.0, left.1 + right.1)
    }

    fn finish(total: (f64, u32)) -> f64 {
        total.0 / total.1 as f64
    }
}

#[kernel]
fn same(x: &f64) -> f64 {
    *x
}

#[kernel]
fn at_index(#[index] i: usize) -> (u32, usize) {
    (1, i)
}

fn element(i: usize) -> f64 {
    ((i * 37 + 5) % 101) as f64 / 7.0 - 3.0
}

on_ranks! {
    fn reductions_match_one_process(world) {
        let uneven = Partition::from_count(world, [0, 700, 0, 13][world.rank()] + usize::from(world.size() == 1))?;
        for partition in [Partition::even(world, 2), Partition::even(world, 1001), uneven] {
            let whole: Vec<_> = (0..partition.len()).map(element).collect();
            let x = DistributedVector::from_fn(&partition, element)?;
            let (sum, square) = (whole.iter().sum::<f64>(), whole.iter().map(|x| x * x).sum::<f64>());
            let found = [x.reduce(Sum)?, world.reduce(same(&x), Mean)?, x.dot(&x)?, x.norm()?];
            for (found, expected) in found.into_iter().zip([sum, sum / whole.len() as f64, square, square.sqrt()]) {
                assert!((found - expected).abs() < 1e-12 * expected.abs(), "{found} is not {expected}");
                let (lowest, highest) = world.combine((found, found), (Min, Max))?;
                assert_eq!(lowest.to_bits(), highest.to_bits());
            }
            assert_eq!(x.reduce(Sum)?.to_bits(), found[0].to_bits());
            let highest = whole.iter().copied().fold(f64::MIN, f64::max);
            assert_eq!(Some(x.reduce(MaxAt)?.position), whole.iter().position(|&value| value == highest));

            let dealt = DistributedVector::scatter(&partition, world.is_root().then(|| (&whole).into()))?;
            assert_eq!(dealt.local().to_vec(world.stream())?, whole[partition.own()]);
            let gathered = x.gather()?;
            assert_eq!(gathered.as_ref().map(Array::as_slice).transpose()?, world.is_root().then_some(&whole[..]));
        }
        assert_eq!(DistributedVector::<f64>::zeros(&Partition::even(world, 0))?.reduce(Sum)?, 0.0);
        assert_eq!(world.combine(world.rank() as u32, MaxAt)?.position, world.size() - 1);
        let mut told = [world.rank(); 3];
        world.broadcast(&mut told, world.size() - 1)?;
        assert_eq!(told, [world.size() - 1; 3]);

        let huge = Partition::even(world, (5 << 32) + 1);
        let last = huge.own().end - 1;
        assert_eq!((world.combine(huge.own().len(), Sum)?, huge.owner(last)), (huge.len(), Some(world.rank())));
        assert_eq!(world.reduce(at_index().over(last..last + 1), Placed(MinAt))?.position, huge.of(0).end - 1);

        let (x, y) = (DistributedVector::filled(&Partition::even(world, 9), 1.0)?, Partition::even(world, 8));
        assert_refused(world.reduce(same(&x), MaxAt), "reduce with `Placed`");
        assert_refused(x.dot(&DistributedVector::zeros(&y)?), "the second vector is split at");
        assert_refused(DistributedVector::new(&y, Array::<f64>::zeros(9, world.stream())?), "but has 9");
    }
}
