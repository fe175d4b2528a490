//! A pass on the CPU, where one thread goes through each chunk in order.

use super::key::{DIGITS, Digit, SortKey};
use super::{Pairs, chunk_of};
use crate::Result;
use crate::prelude::*;

/// Fewer keys than this are not worth another thread.
const SHORTEST_CHUNK: usize = 1 << 14;
/// Chunks for each thread, so that one that is held up does not hold up the pass.
const CHUNKS_PER_THREAD: usize = 4;

#[kernel]
fn count_digits<K: SortKey>(
    #[index] chunk: usize,
    mut counts: Row<usize>,
    keys: View<K, 1>,
    length: usize,
    digit: Digit,
) {
    // Equal neighbours would otherwise wait for each other's increments.
    let mut tallies = [[0; DIGITS]; 2];
    for place in chunk_of(chunk, length, keys.len()) {
        tallies[place % 2][digit.of(keys[place])] += 1;
    }
    for digit in 0..DIGITS {
        counts[digit] = tallies[0][digit] + tallies[1][digit];
    }
}

/// # Safety
///
/// `starts` is the exclusive scan of this pass's counts.
#[kernel]
unsafe fn distribute<K: SortKey, V: Element, const VALUES: bool>(
    #[index] chunk: usize,
    starts: View<usize, 2>,
    keys: View<K, 1>,
    values: View<V, 1>,
    sorted_keys: Scatter<K>,
    sorted_values: Scatter<V>,
    length: usize,
    digit: Digit,
) {
    let mut next: [usize; DIGITS] = std::array::from_fn(|digit| starts[[digit, chunk]]);
    for from in chunk_of(chunk, length, keys.len()) {
        let key = keys[from];
        let to = &mut next[digit.of(key)];
        // SAFETY: the scan gave this chunk as many places for each digit as it has keys with that digit.
        unsafe {
            sorted_keys.write([*to], key);
            if VALUES {
                sorted_values.write([*to], values[from]);
            }
        }
        *to += 1;
    }
}

pub(super) fn chunk_length(count: usize) -> usize {
    count.div_ceil(rayon::current_num_threads() * CHUNKS_PER_THREAD).max(SHORTEST_CHUNK)
}

/// Moves the pairs, stably, into the order of one digit. `counts` has a column for each chunk of `length`.
pub(super) fn pass<K: SortKey, V: Element, const VALUES: bool>(
    from: &Pairs<K, V>,
    to: &mut Pairs<K, V>,
    digit: Digit,
    counts: &mut Array<usize, 2>,
    length: usize,
    stream: &Stream,
) -> Result<()> {
    count_digits(counts.view_mut().transposed(), &from.keys, length, digit).run(stream)?;
    super::scan_counts(counts, stream)?;
    // SAFETY: the counts have just been scanned.
    let launch = unsafe {
        distribute::<K, V, VALUES>(&*counts, &from.keys, &from.values, &mut to.keys, &mut to.values, length, digit)
    };
    launch.over(counts.shape()[1]).run(stream)
}
