//! The CPU back end: picks a loop for a launch, and spreads its points over threads.

mod crew;
mod graph;
mod halve;
mod lanes;
mod loops;
mod pace;
mod placement;
mod scan;
mod tiles;
mod walk;

use std::ops::Range;

pub(crate) use graph::{HostGraph, NodeLoop, node_loop};
use halve::halve;
pub(crate) use lanes::Lanes;
pub(crate) use loops::{Consumer, Loops, Simd};
pub(crate) use pace::Pace;
pub(crate) use scan::{Results, Staged, Staging};

use crate::lang;
use crate::launch::{Call, Instance, Space};
use crate::parameter::{Ownership, Role, hint};
use crate::{Error, Result};

/// Points that a reduction folds in one piece. Pieces are joined pairwise, so the result is the same on any threads.
const REDUCTION_PIECE: usize = 1 << 14;
/// Into how many pieces a reduction of slow calls is cut, at least.
const SLOW_PIECES: usize = 64;

/// A launch on the CPU, without its argument bytes. It borrows nothing, so a recording can keep it.
pub(crate) struct Job<Total> {
    instance: &'static Instance,
    space: Space,
    run: loops::Loop<Total>,
    cuts: Option<tiles::Cuts>,
}

/// A launch whose arguments are only values and like, contiguous vectors, all in host memory that may be used now.
#[derive(Clone, Copy)]
pub(crate) struct HostVectors<'a> {
    pub instance: &'static Instance,
    pub length: usize,
    pub bytes: &'a [u8],
}

impl HostVectors<'_> {
    /// Calls the kernel at all points.
    pub fn for_each(self, loops: &Loops<()>) -> Result<()> {
        // SAFETY: the job is given the bytes that it was made for.
        self.run(loops, |()| (), |job| unsafe { job.for_each(self.bytes) })
    }

    /// As [`Job::fold`].
    #[inline(always)]
    pub fn fold<Total: Send, R>(
        self,
        loops: &Loops<Total>,
        join: fn(Total, Total) -> Total,
        finish: impl Fn(Total) -> R,
    ) -> Result<R> {
        // SAFETY: the job is given the bytes that it was made for.
        self.run(loops, &finish, |job| unsafe { job.fold(self.bytes, join) }.and_then(|all| job.guard(|| finish(all))))
    }

    /// Runs a launch here if a job would run it in one piece, and otherwise makes that job.
    #[inline(always)]
    fn run<Total, R>(
        &self,
        loops: &Loops<Total>,
        finish: impl FnOnce(Total) -> R,
        as_job: impl FnOnce(&Job<Total>) -> Result<R>,
    ) -> Result<R> {
        let (Self { instance, length, bytes }, run) = (*self, loops.select(hint::LAST_UNIT, loops::Manner::Checked));
        if !pace::is_surely_quick(length, instance.work) {
            return as_job(&Job { instance, space: Space::line(length), run, cuts: None });
        }
        // A loop goes only as far as its range, and reads a constant faster than a space that was just written.
        // SAFETY: the range is the vectors' indices.
        guard(instance, || finish(unsafe { run(bytes, const { &Space::line(isize::MAX as usize) }, 0..length) }))
    }
}

impl<Total: Send> Job<Total> {
    #[inline]
    pub fn new(call: &mut Call<'_, '_>, loops: &Loops<Total>) -> Self {
        let run = loops.select(unit_hint(call, loops), manner(call));
        Self { instance: call.instance, space: call.space, run, cuts: None }
    }

    /// Runs kernel code, and turns its fault into an error.
    #[inline]
    pub fn guard<R>(&self, work: impl FnOnce() -> R) -> Result<R> {
        guard(self.instance, work)
    }

    /// Folds all points, in an order that depends only on their number and the kernel.
    ///
    /// # Safety
    ///
    /// `bytes` are the arguments that the job was planned for, and their memory may be used.
    #[inline]
    pub unsafe fn fold(&self, bytes: &[u8], join: fn(Total, Total) -> Total) -> Result<Total> {
        let count = self.space.count;
        let slow = self.instance.work.is_none();
        let piece = if slow { (count / SLOW_PIECES).clamp(1, REDUCTION_PIECE) } else { REDUCTION_PIECE };
        // SAFETY: the caller's promise.
        unsafe { self.spread(bytes, join, |_| piece) }
    }

