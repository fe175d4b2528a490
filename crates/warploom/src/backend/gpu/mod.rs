//! The GPU back end: maps a launch's points to threads, finds the kernel compiled for that mapping, and queues it.

mod team;
mod tiles;
mod variants;

use std::sync::Arc;

use warploom_codegen::Program;
use warploom_codegen::skeleton::{self, Axis, Generated, LeafKind, Mapping, Tile, hint};
use warploom_driver::{Command, Launch};

pub(crate) use variants::{Variant, Variants};

use crate::Result;
use crate::launch::Call;
use crate::parameter::{Ownership, Role, hint as view};
use crate::policy::{self, Pattern, Traffic};
use crate::stream::Allocation;
use variants::Key;

/// Written packs start on a multiple of this, which is what one wave stores at a time.
const RUN_BYTES: usize = 512;
/// Launches with fewer points count them in 32 bits, with room for a grid's stride past the end.
const NARROW_POINTS: usize = 1 << 30;

/// Writes a pattern's source, given the programs of its helpers.
pub(crate) type Generate<'a> = &'a dyn Fn(&skeleton::Kernel<'_>, &[Program]) -> Generated;

/// How one launch runs.
pub(crate) struct Plan {
    key: Key,
    /// Points before the first whole pack; or with tiles, their lead.
    head: usize,
    pub blocks: u32,
    pub threads: u32,
    /// The dynamic shared memory of each block.
    pub scratch_bytes: u32,
}

impl Plan {
    pub fn new(call: &mut Call<'_, '_>, pattern: Pattern) -> Result<Self> {
        let Some(gpu) = call.stream.device().gpu() else {
            return Err(call
                .instance
                .refusal(format_args!("the CPU runs it as rustc compiled it, so it has no report")));
        };
        if let Some(threads) = call.team_size {
            return Self::for_teams(call, gpu, threads as u32, pattern);
        }
        let space = call.space;
        let policy = call.policy.filter(|_| space.count > 0 && call.arrangement.tiles.is_none());
        let bounds = call.arrangement.tiles.and_then(|tiles| tiles.bounds);
        let traffic = traffic(call);
        let most = if space.rank == 1 { policy::most_threads(&traffic, pattern) } else { u32::MAX };
        let preferred =
            policy::default_threads(&gpu.limits).min(most).min(bounds.map_or(u32::MAX, |bounds| 1 << bounds.0.ilog2()));
        let mut tile = if policy.is_some() { Tile::FLAT } else { tiles::choose(call, pattern, preferred)? };
        let (width, items) = match policy {
            Some(_) => (1, 1),
            None if tile.is_flat() => policy::points_per_thread(&traffic, call.instance.work, pattern),
            None => (1, tile.points()),
        };
        let packed = width > 1 || (policy.is_none() && tile.is_flat() && traffic.has_elements_as_wide_as_packs());
        let head = match pattern {
            Pattern::ForEach if packed => head(call).min(space.count),
            Pattern::ForEach if !tile.is_flat() => tiles::lead(call, &tile),
            _ => 0,
        };
        let (blocks, threads) = match policy {
            Some(policy) => policy::chosen_grid(policy, space.count, pattern, call.stream.device())
                .map_err(|error| call.instance.explain(error))?,
            None => {
                let (tiles, threads) = match tile.is_flat() {
                    true => (((space.count - head) / width).div_ceil(preferred as usize * items), preferred),
                    false => {
                        (tile.spans(&space.ordered_extents(), head).map(|span| span.tiles).product(), tile.threads())
                    }
                };
                // With a block of their own, the points around the whole packs do not wait for a tile.
                let ragged =
                    pattern == Pattern::ForEach && ((packed && head > 0) || !space.count.is_multiple_of(width));
                (policy::capped_blocks(tiles + usize::from(ragged), threads, pattern, &gpu.limits), threads)
            }
        };
        tile.unguarded = call.arrangement.proven && items > 1;
        // The compiler is told the true block, so smaller blocks need more of them to leave as few registers.
        tile.min_blocks = bounds.map_or(0, |(most, blocks)| (blocks * most / threads).min(blocks.max(16)) as u16);
        let max_threads = match policy {
            Some(_) => threads.next_power_of_two().max(256).min(gpu.limits.max_block),
            None => threads,
        };
        let (rank, order, narrow, exact_threads) = (space.rank, space.order, is_narrow(call), policy.is_none());
        let edges = width > 1 || (packed && head > 0);
        let mapping = Mapping { rank, order, narrow, width, edges, items, max_threads, exact_threads, tile };
        let mut key = Key::new(gpu.id, mapping);
        for leaf in 0..call.arguments.operands.len() {
            specialise(call, leaf, head, &mut key);
        }
        Ok(Self { key, head, blocks, threads, scratch_bytes: 0 })
    }

    /// The compiled kernel. `options` tells apart the sources that `generate` can write for one instance.
    pub fn compile(&mut self, call: &Call<'_, '_>, options: u32, generate: Generate<'_>) -> Result<&'static Variant> {
        self.key.options = options;
        let variant = call.instance.variants.get(call, &mut self.key, generate)?;
        if self.threads > variant.kernel.max_threads {
            let (threads, limit, registers) =
                (self.threads, variant.kernel.max_threads, variant.kernel.resources.registers);
            let reason =
                format_args!("with {registers} registers a thread, its blocks hold {limit} threads, not {threads}");
            return Err(call.instance.refusal(reason));
        }
        call.check_scratch(variant.kernel.max_scratch_bytes)?;
        Ok(variant)
    }

    /// Queues or records the launch.
    ///
    /// # Safety
    ///
    /// `variant` came from this plan, and `fields` are those that its pattern declared. They lead only to declared
    /// arrays, to `scratch` and to the stream's slots.
    pub unsafe fn launch<Fields: Copy>(
        &self,
        call: &mut Call<'_, '_>,
        variant: &'static Variant,
        fields: Fields,
        scratch: Option<Arc<Allocation>>,
    ) -> Result<()> {
        let (gpu, space) = (call.stream.gpu_queue(), &call.space);
        call.arguments.append(gpu.channel.status(variant, call.unconditional)?);
        call.arguments.append([space.count, self.head]);
        for (step, &axis) in space.order[..space.rank].iter().enumerate() {
            // Nothing is divided by the slowest axis.
            let extent = if step + 1 < space.rank { space.extent[axis as usize] } else { 1 };
            call.arguments.append(Axis::new(space.lower[axis as usize] as i64, extent as u64, self.key.mapping.narrow));
        }
        let Mapping { tile, narrow, .. } = &self.key.mapping;
        if !tile.is_flat() {
            let mut tiles = 1;
            for span in tile.spans(&space.ordered_extents(), self.head) {
                call.arguments.append(span.axis(*narrow));
                call.arguments.append(span.points);
                tiles *= span.tiles;
            }
            call.arguments.append(tiles);
        }
        call.arguments.append(fields);
        let launch = Launch {
            function: variant.kernel.function,
            grid: self.blocks,
            block: self.threads,
            scratch_bytes: self.scratch_bytes,
            arguments: call.arguments.bytes(),
        };
        // SAFETY: the skeleton reaches what the leaves declared, the stream's status, and the caller's fields.
        unsafe { call.stream.submit(&Command::Launch(launch), &call.arguments.uses, variant.effects, scratch) }
    }
}

/// The element size and the innermost stride of a leaf that is an element of an array.
fn element(call: &mut Call<'_, '_>, leaf: usize) -> Option<(usize, isize)> {
    match call.arguments.operands[leaf].role {
        Role::Follows(follower) if follower.owns == Ownership::Element => {
            Some((follower.element_bytes, call.arguments.follow(leaf).strides[call.space.fastest_axis()]))
        }
        _ => None,
    }
}

fn traffic(call: &mut Call<'_, '_>) -> Traffic {
    let mut traffic = Traffic {
        widest_element: 0,
        only_elements: call.space.rank == 1,
        written: 0,
        longest_step: 0,
        contiguous: true,
    };
    for leaf in 0..call.arguments.operands.len() {
        let role = call.arguments.operands[leaf].role;
        if let Role::Follows(follower) = role {
            traffic.widest_element = traffic.widest_element.max(follower.element_bytes);
            traffic.written += usize::from(follower.writes);
        }
        match element(call, leaf) {
            Some((bytes, stride)) => {
                traffic.only_elements &= bytes.is_power_of_two();
                traffic.longest_step = traffic.longest_step.max(bytes.saturating_mul(stride.unsigned_abs()));
                traffic.contiguous &= stride == 0 || stride == 1;
            }
            None => traffic.only_elements &= matches!(role, Role::Value),
        }
    }
    traffic
}

/// The address of an element leaf at the point with a given number, in a space of rank 1 and at unit stride.
fn address_at(call: &mut Call<'_, '_>, leaf: usize, element_bytes: usize, position: usize) -> usize {
    call.arguments.follow(leaf).pointer.addr() + (call.space.lower[0] as usize + position) * element_bytes
}

/// The first leaf that follows the index and is written.
fn first_written(call: &Call<'_, '_>) -> Option<usize> {
    let writes = |role| matches!(role, Role::Follows(follower) if follower.writes);
    call.arguments.operands.iter().position(|operand| writes(operand.role))
}

/// How many points bring the first written array to a multiple of [`RUN_BYTES`].
fn head(call: &mut Call<'_, '_>) -> usize {
    let Some(leaf) = first_written(call) else { return 0 };
    let Some((bytes, 1)) = element(call, leaf) else { return 0 };
    address_at(call, leaf, bytes, 0).wrapping_neg() % RUN_BYTES / bytes
}

fn is_narrow(call: &Call<'_, '_>) -> bool {
    let space = &call.space;
    let fits =
        |axis: usize| space.lower[axis] >= 0 && space.lower[axis] as usize + space.extent[axis] <= i32::MAX as usize;
    let mut followers = call.arguments.operands.iter().filter(|operand| matches!(operand.role, Role::Follows(_)));
    space.count < NARROW_POINTS
        && (0..space.rank).all(fits)
        && followers.all(|operand| operand.hint & view::NARROW != 0)
}

/// Adds to the key what the compiled kernel may assume about a leaf.
fn specialise(call: &mut Call<'_, '_>, leaf: usize, head: usize, key: &mut Key) {
    let operand = call.arguments.operands[leaf];
    let hint = match (element(call, leaf), &call.instance.leaves[leaf].kind) {
        (Some((bytes @ 17.., stride)), _) => {
            let aligned = (bytes | call.arguments.follow(leaf).pointer.addr()).is_multiple_of(16);
            u8::from(stride == 1) * hint::UNIT + u8::from(aligned) * hint::ALIGNED
        }
        (Some((bytes, 1)), _) => {
            let (pack, address) = (bytes * key.mapping.width, address_at(call, leaf, bytes, head));
            match pack {
                4 | 8 | 16 if key.mapping.rank == 1 && address.is_multiple_of(pack) => hint::UNIT | hint::PACKED,
                8 | 16 if key.mapping.rank == 1 && bytes == 2 && address.is_multiple_of(4) => hint::UNIT | hint::WORDS,
                16 if key.mapping.rank == 1 && bytes == 2 && address % 4 == 2 => hint::UNIT | hint::INNER_WORDS,
                _ => hint::UNIT,
            }
        }
        (Some(_), _) => 0,
        (None, LeafKind::Value(ty)) if operand.hint == hint::CONSTANT => {
            let bytes = skeleton::dense_size(ty).map(|size| &call.arguments.bytes()[operand.offset..][..size]);
            if bytes.is_some_and(|bytes| key.constants.try_extend_from_slice(bytes).is_ok()) {
                hint::CONSTANT
            } else {
                0
            }
        }
        (None, _) => operand.hint,
    };
    key.hints.push(hint);
}
