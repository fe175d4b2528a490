//! How a team's threads share the values of a task: a pure function of the block shape, the type and the device.

use warploom::prelude::*;

use super::schedule::Capacity;
use crate::Format;

/// The most blocks that a GPU's thread has in flight.
pub(super) const MOST_ROUNDS: usize = 8;
/// The threads of a team on a GPU, and about how many such teams a multiprocessor holds.
const THREADS: usize = 128;
const RESIDENT_TEAMS: usize = 8;
/// The most values that one load takes, and their most bytes.
pub(super) const LONGEST_PACK: usize = 4;
const PACK_BYTES: usize = 16;
/// The packs that a thread takes from one row of a block. More save instructions, but scatter a wave's loads.
const MOST_STEPS: usize = 5;
/// What a thread loads in one pass.
const BYTES_IN_FLIGHT: usize = 64;
/// What a thread leaves in scratch as partial sums.
const PARTIAL_BYTES: usize = 64;
/// The same where 8-byte values take several steps, which rely on the cache that scratch takes its room from.
const FEWER_PARTIAL_BYTES: usize = 48;
/// The most row offsets that a GPU's thread loads.
pub(super) const OFFSET_ROUNDS: usize = 2;
/// The values of a task on a CPU: enough to hide what a task costs, and few enough to stay in cache.
const CPU_VALUES: usize = 1 << 14;
/// The most rows of a band on a CPU.
const CPU_BAND: usize = 48;
/// The 8-byte words that scratch serves at once.
const BANKS: usize = 16;

/// A team takes one *band* of a task: the same rows of each of its blocks. Small blocks are a single band.
///
/// On a GPU a thread keeps one place in the band, and visits it in one block each *round*. It sums its share of that
/// row of the block, and leaves the partial sum in scratch.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub threads: u32,
    /// The rows of a band, and the bands of a block. The last may be short.
    pub band: u32,
    pub bands: u32,
    /// The neighbouring values of a row that a thread takes together.
    pub pack: u32,
    /// The threads that share a row of a block, each taking every `lanes`-th pack.
    pub lanes: u32,
    /// The blocks of a round.
    pub blocks: u32,
    /// The rounds of a *pass*, whose loads are in flight together, and the most passes of a task.
    pub rounds: u32,
    pub passes: u32,
    /// The distance in scratch between the partial sums of a band's neighbouring rows.
    pub pitch: u32,
}

/// The size of the fewest equal parts of `whole` that are at most `most`.
pub(super) fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}

impl Spread {
    /// For values of type `T`. A pack cannot be read from an x that the last block column `overhangs`.
    pub fn new<T: Field>(format: Format, overhangs: bool, device: &Device) -> Self {
        Self::for_sizes(format, [size_of::<T>(), size_of::<T::Wide>()], overhangs, device)
    }

    fn for_sizes(
        Format { block, layout, .. }: Format,
        [value_bytes, sum_bytes]: [usize; 2],
        overhangs: bool,
        device: &Device,
    ) -> Self {
        let (rows, columns) = (block.rows(), block.columns());
        let make = |band: usize, sizes: [usize; 7]| {
            let [threads, pack, lanes, blocks, rounds, passes, pitch] = sizes.map(|size| size as u32);
            Self {
                threads,
                band: band as u32,
                bands: rows.div_ceil(band) as u32,
                pack,
                lanes,
                blocks,
                rounds,
                passes,
                pitch,
            }
        };
        if device.is_cpu() {
            let band = rows.min(CPU_BAND);
            return make(band, [1, 1, 1, (CPU_VALUES / (band * columns)).max(1), 1, 1, 0]);
        }
        let by_rows = layout == Order::RowMajor || rows == 1;
        let suits = |pack: &usize| by_rows && !overhangs && columns % pack == 0 && pack * value_bytes <= PACK_BYTES;
        // Wide values gain only if a pack is a whole row.
        let gains = |&pack: &usize| value_bytes < 8 || pack == columns;
        let pack = [LONGEST_PACK, 2].into_iter().find(suits).filter(gains).unwrap_or(1);
        let (threads, wanted_lanes) = (THREADS, (columns / pack).div_ceil(MOST_STEPS));
        let (band, lanes, neighbours) = if by_rows {
            let lanes = wanted_lanes.min(threads);
            (even_part(rows, threads / lanes), lanes, lanes)
        } else {
            let band = even_part(rows, threads / 4);
            (band, wanted_lanes.min(threads / band), 1)
        };
        let blocks = threads / (band * lanes);
        let rounds = (BYTES_IN_FLIGHT / (value_bytes * pack) / (columns / pack).div_ceil(lanes)).clamp(1, MOST_ROUNDS);
        let partial_bytes =
            if value_bytes == 8 && columns / pack > lanes { FEWER_PARTIAL_BYTES } else { PARTIAL_BYTES };
        let passes = (partial_bytes / sum_bytes / rounds).max(1);
        // This puts the rows that a wave writes together in different banks.
        let skew = BANKS.div_ceil(band).max(neighbours) % BANKS;
        let pitch = (blocks * rounds * passes * lanes).next_multiple_of(BANKS) + skew;
        make(band, [threads, pack, lanes, blocks, rounds, passes, pitch])
    }

    /// The most that a task may hold. A small matrix gets fewer passes, so that it fills the device and ends sooner.
    pub fn capacity(&self, block_rows: usize, block_count: usize, device: &Device) -> Capacity {
        let (pass, bands) = ((self.blocks * self.rounds) as usize, self.bands as usize);
        if device.is_cpu() {
            return Capacity { rows: CPU_VALUES / self.band as usize, slots: pass, bands };
        }
        let teams = (device.limits().multiprocessors as usize * RESIDENT_TEAMS).div_ceil(bands);
        let wanted = (block_count / teams).max(2 * block_count / block_rows.max(1));
        Capacity { rows: self.bounds() - 1, slots: pass * wanted.div_ceil(pass).clamp(1, self.passes as usize), bands }
    }

    /// The scratch for partial sums.
    pub fn partials(&self) -> usize {
        (self.band * self.pitch) as usize
    }

    /// The scratch for the bounds of a task's rows.
    pub fn bounds(&self) -> usize {
        OFFSET_ROUNDS * self.threads as usize
    }
}
