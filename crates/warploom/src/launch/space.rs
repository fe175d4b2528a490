//! The index space of a launch: checked against its arguments, and arranged to follow their memory.

use super::{Extents, Instance};
use crate::parameter::{Arguments, Follower, Ownership, Point, Role, hint};
use crate::{MAX_RANK, Order, Result, Tiling};

const AXES: [u8; MAX_RANK] = [0, 1, 2, 3, 4, 5];

/// What a kernel's types say about its index.
pub(crate) struct Indexing {
    /// Zero if it takes none.
    pub index_rank: usize,
    pub limits: (i128, i128),
    /// Not zero if it takes elements of lists.
    pub list_rank: usize,
    /// Whether it takes views whose checks a proof could drop.
    pub checks: bool,
}

/// A box of points, and the order in which they are numbered.
///
/// If the kernel cannot see its index, axes are merged and renumbered so that axis 0 is the fastest, and the
/// arguments are rewritten to match.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    /// At least one.
    pub rank: usize,
    pub lower: Point,
    pub extent: [usize; MAX_RANK],
    /// The axes, fastest first.
    pub order: [u8; MAX_RANK],
    pub count: usize,
    /// What the caller knows each axis as, unless some were merged.
    pub origin: [u8; MAX_RANK],
    /// Whether the fastest coordinate may run past the end of its axis, so that views must not check it.
    pub overruns: bool,
}

fn followers<'s>(arguments: &'s Arguments<'_>) -> impl Iterator<Item = (usize, &'s Follower)> {
    arguments.operands.iter().enumerate().filter_map(|(leaf, operand)| match &operand.role {
        // A single value that is only read serves every index.
        Role::Follows(follower) if follower.rank > 0 || follower.writes => Some((leaf, follower)),
        _ => None,
    })
}

/// The indices that the first element argument has.
pub(super) fn element_bounds(arguments: &Arguments<'_>) -> Extents {
    let (rank, shape) = followers(arguments).next().map_or((0, [1; MAX_RANK]), |(_, first)| (first.rank, first.shape));
    Extents { rank, lower: [0; MAX_RANK], upper: shape.map(|extent| extent as isize), overflows: false }
}

impl Space {
    pub const SINGLE: Self = Self {
        rank: 1,
        lower: [0; MAX_RANK],
        extent: [1; MAX_RANK],
        order: AXES,
        count: 1,
        origin: AXES,
        overruns: false,
    };

    /// The points from zero to `length`.
    #[inline(always)]
    pub const fn line(length: usize) -> Self {
        Self { extent: [length, 1, 1, 1, 1, 1], count: length, ..Self::SINGLE }
    }

    /// Turns [`Space::SINGLE`] into the space of a launch.
    #[inline]
    pub(super) fn plan(
        &mut self,
        instance: &Instance,
        arguments: &mut Arguments<'_>,
        indexing: &Indexing,
        bounds: Option<&Extents>,
        row_major: bool,
        tiles: Option<&Tiling>,
    ) -> Result<()> {
        if (indexing.index_rank > 0 || bounds.is_some_and(|bounds| bounds.rank > 0))
            && let Some((leaf, _)) = followers(arguments).find(|(_, row)| row.rank == 0 && row.owns == Ownership::Row)
        {
            let reason = format_args!(
                "is one call's own row, so its array needs more axes to follow the index; for the element at the \
                 index take a `&mut T`, and to write anywhere `Atomics` or `Scatter`"
            );
            return Err(instance.blame(leaf, reason));
        }
        let rank = match bounds {
            Some(bounds) => self.cover_bounds(instance, arguments, bounds)?,
            None => self.cover_elements(instance, arguments, indexing)?,
        };
        if indexing.index_rank > 0 {
            self.check_index(instance, indexing, rank)?;
        }
        self.rank = rank.max(1);
        if self.count == 0 {
            *self = Self { count: 0, ..Self::SINGLE };
            return Ok(());
        }
        if rank > 1 {
            match if row_major { Some(Order::RowMajor) } else { tiles.and_then(|tiles| tiles.inner) } {
                order @ Some(_) => self.order = self.order_for(order),
                None => self.order_axes(arguments),
            }
        }
        if indexing.index_rank == 0 && indexing.list_rank == 0 && (rank > 1 || self.lower[0] != 0) {
            self.merge_axes(arguments, tiles.is_some_and(|tiles| tiles.extents().is_some()));
        }
        Ok(())
    }

