//! The parts of a plan that concern a whole block: teams, and private copies of what is accumulated.

use warploom_codegen::skeleton::{Mapping, Tile};

use super::{Key, Plan, is_narrow, specialise};
use crate::Result;
use crate::device::Gpu;
use crate::launch::Call;
use crate::parameter::{CACHE_SLOTS, Placement, SCRATCH_ALIGNMENT, hint};
use crate::policy::Pattern;

/// A reduction's blocks for each multiprocessor: enough to even out teams of unequal work.
const REDUCTION_BLOCKS: u32 = 64;
/// The scratch of a block, past which copies would leave too few blocks resident.
const COPIED_BYTES: usize = 48 << 10;
/// What one array may take by being copied for several lanes.
const SPREAD_BYTES: usize = 26 << 10;
/// With a copy for each bank, no two lanes ever wait for each other.
const MOST_COPIES: usize = 32;
/// The bytes that a block may zero and merge for each point that it visits.
const BYTES_PER_POINT: usize = 4;

impl Plan {
    /// A block for each team, as far as the device and the policy allow.
    pub(super) fn for_teams(call: &mut Call<'_, '_>, gpu: &Gpu, threads: u32, pattern: Pattern) -> Result<Self> {
        let space = call.space;
        let mut most = u64::from(gpu.limits.max_blocks(threads));
        if let Some(policy) = call.policy.filter(|_| space.count > 0) {
            most = most.min(policy.grid((space.count as u64).saturating_mul(threads.into())).blocks);
        }
        if pattern == Pattern::Reduce {
            most = most.min((gpu.limits.multiprocessors * REDUCTION_BLOCKS).into());
        }
        let mapping = Mapping {
            rank: space.rank,
            order: space.order,
            narrow: is_narrow(call),
            width: 1,
            edges: false,
            items: 1,
            max_threads: threads,
            exact_threads: true,
            tile: Tile::FLAT,
        };
        let mut key = Key::new(gpu.id, mapping);
        for leaf in 0..call.arguments.operands.len() {
            specialise(call, leaf, 0, &mut key);
        }
        let (blocks, scratch_bytes) =
            (most.min(space.count as u64).max(1) as u32, call.arguments.sharing.scratch_bytes);
        Ok(Self { key, head: 0, blocks, threads, scratch_bytes: scratch_bytes as u32 })
    }

    /// Gives each block copies or caches of accumulated arrays, where they pay. Only for a pattern that calls `traverse`.
    #[inline]
    pub fn with_private_copies(mut self, call: &mut Call<'_, '_>) -> Self {
        if !call.arguments.sharing.copyable.is_empty() {
            self.place_copies(call);
        }
        self
    }

    fn place_copies(&mut self, call: &mut Call<'_, '_>) {
        let limits = call.stream.device().limits();
        // Each block pays for its copies once, so there are no more blocks than run at a time.
        let resident = limits.resident_blocks(self.threads);
        let blocks = if call.policy.is_some() { self.blocks } else { self.blocks.min(resident) };
        // A call with loops may add any number of times.
        let affordable =
            call.instance.work.map_or(usize::MAX, |_| call.space.count / blocks as usize * BYTES_PER_POINT);
        // Half is left for the skeleton's own shared variables.
        let room = COPIED_BYTES.min(limits.max_scratch_bytes as usize / 2);
        for copyable in call.arguments.sharing.copyable.clone() {
            let (start, whole) = (self.scratch_bytes as usize, copyable.length * copyable.element_bytes);
            let free = room.saturating_sub(start).min(affordable);
            let copies = 1 << (free.min(SPREAD_BYTES) / whole.max(1)).clamp(1, MOST_COPIES).ilog2();
            let cache = CACHE_SLOTS * (size_of::<usize>() + copyable.element_bytes);
            let (hint, bytes) = if whole <= free { (hint::COPIED, whole * copies) } else { (hint::CACHED, cache) };
            if (1..=free).contains(&bytes) {
                call.arguments.place(copyable, Placement { offset: start as u32, copies: copies as u32 });
                self.key.hints[copyable.leaf] |= hint;
                self.scratch_bytes = (start + bytes).next_multiple_of(SCRATCH_ALIGNMENT) as u32;
                self.blocks = blocks;
            }
        }
    }
}
