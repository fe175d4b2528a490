//! The loop around a kernel's body.
//!
//! It vectorises because the arguments are decoded into locals, the innermost stride is a literal one, and all of it
//! is inlined into a function that enables the instruction set.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Consumer;
use crate::MAX_RANK;
use crate::launch::{Body, Space};
use crate::parameter::{Cursor, Direction, FromPoint, Mode, Parameter, Point, STAGED_POINTS, Stage, hint};

/// The axis of a kernel's space that row-major arrays run along. Without an index, planning makes it axis 0.
pub(super) const fn last_axis<B: Body, P: Parameter>() -> usize {
    (if P::RANK > 0 { P::RANK } else { B::Index::RANK }).saturating_sub(1)
}

/// # Safety
///
/// `bytes` were bound for `B` and `P` and planned with `space`; both hints hold; and nothing else visits `range`.
#[inline(always)]
pub(super) unsafe fn walk<B: Body, P: Parameter, C: Consumer<B::Output>, const UNIT: u8, const MORE: u8>(
    bytes: &[u8],
    space: &Space,
    Range { start: mut position, end }: Range<usize>,
) -> C::Total {
    let axis = match UNIT {
        hint::LAST_UNIT => const { last_axis::<B, P>() },
        hint::FIRST_UNIT => 0,
        _ => space.fastest_axis(),
    };
    let mut consumer = C::new();
    if position == end {
        return consumer.total();
    }
    let (mut stage, is_staged) = (MaybeUninit::<Stage>::uninit(), MORE & hint::STAGED != 0);
    let stage = if is_staged { stage.as_mut_ptr().cast() } else { std::ptr::null_mut() };
    // The strided loop serves proven launches too, and as a rule keeps its checks.
    let unchecked = if UNIT == 0 && space.overruns { hint::PROVEN } else { 0 };
    let line = (B::Index::RANK == 0).then_some(space.rank == 1);
    let mode = Mode { axis, unit: UNIT != 0, line, hint: UNIT | MORE | unchecked, points: end - position, stage };
    // SAFETY: the caller's promise.
    let mut parameters = unsafe { P::decode(&mut Cursor::new(bytes), mode) };
    // Rows follow each other in a loop of their own where their axis is a literal. That takes the addresses, and the
    // compiler's tests for overlapping arrays, out of each row.
    let rank = if B::Index::RANK > 0 { B::Index::RANK } else { MAX_RANK };
    let has_planes = UNIT != 0 && B::Index::RANK > 1 && !is_staged;
    let second = if axis == 0 { 1 } else { axis - 1 };
    let mut next = if position == 0 { space.lower } else { space.point(position) };
    loop {
        let left = |axis: usize| space.extent[axis] - next[axis].abs_diff(space.lower[axis]);
        let rest = left(axis).min(end - position);
        let length = if is_staged { rest.min(STAGED_POINTS) } else { rest };
        let is_plane = has_planes && usize::from(space.order[1]) == second && length == space.extent[axis];
        let rows = if is_plane { left(second).min((end - position) / length) } else { 1 };
        let (corner, mut row) = (next, 0);
        while row < rows {
            let first = moved(&corner, second, row, rank);
            // SAFETY: the run is within the space, and the consumer visits each of its points once.
            unsafe {
                parameters.start_run(&first);
                parameters.stage(&first, length, Direction::In);
                consumer.run(
                    position,
                    length,
                    #[inline(always)]
                    |step| {
                        let point = moved(&first, axis, step, rank);
                        B::call(B::Index::from_point(&point), parameters.at(&point, step))
                    },
                );
                parameters.stage(&first, length, Direction::Out);
            }
            (position, row) = (position + length, row + 1);
        }
        if position == end {
            return consumer.total();
        }
        if length < rest {
            next[axis] += length as isize;
        } else {
            next[second] += rows as isize - 1;
            space.next_run(&mut next);
        }
    }
}

/// A point some steps along an axis. It is never indexed by `axis`, so it stays in registers.
#[inline(always)]
fn moved(point: &Point, axis: usize, steps: usize, rank: usize) -> Point {
    macro_rules! coordinates {
        ($($other:literal)*) => {
            [$(if $other >= rank { 0 } else { point[$other] + (steps * (axis == $other) as usize) as isize }),*]
        };
    }
    coordinates!(0 1 2 3 4 5)
}
