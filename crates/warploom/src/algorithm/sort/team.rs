//! A pass on a GPU, where a team sorts a tile by digit in scratch, so that its threads write side by side.
//!
//! Teams that run together have neighbouring tiles, and so complete each other's cache lines. Only the counting goes by
//! chunks of several tiles, which keeps the scan short.

use super::key::{DIGIT_BITS, DIGITS, Digit, SortKey};
use super::{Pairs, Passes, chunk_of, scan_counts};
use crate::prelude::*;
use crate::{Result, Thread, atomic};

/// Each thread of a team looks after one digit.
const THREADS: usize = DIGITS;
/// The most keys of a tile that one thread holds.
const MOST_ITEMS: usize = 24;
/// Scratch for a tile's keys and values.
const TILE_BYTES: usize = 48 << 10;
/// Enough chunks that the last ones to be counted leave little of the device idle.
const CHUNKS_PER_MULTIPROCESSOR: usize = 24;

/// The keys of a tile that one thread holds. A wave takes consecutive ones, and its lanes take them in turn.
#[device]
#[derive(Clone, Copy)]
struct Share {
    /// The place of its first item among all keys, and how many of the tile's lie at or after that.
    first: usize,
    left: i32,
    /// How far apart its items are.
    step: i32,
    items: usize,
    /// How many keys the tile has.
    present: usize,
}

#[device]
impl Share {
    #[inline(always)]
    fn new(thread: &Thread<'_>, tile: usize, items: usize, count: usize) -> Self {
        let (keys, step) = (chunk_of(tile, THREADS * items, count), thread.wave_width());
        let own = thread.wave() * step * items + thread.lane();
        let present = keys.end - keys.start;
        Self { first: keys.start + own, left: present as i32 - own as i32, step: step as i32, items, present }
    }

    #[inline(always)]
    fn has(self, item: usize) -> bool {
        item < self.items && item as i32 * self.step < self.left
    }

    /// Loads the items. Those past the tile's end are copies of its last.
    ///
    /// # Safety
    ///
    /// The tile lies within the array, and is not empty.
    #[inline(always)]
    unsafe fn load<T: Element>(self, array: View<T, 1>) -> [T; MOST_ITEMS] {
        // SAFETY: the caller's promise.
        unsafe {
            let stride = array.strides()[0];
            let first = (array.get_unchecked([0]) as *const T).wrapping_offset(self.first as isize * stride);
            let place = |item: usize| item.min(self.items - 1) as i32 * self.step;
            // In a whole tile the offsets are literals, and take no registers.
            if self.present == THREADS * self.items {
                std::array::from_fn(|item| *first.offset(place(item) as isize * stride))
            } else {
                std::array::from_fn(|item| *first.wrapping_offset(place(item).min(self.left - 1) as isize * stride))
            }
        }
    }
}

/// Counts each digit in a chunk, and for each tile how many of them its chunk has before it.
///
/// # Safety
///
/// The team has [`THREADS`] threads, and `tallies` a zero for each digit. `earlier` has a row for each tile of the keys.
#[kernel]
unsafe fn count_digits<K: SortKey>(
    #[index] mut team: Team,
    counts: Scatter<usize, 2>,
    earlier: Scatter<u32, 2>,
    tallies: Tile<u32>,
    keys: View<K, 1>,
    chunk_tiles: u32,
    digit: Digit,
    #[constant] items: usize,
) {
    let chunk = team.index();
    // SAFETY: each thread writes its own digit's place, for this chunk or its tiles. Barriers part reads of the tallies
    // from additions.
    unsafe {
        let tallies = tallies.address_unchecked([0]);
        team.threads(|thread| {
            let mut total = 0;
            for tile in chunk_of(chunk, chunk_tiles as usize, earlier.shape()[0]) {
                let share = Share::new(thread, tile, items, keys.len());
                let held = share.load(keys);
                *earlier.address_unchecked([tile, thread.id()]) = total;
                thread.barrier();
                for item in 0..MOST_ITEMS {
                    if share.has(item) {
                        atomic::add(tallies.add(digit.of(held[item])), 1);
                    }
                }
                thread.barrier();
                total = *tallies.add(thread.id());
            }
            *counts.address_unchecked([thread.id(), chunk]) = total as usize;
        });
    }
}