    #[inline]
    fn cover_elements(&mut self, instance: &Instance, arguments: &Arguments<'_>, indexing: &Indexing) -> Result<usize> {
        let mut followers = followers(arguments);
        let Some((first_leaf, first)) = followers.next() else {
            if indexing.index_rank > 0 {
                return Err(
                    instance.refusal(format_args!("no element argument gives it a shape, so it needs `.over(..)`"))
                );
            }
            return Ok(0);
        };
        for (leaf, other) in followers {
            if other.rank != first.rank || (0..first.rank).any(|axis| other.shape[axis] != first.shape[axis]) {
                let (shape, expected) = (&other.shape[..other.rank], &first.shape[..first.rank]);
                let name = &instance.leaves[first_leaf].path;
                return Err(
                    instance.blame(leaf, format_args!("has shape {shape:?}, but `{name}` has shape {expected:?}"))
                );
            }
        }
        for (own, &extent) in self.extent.iter_mut().zip(&first.shape[..first.rank]) {
            *own = extent;
            self.count *= extent;
        }
        Ok(first.rank)
    }

    fn cover_bounds(&mut self, instance: &Instance, arguments: &Arguments<'_>, bounds: &Extents) -> Result<usize> {
        if bounds.overflows {
            return Err(instance.refusal(format_args!("a bound of the launch is past {}", isize::MAX)));
        }
        let axes = 0..bounds.rank;
        for axis in axes.clone() {
            let (lower, upper) = (bounds.lower[axis], bounds.upper[axis]);
            (self.lower[axis], self.extent[axis]) = (lower, upper.max(lower).abs_diff(lower));
        }
        let count = self.extent[axes.clone()].iter().fold(1usize, |count, &extent| count.saturating_mul(extent));
        if count > isize::MAX as usize / 2 {
            return Err(instance.refusal(format_args!("{bounds} has more than 2^62 points")));
        }
        self.count = count;
        for (leaf, follower) in followers(arguments) {
            let inside = |axis: usize| bounds.lower[axis] >= 0 && bounds.upper[axis] as usize <= follower.shape[axis];
            if follower.rank != bounds.rank || (count > 0 && !axes.clone().all(inside)) {
                let shape = &follower.shape[..follower.rank];
                return Err(instance.blame(leaf, format_args!("has shape {shape:?}, which does not hold {bounds}")));
            }
        }
        Ok(bounds.rank)
    }

    fn check_index(&self, instance: &Instance, indexing: &Indexing, rank: usize) -> Result<()> {
        if rank != indexing.index_rank {
            let expected = indexing.index_rank;
            return Err(instance.refusal(format_args!("its index has rank {expected}, but the launch has rank {rank}")));
        }
        let (least, greatest) = indexing.limits;
        for axis in (0..rank).filter(|_| self.count > 0) {
            let range = self.lower[axis] as i128..self.lower[axis] as i128 + self.extent[axis] as i128;
            if range.start < least || range.end - 1 > greatest {
                let reason =
                    format_args!("its index type holds {least} to {greatest}, but the launch covers {range:?}");
                return Err(instance.refusal(reason));
            }
        }
        Ok(())
    }

    /// Follows the memory of the first array written, or else of the first one read.
    fn order_axes(&mut self, arguments: &mut Arguments<'_>) {
        self.order[..self.rank].reverse();
        if let Some((leaf, _)) = followers(arguments).min_by_key(|(_, follower)| !follower.writes) {
            return self.sort_axes(arguments.follow(leaf).strides);
        }
        let view =
            arguments.operands.iter().find(|operand| matches!(operand.role, Role::Whole(rank) if rank == self.rank));
        if view.is_some_and(|view| view.hint & (hint::FIRST_UNIT | hint::LAST_UNIT) == hint::FIRST_UNIT) {
            self.order[..self.rank].reverse();
        }
        self.sort_axes([0; MAX_RANK]);
    }

    /// Puts the axes in the order of their strides, and those that have one point last.
    pub(super) fn sort_axes(&mut self, strides: [isize; MAX_RANK]) {
        // A stride of zero wraps to the end, so that a broadcast axis is never the fastest.
        let key = |axis: usize| (self.extent[axis] == 1, strides[axis].unsigned_abs().wrapping_sub(1));
        self.order[..self.rank].sort_by_key(|&axis| key(axis.into()));
    }

    /// The axes, fastest first, in an order that the caller named or else in the launch's own.
    pub fn order_for(&self, wanted: Option<Order>) -> [u8; MAX_RANK] {
        let mut order = self.order;
        if let Some(wanted) = wanted {
            order[..self.rank].sort_by_key(|&axis| self.origin[usize::from(axis)]);
            if wanted == Order::RowMajor {
                order[..self.rank].reverse();
            }
        }
        order
    }

