//! Searches that go on from where the last one ended, so that a rising series of them costs little more than one.

use warploom::prelude::*;

use crate::SparseIndex;

/// The searches that one call of a kernel makes in turn.
pub(crate) const STRETCH: usize = 16;

/// As `items.partition_point(is_before)`, where that is at least `from`. It is quick if that is near, or `from` is zero.
#[device]
#[inline(always)]
pub(crate) fn partition_from<T: Element>(items: &[T], mut from: usize, is_before: impl Fn(T) -> bool) -> usize {
    let mut step = if from == 0 { items.len() + 1 } else { 1 };
    while from + step <= items.len() && is_before(items[from + step - 1]) {
        (from, step) = (from + step, 2 * step);
    }
    from + items[from..items.len().min(from + step - 1)].partition_point(|item| is_before(*item))
}

/// The row that holds a slot, which is `row` or a later one. The slot includes the offsets' base.
#[device]
#[inline(always)]
pub(crate) fn row_holding<I: SparseIndex>(slot: usize, row: usize, offsets: &[I]) -> usize {
    partition_from(offsets, row + (row > 0) as usize, |start| start.to_usize() <= slot) - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_start_gives_the_same_point() {
        let items: Vec<usize> = (0..20).collect();
        for point in 0..=items.len() {
            assert!((0..=point).all(|from| partition_from(&items, from, |item| item < point) == point));
        }
    }
}
