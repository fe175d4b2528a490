//! The skeleton that scans a kernel's results in a single pass, and the arithmetic that cuts them into tiles.

use super::writer::Writer;
use super::{Generated, Kernel, reducer};
use crate::Program;

/// The height of the tree of totals: enough for 2^32 tiles.
const LEVELS: usize = 7;
/// The static shared memory that every GPU has, less the skeleton's few words and its padding.
const SHARED_BYTES: usize = 47 << 10;
/// What a tile takes of it, so that several blocks fit a multiprocessor.
const TILE_BYTES: usize = 31 << 10;
/// The most points in a tile of small accumulators.
const TILE_POINTS: usize = 31 * 256;
/// A tile starts on a whole pack of points.
const WIDEST_PACK: usize = 16;
/// Tiles stay short until each multiprocessor has this many.
const TILES_PER_MULTIPROCESSOR: usize = 4;

/// How a scan's points are cut into tiles, and each tile into one run for each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ScanTiles {
    /// How many tiles; at least one.
    pub tiles: u64,
    points: u32,
    run: u32,
}

impl ScanTiles {
    /// How many accumulators a block can stage. Zero if they are too large for a block of so many threads.
    pub fn capacity(accumulator_bytes: usize, threads: u32) -> usize {
        let bytes = accumulator_bytes.max(1);
        let totals = threads.next_power_of_two().max(256) as usize / 32 + LEVELS;
        let fitting = (SHARED_BYTES / bytes).saturating_sub(totals).min(TILE_BYTES / bytes).min(TILE_POINTS);
        fitting / WIDEST_PACK * WIDEST_PACK
    }

    /// Tiles `count` points. If calls are `quick`, one block takes all that it can hold, and so waits for no other.
    pub fn new(count: usize, capacity: usize, threads: u32, multiprocessors: u32, quick: bool) -> Self {
        let threads = threads as usize;
        let wanted = if quick && count <= capacity { 1 } else { multiprocessors as usize * TILES_PER_MULTIPROCESSOR };
        let longest = ((capacity / threads).max(1) - 1) | 1;
        let run = (count.div_ceil(wanted * threads) | 1).min(longest);
        let points = (run * threads).min(capacity);
        Self { tiles: count.div_ceil(points).max(1) as u64, points: points as u32, run: run as u32 }
    }

    /// The 64-bit words in which its tiles publish their totals.
    pub fn state_words(&self, accumulator_bytes: usize) -> usize {
        (self.tiles + self.tiles / 31) as usize * accumulator_bytes.div_ceil(4).max(1)
    }
}

/// Writes it, for a reducer's `identity`, `lift`, `join` and `finish` and a [`ScanTiles::capacity`].
///
/// Its fields are a [`ScanTiles`] and then 64-bit words: the address of the state and its number of words after the
/// first; the address and stride of the results; whether they are inclusive, and whether the total follows them; and the
/// total's address, which may be null, with a ticket if that is a slot. The state starts as zeros, and only scans use it.
pub fn scan(kernel: &Kernel<'_>, functions: [&Program; 4], capacity: usize) -> Generated {
    let fields = "u64 tiles;\n    u32 tile_points, run;\n    u64* state;\n    u64 state_words;\n    void* results;\n    \
                  i64 stride;\n    u64 inclusive, appends;\n    void* total;\n    u64 ticket;";
    let mut writer = Writer::new(kernel, fields);
    let reducer = reducer::declare(&mut writer, kernel, functions);
    let constants = format!("constexpr u32 CAPACITY = {capacity}, LEVELS = {LEVELS};\n\n");
    writer.finish("_scan", &(reducer + &constants + include_str!("scan.hpp")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_the_points_and_fit_their_block() {
        for (bytes, threads) in [(0, 256), (1, 32), (4, 256), (8, 256), (8, 1024), (24, 96), (1024, 256)] {
            let capacity = ScanTiles::capacity(bytes, threads);
            for count in [0, 1, 255, capacity, capacity + 1, 1_000_003, 1 << 33] {
                let ScanTiles { tiles, points, run } = ScanTiles::new(count, capacity, threads, 132, true);
                assert!(points as usize <= capacity && points <= run * threads && run % 2 == 1 && points % 16 == 0);
                assert_eq!(tiles as usize, count.div_ceil(points as usize).max(1));
            }
        }
    }

    #[test]
    fn only_quick_calls_share_one_block() {
        let tiles = |quick| ScanTiles::new(3000, ScanTiles::capacity(8, 256), 256, 132, quick).tiles;
        assert_eq!((tiles(true), tiles(false)), (1, 12));
    }
}
