//! Fits a box to what its kernel does: drops the checks that cannot fail, and finds how it walks memory.

use std::sync::Arc;

use arrayvec::ArrayVec;
use warploom_codegen::analysis::{Access, Survey};

use super::for_each::NEEDS;
use super::surveys::Values;
use super::{Call, Kernel, Launch, Space};
use crate::parameter::{MAX_LEAVES, Ownership, Role, hint};
use crate::policy::{Pattern, Walk};
use crate::{MAX_RANK, Policy, Result, Stream, Tiling};

/// Below this many points even looking up an earlier answer would show.
const FEW_POINTS: usize = 1 << 10;
/// The points that a CPU runs in about the time of a survey, and those that each of a GPU's multiprocessors does.
const CPU_SURVEY_POINTS: usize = 1 << 15;
const MULTIPROCESSOR_SURVEY_POINTS: usize = 1 << 11;
/// Runs of fewer points are mostly the cost of starting them.
const SHORT_RUN: usize = 8;
/// With a stride of fewer bytes, neighbouring calls still share most of what they fetch.
const WASTEFUL_BYTES: u64 = 16;
/// Steps of a multiple of this reach only a small part of a second-level cache.
const COLLIDING_BYTES: u64 = 8 << 10;

/// What the back ends go by.
#[derive(Clone, Copy)]
pub(crate) struct Arrangement<'s> {
    /// Whether it is certain that no view is indexed out of bounds.
    pub proven: bool,
    pub walk: Option<Walk>,
    /// The size of the widest element that moves with the index.
    pub element_bytes: usize,
    /// Whether some array is crossed in steps that lead back to the same few sets of a cache.
    pub collides: bool,
    /// The user's, if they apply.
    pub tiles: Option<&'s Tiling>,
}

impl Arrangement<'_> {
    /// Runs a launch straight through, with its checks on.
    pub const STRAIGHT: Self = Self { proven: false, walk: None, element_bytes: 0, collides: false, tiles: None };
}

impl<K: Kernel, P: Policy> Launch<K, P> {
    /// Whether it can be shown that no call indexes out of bounds, whatever the arrays hold. It runs nothing.
    ///
    /// If so, [`run`](Self::run) and [`reduce`](Self::reduce) leave out the checks of views, in any launch that is
    /// large enough to repay the proof. Otherwise the launch is as safe, and slower.
    pub fn is_proven_in_bounds(&self, stream: &Stream) -> Result<bool> {
        self.prepare(stream, NEEDS, |call| Ok(call.space.count == 0 || (call.team_size.is_none() && call.prove(0).1)))
    }
}

impl Call<'_, '_> {
    /// For a pattern that calls the kernel with each point of the space as its index.
    #[inline]
    pub(super) fn arrange(&mut self, pattern: Pattern) {
        if self.team_size.is_some() {
            return;
        }
        self.arrangement.tiles = self.tiles;
        if self.space.count >= FEW_POINTS && (self.space.rank > 1 || self.indexing.checks) {
            self.study(pattern);
        }
    }

    fn study(&mut self, pattern: Pattern) {
        let device = self.stream.device();
        let price = match device.is_cpu() {
            true => CPU_SURVEY_POINTS,
            false => MULTIPROCESSOR_SURVEY_POINTS * device.limits().multiprocessors as usize,
        };
        let is_large = self.space.count >= price;
        // On a GPU a small launch is all latency, and another variant would cost a compilation.
        if !is_large && !device.is_cpu() {
            return;
        }
        let (survey, proven) = if self.indexing.checks { self.prove(price) } else { (None, false) };
        if proven {
            self.drop_checks();
        }
        // Whether a small launch has been surveyed depends on earlier ones, and the order of a sum must not.
        if self.space.rank > 1 && (is_large || pattern == Pattern::ForEach) {
            self.follow(survey.as_deref());
        }
        // A loop of a few passes costs a CPU more than a stride does, and the tile keeps both arrays in the cache.
        if let Some(Walk::Across(step)) = self.arrangement.walk
            && (device.is_cpu() && pattern == Pattern::ForEach && self.arrangement.tiles.is_none())
            && self.space.ordered_extents()[..step].iter().product::<usize>() < SHORT_RUN
        {
            self.space.order.swap(0, step);
        }
    }

