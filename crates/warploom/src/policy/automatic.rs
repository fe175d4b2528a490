//! The mapping that a launch gets when it names no policy. It is pure arithmetic on the launch and the device's limits.

use warploom_driver::Limits;

use super::Pattern;

const THREADS: u32 = 256;
/// An element this large fills much of a thread's registers, so few threads are resident. In small blocks, some of
/// them load while others compute.
const HEAVY_BYTES: usize = 256;
const HEAVY_THREADS: u32 = 64;
/// The widest load or store that a thread can make.
const PACK_BYTES: usize = 16;
/// Bytes of each array that a thread should have in flight, for memory to be kept busy.
pub(super) const IN_FLIGHT_BYTES: usize = 32;
/// How far a kernel's body may be unrolled, in operations.
pub(super) const UNROLLED_WORK: usize = 1024;
/// A reduction's blocks for each multiprocessor: enough to even out, and few enough for the last to merge quickly.
const REDUCTION_BLOCKS: u32 = 16;
/// One block folds this many tiles in less time than several take to merge their totals.
const LONE_BLOCK_TILES: usize = 3;

/// How a launch's arguments touch memory.
pub(crate) struct Traffic {
    /// In bytes, among the arguments that follow the index; zero if there are none.
    pub widest_element: usize,
    /// Whether there is one axis, and all arrays are elements that could be packed.
    pub only_elements: bool,
    /// How many of the arguments that follow the index are written.
    pub written: usize,
    /// The longest step that an element takes from one point to the next, in bytes.
    pub longest_step: usize,
    /// Whether they all step by one element, or stand still.
    pub contiguous: bool,
}

impl Traffic {
    /// Whether contiguous elements fill a pack each.
    pub fn has_elements_as_wide_as_packs(&self) -> bool {
        self.only_elements && self.contiguous && self.widest_element == PACK_BYTES
    }
}

/// How many neighbouring points a thread takes as one pack, and how many packs.
///
/// For a reduction this fixes the order of the sum, so there strides have no say.
pub(crate) fn points_per_thread(traffic: &Traffic, work: Option<usize>, pattern: Pattern) -> (usize, usize) {
    let budget = work.map_or(1, |work| 1 << (UNROLLED_WORK / work.max(1)).max(1).ilog2());
    let element = if traffic.widest_element == 0 { 8 } else { traffic.widest_element };
    let packs =
        traffic.widest_element > 0 && traffic.only_elements && (traffic.contiguous || pattern == Pattern::Reduce);
    let width = if packs { (PACK_BYTES / element).clamp(1, budget) } else { 1 };
    let items = match pattern {
        // More would only spread each moment's traffic over more pages, and take longer to compile.
        Pattern::ForEach if packs && element * width == PACK_BYTES && traffic.written <= 1 => 1,
        // The gaps between strided elements move with them.
        Pattern::ForEach if traffic.only_elements => {
            IN_FLIGHT_BYTES / traffic.longest_step.min(PACK_BYTES).max(element * width).next_power_of_two()
        }
        Pattern::ForEach => IN_FLIGHT_BYTES / element,
        _ => 2 * IN_FLIGHT_BYTES / (element * width),
    };
    (width, items.clamp(1, 8).min(budget / width))
}

pub(crate) fn default_threads(limits: &Limits) -> u32 {
    THREADS.min(limits.max_block)
}

/// A limit on the default block of a launch along one axis.
pub(crate) fn most_threads(traffic: &Traffic, pattern: Pattern) -> u32 {
    if pattern == Pattern::ForEach && traffic.widest_element >= HEAVY_BYTES { HEAVY_THREADS } else { u32::MAX }
}

/// The blocks that stride through a number of tiles.
pub(crate) fn capped_blocks(tiles: usize, threads: u32, pattern: Pattern, limits: &Limits) -> u32 {
    let mut most = limits.max_blocks(threads);
    if pattern == Pattern::Reduce {
        most = if tiles <= LONE_BLOCK_TILES { 1 } else { most.min(limits.multiprocessors * REDUCTION_BLOCKS) };
    }
    tiles.clamp(1, most as usize) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vectors(widest_element: usize, contiguous: bool) -> Traffic {
        let longest_step = if contiguous { widest_element } else { 2 * widest_element };
        Traffic { widest_element, only_elements: true, written: 1, longest_step, contiguous }
    }

    #[test]
    fn light_kernels_move_sixteen_bytes_at_a_time() {
        assert_eq!(points_per_thread(&vectors(2, true), Some(10), Pattern::ForEach), (8, 1));
        assert_eq!(points_per_thread(&vectors(8, true), Some(10), Pattern::ForEach), (2, 1));
        assert_eq!(points_per_thread(&vectors(8, false), Some(10), Pattern::ForEach), (1, 2));
    }

    #[test]
    fn only_heavy_elements_get_small_blocks() {
        let most = |bytes, pattern| most_threads(&vectors(bytes, true), pattern).min(THREADS);
        assert_eq!(
            [most(512, Pattern::ForEach), most(128, Pattern::ForEach), most(512, Pattern::Reduce)],
            [64, 256, 256]
        );
    }

    #[test]
    fn long_kernels_are_not_unrolled() {
        assert_eq!(points_per_thread(&vectors(2, true), None, Pattern::ForEach), (1, 1));
        assert_eq!(points_per_thread(&vectors(2, true), Some(5000), Pattern::Reduce), (1, 1));
    }

    #[test]
    fn a_reduction_is_mapped_alike_at_any_stride() {
        let mapping = |contiguous| points_per_thread(&vectors(4, contiguous), Some(10), Pattern::Reduce);
        assert_eq!(mapping(true), mapping(false));
    }
}