/// Adds the wave's keys to its tallies, and says how many with this lane's digit it had before this lane's.
///
/// # Safety
///
/// It is a meeting of the wave, whose tallies these are.
#[device]
#[inline(always)]
unsafe fn tally(thread: &Thread<'_>, tallies: *mut u32, digit: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        let mut unlike = 0;
        for bit in 0..DIGIT_BITS {
            // All ones if the bit is set, which compiles to less than a choice does.
            let spread = (digit << (31 - bit)) as i32 >> 31;
            unlike |= thread.ballot(spread < 0) ^ spread as u64;
        }
        let (width, lane) = (thread.wave_width(), thread.lane() as u32);
        let alike = !unlike & u64::MAX >> (64 - width);
        let below = (alike & ((1 << lane) - 1)).count_ones();
        let highest = if width == 64 { 63 - alike.leading_zeros() } else { 31 - (alike as u32).leading_zeros() };
        let earlier = if lane == highest { atomic::add(tallies.add(digit as usize), below + 1) } else { 0 };
        thread.shuffle(earlier, highest as usize) + below
    }
}

/// # Safety
///
/// There is a team for each tile. If there are several, `starts` is the exclusive scan of this pass's counts, and
/// `earlier` is from the same count. A team has [`THREADS`] threads, the stages `items` elements for each, `tallies` a
/// zeroed row for each wave, and `shifts` an element for each digit.
#[kernel]
unsafe fn distribute<K: SortKey, V: Element, const VALUES: bool>(
    #[index] mut team: Team<u32>,
    starts: View<usize, 2>,
    earlier: View<u32, 2>,
    keys: View<K, 1>,
    values: View<V, 1>,
    sorted_keys: Scatter<K>,
    sorted_values: Scatter<V>,
    staged_keys: Tile<K>,
    staged_values: Tile<V>,
    tallies: Tile<u32>,
    shifts: Tile<usize>,
    chunk_tiles: u32,
    digit: Digit,
    #[constant] items: usize,
) {
    let (tile, chunk) = (team.index() as usize, (team.index() / chunk_tiles.max(1)) as usize);
    // SAFETY: ranks within a tile are all different, as are the places that the scan gave it. A barrier follows each
    // step that writes scratch.
    unsafe {
        let (staged_keys, staged_values) = (staged_keys.address_unchecked([0]), staged_values.address_unchecked([0]));
        let (tallies, shifts) = (tallies.address_unchecked([0]), shifts.address_unchecked([0]));
        team.threads(|thread| {
            let (id, waves) = (thread.id(), THREADS / thread.wave_width());
            let (wave_tallies, digit_tallies) = (tallies.add(thread.wave() * DIGITS), tallies.add(id));
            let share = Share::new(thread, tile, items, keys.len());
            let held = share.load(keys);
            // Where the tile's first key with the digit `id` goes, unless it is the only tile.
            let start = (earlier.shape()[0] > 1)
                .then(|| *starts.get_unchecked([id, chunk]) + *earlier.get_unchecked([tile, id]) as usize);

            // Rank each key among those of its wave. Absent ones take the last digit, and so come last.
            let mut ranks = [0; MOST_ITEMS];
            for item in 0..MOST_ITEMS {
                if item < items {
                    let own_digit = if share.has(item) { digit.of(held[item]) } else { DIGITS - 1 } as u32;
                    ranks[item] = own_digit << 16 | tally(thread, wave_tallies, own_digit);
                }
            }
            let carried = VALUES.then(|| share.load(values));
            thread.barrier();

            // Turn each wave's tally of a digit into the rank in the tile of its first such key.
            let mut total = 0;
            for wave in 0..waves {
                total += *digit_tallies.add(wave * DIGITS);
            }
            let mut rank: u32 = thread.scan(Sum, total).0;
            *shifts.add(id) = start.map_or(0, |start| start.wrapping_sub(rank as usize));
            for wave in 0..waves {
                rank += std::mem::replace(&mut *digit_tallies.add(wave * DIGITS), rank);
            }
            thread.barrier();

            for item in 0..MOST_ITEMS {
                if item < items {
                    let rank = ((ranks[item] & 0xffff) + *wave_tallies.add((ranks[item] >> 16) as usize)) as usize;
                    *staged_keys.add(rank) = held[item];
                    if let Some(carried) = &carried {
                        *staged_values.add(rank) = carried[item];
                    }
                }
            }
            thread.barrier();

            let write = |rank: usize| {
                let key = *staged_keys.add(rank);
                let to = (*shifts.add(digit.of(key))).wrapping_add(rank);
                // Counts are stale if their launch was skipped for a fault that another host thread then cleared.
                let to = to.min(keys.len() - 1);
                *sorted_keys.address_unchecked([to]) = key;
                if VALUES {
                    *sorted_values.address_unchecked([to]) = *staged_values.add(rank);
                }
            };
            if share.present == THREADS * items {
                for item in 0..MOST_ITEMS {
                    if item < items {
                        write(item * THREADS + id);
                    }
                }
            } else {
                for rank in (id..share.present).step_by(THREADS) {
                    write(rank);
                }
            }
        });
    }
}