    /// The extents, fastest first.
    pub fn ordered_extents(&self) -> [usize; MAX_RANK] {
        self.order.map(|axis| self.extent[usize::from(axis)])
    }

    /// Lets the fastest coordinate run on through slower axes, which stay at their lower bounds.
    ///
    /// That is right only for a kernel that cannot tell the two apart, and only while `continues(fastest, its extent,
    /// next axis)` says that every address goes on evenly. The points keep their numbers.
    pub(super) fn extend_runs(&mut self, continues: impl Fn(usize, usize, usize) -> bool) {
        // An axis of one point must not carry the run, because a view may take any stride for it.
        self.sort_axes([0; MAX_RANK]);
        let fastest = self.fastest_axis();
        if self.lower[fastest].checked_add_unsigned(self.count).is_none() {
            return;
        }
        for axis in self.order[1..self.rank].iter().map(|&axis| usize::from(axis)) {
            if self.extent[axis] > 1 && !continues(fastest, self.extent[fastest], axis) {
                break;
            }
            self.overruns |= self.extent[axis] > 1;
            self.extent[fastest] *= std::mem::replace(&mut self.extent[axis], 1);
        }
        self.sort_axes([0; MAX_RANK]);
    }

    /// Moves the lower bounds into the pointers, and joins neighbouring axes that every argument crosses evenly.
    /// Axes that are `tiled` are only renumbered.
    fn merge_axes(&mut self, arguments: &mut Arguments<'_>, tiled: bool) {
        let leaves: arrayvec::ArrayVec<_, { crate::parameter::MAX_LEAVES }> =
            followers(arguments).map(|(leaf, follower)| (leaf, follower.element_bytes, follower.owns)).collect();
        debug_assert!(leaves.iter().all(|leaf| leaf.2 != Ownership::Listed));
        let mut merged = Self { rank: 0, count: self.count, ..Self::SINGLE };
        // The old axis whose stride each new axis takes.
        let mut sources = [0; MAX_RANK];
        for axis in
            self.order[..self.rank].iter().map(|&axis| usize::from(axis)).filter(|&axis| tiled || self.extent[axis] > 1)
        {
            let joins = merged.rank > 0
                && !tiled
                && leaves.iter().all(|&(leaf, ..)| {
                    let (strides, last) = (arguments.follow(leaf).strides, merged.rank - 1);
                    strides[sources[last]].checked_mul(merged.extent[last] as isize) == Some(strides[axis])
                });
            if !joins {
                sources[merged.rank] = axis;
                merged.rank += 1;
            }
            merged.extent[merged.rank - 1] *= self.extent[axis];
        }
        for (leaf, element_bytes, _) in leaves {
            let follow = arguments.follow(leaf);
            let first: isize = (0..self.rank).map(|axis| self.lower[axis] * follow.strides[axis]).sum();
            follow.pointer = follow.pointer.wrapping_offset(first * element_bytes as isize);
            let old = follow.strides;
            follow.strides = std::array::from_fn(|new| if new < merged.rank { old[sources[new]] } else { 0 });
        }
        *self = Self { rank: merged.rank.max(1), origin: sources.map(|axis| axis as u8), ..merged };
    }

    #[inline]
    pub fn fastest_axis(&self) -> usize {
        self.order[0].into()
    }

    /// The point with a given number.
    #[inline]
    pub fn point(&self, mut position: usize) -> Point {
        if self.rank == 1 {
            return [self.lower[0] + position as isize, 0, 0, 0, 0, 0];
        }
        let mut point = self.lower;
        for &axis in &self.order[..self.rank - 1] {
            let extent = self.extent[axis as usize];
            point[axis as usize] += (position % extent) as isize;
            position /= extent;
        }
        point[self.order[self.rank - 1] as usize] += position as isize;
        point
    }

    /// Moves to the start of the next run along the fastest axis. There must be one.
    #[inline]
    pub fn next_run(&self, point: &mut Point) {
        point[self.fastest_axis()] = self.lower[self.fastest_axis()];
        for axis in self.order[1..self.rank].iter().map(|&axis| usize::from(axis)) {
            point[axis] += 1;
            if point[axis].abs_diff(self.lower[axis]) < self.extent[axis] {
                return;
            }
            point[axis] = self.lower[axis];
        }
    }
}
