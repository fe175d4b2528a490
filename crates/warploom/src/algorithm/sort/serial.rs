//! A pass on the CPU, where one thread goes through each chunk in order.

use super::key::{DIGITS, Digit, SortKey};
use super::{Pairs, Passes, chunk_of, scan_counts};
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

/// The chunks of one sort, and room for their counts.
pub(super) struct Chunked {
    length: usize,
    /// By digit and chunk.
    counts: Array<usize, 2>,
}

impl Passes for Chunked {
    fn new(count: usize, _pair_bytes: usize, stream: &Stream) -> Result<Self> {
        let length = count.div_ceil(rayon::current_num_threads() * CHUNKS_PER_THREAD).max(SHORTEST_CHUNK);
        Ok(Self { length, counts: Array::zeros([DIGITS, count.div_ceil(length)], stream)? })
    }

    fn pass<K: SortKey, V: Element, const VALUES: bool>(
        &mut self,
        from: &Pairs<K, V>,
        to: &mut Pairs<K, V>,
        digit: Digit,
        stream: &Stream,
    ) -> Result<()> {
        let Self { length, ref mut counts } = *self;
        count_digits(counts.view_mut().transposed(), &from.keys, length, digit).run(stream)?;
        scan_counts(counts, stream)?;
        // SAFETY: the counts have just been scanned.
        let launch = unsafe {
            distribute::<K, V, VALUES>(&*counts, &from.keys, &from.values, &mut to.keys, &mut to.values, length, digit)
        };
        launch.over(counts.shape()[1]).run(stream)
    }
}