/// The tiles of one sort, and room for their counts.
pub(super) struct Tiled {
    /// How many keys of a tile each thread holds.
    items: usize,
    chunk_tiles: u32,
    /// By digit and chunk.
    counts: Array<usize, 2>,
    /// By tile and digit.
    earlier: Array<u32, 2>,
}

impl Passes for Tiled {
    fn new(count: usize, pair_bytes: usize, stream: &Stream) -> Result<Self> {
        let items = (TILE_BYTES / THREADS / pair_bytes).clamp(1, MOST_ITEMS);
        let tiles = count.div_ceil(THREADS * items);
        let chunks = stream.device().limits().multiprocessors as usize * CHUNKS_PER_MULTIPROCESSOR;
        // A chunk's tallies have 32 bits.
        let chunk_tiles = tiles.div_ceil(chunks).min(u32::MAX as usize / (THREADS * items));
        // SAFETY: each pass writes both before it reads them. After a fault, every launch is skipped.
        let (counts, earlier) = unsafe {
            let counts = Array::uninitialized([DIGITS, tiles.div_ceil(chunk_tiles)], stream)?;
            (counts, Array::uninitialized([tiles, DIGITS], stream)?)
        };
        Ok(Self { items, chunk_tiles: chunk_tiles as u32, counts, earlier })
    }

    fn pass<K: SortKey, V: Element, const VALUES: bool>(
        &mut self,
        from: &Pairs<K, V>,
        to: &mut Pairs<K, V>,
        digit: Digit,
        stream: &Stream,
    ) -> Result<()> {
        let Self { items, chunk_tiles, ref mut counts, ref mut earlier } = *self;
        let (chunks, tiles) = (counts.shape()[1], earlier.shape()[0]);
        if tiles > 1 {
            let tallies = Scratch::zeroed(DIGITS);
            // SAFETY: the sizes are those that the kernel asks for.
            let launch =
                unsafe { count_digits(&mut *counts, &mut *earlier, tallies, &from.keys, chunk_tiles, digit, items) };
            launch.over(chunks).team_size(THREADS).run(stream)?;
            scan_counts(counts, stream)?;
        }
        // SAFETY: the counts have just been scanned, the sizes are those that the kernel asks for, and it writes its
        // uninitialised scratch before reading it.
        let launch = unsafe {
            distribute::<K, V, VALUES>(
                &*counts,
                &*earlier,
                &from.keys,
                &from.values,
                &mut to.keys,
                &mut to.values,
                Scratch::uninitialized(THREADS * items),
                Scratch::uninitialized(if VALUES { THREADS * items } else { 1 }),
                Scratch::zeroed(THREADS / stream.device().limits().wave_width as usize * DIGITS),
                Scratch::uninitialized(DIGITS),
                chunk_tiles,
                digit,
                items,
            )
        };
        launch.over(tiles).team_size(THREADS).run(stream)
    }
}