    /// The survey that holds for any values, and whether that or one for these values shows the launch in bounds.
    fn prove(&self, price: usize) -> (Option<Arc<Survey>>, bool) {
        if self.instance.program.differs_on_cpu && self.stream.device().is_cpu() {
            return (None, false);
        }
        let general = self.survey(Values::Constants, price);
        let with_values = || self.survey(Values::All, price).is_some_and(|survey| survey.in_bounds);
        let proven = general.as_ref().is_some_and(|survey| survey.in_bounds || with_values());
        (general, proven)
    }

    fn drop_checks(&mut self) {
        self.arrangement.proven = true;
        for operand in &mut self.arguments.operands {
            match operand.role {
                Role::Whole(_) => operand.hint |= hint::PROVEN,
                Role::Follows(follower) if follower.owns == Ownership::Row => operand.hint |= hint::PROVEN,
                _ => {}
            }
        }
    }

    /// Orders, merges and classifies the axes by the strides of every access.
    fn follow(&mut self, survey: Option<&Survey>) {
        let mut elements = ArrayVec::<_, MAX_LEAVES>::new();
        for leaf in 0..self.arguments.operands.len() {
            match self.arguments.operands[leaf].role {
                Role::Follows(follower) if matches!(follower.owns, Ownership::Element | Ownership::Row) => {
                    let strides = self.arguments.follow(leaf).strides.map(|stride| stride as i64);
                    elements.push(Access { strides, element_bytes: follower.element_bytes });
                }
                Role::Follows(_) => return,
                _ => {}
            }
        }
        let accesses = elements.iter().chain(survey.iter().flat_map(|survey| &survey.accesses));
        let (tiles, space) = (self.arrangement.tiles, &mut self.space);
        let has_elements = elements.iter().any(|access| access.strides != [0; MAX_RANK]);
        let is_free = !has_elements && !self.row_major && tiles.is_none_or(|tiles| tiles.inner.is_none());
        if let Some(first) = survey.and_then(|survey| survey.accesses.first()).filter(|_| is_free) {
            space.sort_axes(first.strides.map(|stride| stride as isize));
        }
        if survey.is_some_and(|survey| survey.only_addresses) && tiles.is_none() {
            space.extend_runs(|fast, extent, slow| {
                accesses
                    .clone()
                    .all(|access| access.strides[fast].checked_mul(extent as i64) == Some(access.strides[slow]))
            });
        }
        let bytes = accesses.clone().map(|access| step_bytes(access, space.fastest_axis()));
        self.arrangement.collides = bytes.filter(|&bytes| bytes > 0).any(|bytes| bytes.is_multiple_of(COLLIDING_BYTES));
        self.arrangement.element_bytes = accesses.clone().map(|access| access.element_bytes).max().unwrap_or(0);
        self.arrangement.walk = classify(space, accesses, survey.map_or(0, |survey| survey.neighbours));
    }
}

/// How far an access moves for a step along an axis.
fn step_bytes(access: &Access, axis: usize) -> u64 {
    access.strides[axis].unsigned_abs().saturating_mul(access.element_bytes as u64)
}

/// The walk of a space, given a bit for each axis along which calls read their neighbours.
fn classify<'a>(space: &Space, mut accesses: impl Iterator<Item = &'a Access>, neighbours: u8) -> Option<Walk> {
    let axis = |step: usize| usize::from(space.order[step]);
    let slower = (1..space.rank).filter(|&step| space.extent[axis(step)] > 1);
    let across = accesses.find_map(|access| {
        let bytes = |step: &usize| step_bytes(access, axis(*step));
        let finest = slower.clone().filter(|step| bytes(step) > 0).min_by_key(bytes)?;
        (bytes(&0) > bytes(&finest) && bytes(&0) >= WASTEFUL_BYTES).then_some(Walk::Across(finest))
    });
    let stencil = slower.clone().rfind(|&step| neighbours >> axis(step) & 1 != 0).map(Walk::Neighbours);
    across.or(stencil).or((space.extent[axis(0)] == space.count).then_some(Walk::Straight))
}