    /// # Safety
    ///
    /// As for [`Job::fold`].
    #[inline(always)]
    unsafe fn spread(
        &self,
        bytes: &[u8],
        join: fn(Total, Total) -> Total,
        piece: impl Fn(usize) -> usize,
    ) -> Result<Total> {
        let count = self.space.count;
        // SAFETY: the caller's promise, and the ranges that this is given never overlap.
        let run = move |range| self.guard(|| unsafe { (self.run)(bytes, &self.space, range) });
        if pace::is_surely_quick(count, self.instance.work) && count <= piece(1) {
            return run(0..count);
        }
        let turn = self.instance.pace.turn(count, self.instance.work);
        let timed = move |range: Range<usize>| turn.piece(range.start == 0, range.len(), || run(range));
        let join = move |left, right| self.guard(|| join(left, right));
        turn.all(|| halve(0..count, piece(turn.tasks), turn.tasks, &timed, &join))
    }
}

impl Job<()> {
    /// Cuts the space into tiles, if the launch has some or would gain by them.
    #[inline]
    pub fn tiled(mut self, call: &Call<'_, '_>) -> Self {
        if call.arrangement.tiles.is_some() || call.arrangement.walk.is_some() {
            self.cuts = tiles::Cuts::new(call);
        }
        self
    }

    /// Calls the kernel at all points.
    ///
    /// # Safety
    ///
    /// As for [`Job::fold`].
    #[inline(always)]
    pub unsafe fn for_each(&self, bytes: &[u8]) -> Result<()> {
        if let Some(cuts) = &self.cuts {
            // SAFETY: the caller's promise.
            return unsafe { self.for_each_tile(bytes, cuts) };
        }
        let count = self.space.count;
        // Long pieces end on whole vectors and cache lines.
        let piece = |tasks: usize| match count.div_ceil(tasks) {
            share @ 1024.. => share.next_multiple_of(64),
            share => share,
        };
        // SAFETY: the caller's promise.
        unsafe { self.spread(bytes, |(), ()| (), piece) }
    }
}

/// Runs a kernel's code, and turns its fault into an error.
#[inline]
fn guard<R>(instance: &Instance, work: impl FnOnce() -> R) -> Result<R> {
    lang::catch(work).map_err(|caught| fault(instance, caught))
}

#[cold]
fn fault(instance: &Instance, caught: lang::Caught) -> Error {
    let programs = [&instance.program].into_iter().chain(&instance.helpers);
    let sites: Vec<_> = programs.flat_map(|program| program.sites.iter().cloned()).collect();
    caught.into_fault(instance.name, &sites).into()
}

#[inline]
fn manner(call: &mut Call<'_, '_>) -> loops::Manner {
    if !call.arrangement.proven {
        return loops::Manner::Checked;
    }
    let is_staged = |role, bits| {
        matches!(role, Role::Follows(follower) if follower.owns == Ownership::Row) && bits & hint::STAGED != 0
    };
    match call.arguments.operands.iter().position(|operand| is_staged(operand.role, operand.hint)) {
        Some(leaf) if call.arguments.follow(leaf).strides[call.space.fastest_axis()] == 1 => loops::Manner::Staged,
        _ => loops::Manner::Proven,
    }
}

/// Which unit-stride loop can run a launch: `FIRST_UNIT`, `LAST_UNIT`, or zero for neither.
#[inline]
fn unit_hint<Total>(call: &mut Call<'_, '_>, loops: &Loops<Total>) -> u8 {
    let axis = call.space.fastest_axis();
    let wanted = loops.hint_along(axis);
    let single = call.space.extent[axis] == 1;
    for leaf in 0..call.arguments.operands.len() {
        let operand = &call.arguments.operands[leaf];
        let fits = match &operand.role {
            Role::Value => true,
            Role::Whole(_) => operand.hint & wanted != 0,
            Role::Follows(follower) => match follower.owns {
                Ownership::Element => single || call.arguments.follow(leaf).strides[axis] == 1,
                Ownership::Listed => operand.hint & hint::LAST_UNIT != 0,
                Ownership::Row => true,
            },
        };
        if !fits {
            return 0;
        }
    }
    wanted
}
