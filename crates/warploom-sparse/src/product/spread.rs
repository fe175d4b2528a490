//! How a team's threads share the values of a task: a pure function of the block shape, the type and the device.

use warploom::prelude::*;

use super::schedule::Capacity;
use crate::Format;

/// The most blocks that a GPU's thread has in flight.
pub(super) const MOST_ROUNDS: usize = 12;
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
/// On a GPU a thread keeps one place in the band, and visits it in one block each *round*.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub threads: u32,
    /// The rows of a band, and the bands of a block. The last may be short.
    pub band: u32,
    pub bands: u32,
    /// The threads that share a row of a block, each taking every `lanes`-th value.
    pub lanes: u32,
    /// The blocks of a round.
    pub blocks: u32,
    pub rounds: u32,
    /// The distance in scratch between the partial sums of a band's neighbouring rows.
    pub pitch: u32,
}

/// The size of the fewest equal parts of `whole` that are at most `most`.
fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}

impl Spread {
    pub fn new(Format { block, layout, .. }: Format, value_bytes: usize, device: &Device) -> Self {
        let (rows, columns) = (block.rows(), block.columns());
        let pack = |threads, band, lanes, blocks, rounds, pitch| {
            let [threads, band, bands, lanes, blocks, rounds, pitch] =
                [threads, band, rows.div_ceil(band), lanes, blocks, rounds, pitch].map(|size: usize| size as u32);
            Self { threads, band, bands, lanes, blocks, rounds, pitch }
        };
        if device.is_cpu() {
            let band = rows.min(CPU_BAND);
            return pack(1, band, 1, (CPU_VALUES / (band * columns)).max(1), 1, 0);
        }
        let threads = 128;
        let (band, lanes, neighbours) = if layout == Order::RowMajor || rows == 1 {
            let lanes = even_part(columns, (columns / 8).clamp(8, threads));
            (even_part(rows, threads / lanes), lanes, lanes)
        } else {
            let band = even_part(rows, 32);
            (band, even_part(columns, (threads / band).min((columns / 8).max(8))), 1)
        };
        let (blocks, rounds) = (threads / (band * lanes), 8.min(128 / value_bytes));
        // This puts the rows that a wave writes together in different banks.
        let skew = BANKS.div_ceil(band).max(neighbours) % BANKS;
        pack(threads, band, lanes, blocks, rounds, (blocks * rounds * lanes).next_multiple_of(BANKS) + skew)
    }

    /// The most that a task may hold.
    pub fn capacity(&self, device: &Device) -> Capacity {
        let rows = if device.is_cpu() { CPU_VALUES / self.band as usize } else { self.bounds() - 1 };
        Capacity { rows, slots: (self.blocks * self.rounds) as usize }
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
