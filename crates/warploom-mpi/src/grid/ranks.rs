//! Chooses how many ranks lie along each axis.

use super::GridOptions;

/// What exchanging a cell costs, in updates of one.
const GHOST_COST: f64 = 3.0;
/// The same across the last axis, where each cell of a face has a cache line to itself.
const STRIDED_GHOST_COST: f64 = 12.0;

/// Of the ways to factor `size` that the options allow, the one that leaves the busiest rank least to do.
pub(super) fn choose<const N: usize>(shape: [usize; N], options: &GridOptions<N>, size: usize) -> Option<[usize; N]> {
    let divisors: Vec<_> = (1..=size).rev().filter(|&divisor| size.is_multiple_of(divisor)).collect();
    let mut ways = vec![([1; N], size)];
    for (axis, &wanted) in options.ranks.iter().enumerate() {
        let extend = |(ranks, left): ([usize; N], usize)| {
            let fits = move |&&count: &&usize| left.is_multiple_of(count) && (wanted == 0 || wanted == count);
            divisors.iter().filter(fits).map(move |&count| {
                (std::array::from_fn(|other| if other == axis { count } else { ranks[other] }), left / count)
            })
        };
        ways = ways.into_iter().flat_map(extend).collect();
    }
    let cost = |ranks: &[usize; N]| {
        let extent = |axis: usize| shape[axis].div_ceil(ranks[axis]).max(1) as f64;
        let faces = (0..N).map(|axis| {
            let sides = if options.periodic[axis] && ranks[axis] > 1 { 2 } else { (ranks[axis] - 1).min(2) };
            let weight = if axis + 1 == N { STRIDED_GHOST_COST } else { GHOST_COST };
            weight * (sides * options.ghosts[axis]) as f64 / extent(axis)
        });
        (0..N).map(extent).product::<f64>() * (1.0 + faces.sum::<f64>())
    };
    let whole = ways.into_iter().filter(|&(_, left)| left == 1).map(|(ranks, _)| ranks);
    whole.min_by(|left, right| cost(left).total_cmp(&cost(right)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_axes_are_cut_first_and_the_last_one_last() {
        let free = GridOptions::default();
        assert_eq!(choose([512; 3], &free, 16), Some([4, 4, 1]));
        assert_eq!(choose([2, 2, 9000], &free, 7), Some([1, 1, 7]));
        assert_eq!(choose([512; 3], &GridOptions { ranks: [1, 0, 3], ..free }, 12), Some([1, 4, 3]));
        assert_eq!(choose([512; 3], &GridOptions { ranks: [5, 0, 0], ..free }, 12), None);
    }
}
