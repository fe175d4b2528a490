//! A kernel with its arguments, and the patterns in which it can be run.
//!
//! Each pattern is a file that adds methods to [`Launch`]. They erase the kernel's types at once, through
//! [`Launch::prepare`], so that planning and the back ends are compiled once and not for every kernel.

mod arrange;
mod bounds;
mod for_each;
mod graph;
mod instance;
mod kernel;
mod pending;
mod reduce;
mod report;
mod scan;
mod space;
mod surveys;
mod team;
mod tune;

pub use bounds::Bounds;
pub(crate) use bounds::Extents;
pub use graph::GraphLaunch;
pub use instance::Definition;
pub(crate) use instance::{Helpers, Instance, translate};
pub use kernel::{Body, Kernel, launch};
pub use pending::Pending;
pub use report::Report;
pub use scan::{Scan, Scanning};
pub(crate) use space::Space;

use crate::array::Use;
use crate::backend::cpu::HostVectors;
use crate::parameter::{Arguments, Bind, FromPoint, Parameter};
use crate::{Device, Policy, Result, Stream, ThreadDirect, Tiling};
use arrange::Arrangement;
use space::Indexing;

/// A call of a [`kernel`](macro@crate::kernel) that has not run yet. It holds the arguments, and nothing else happens
/// until [`run`](Self::run), [`reduce`](Self::reduce) or the like is given a stream.
///
/// `P` is the type of its policy, if it has been given one.
#[must_use = "a launch does nothing until it is run or reduced on a stream"]
pub struct Launch<K, P = ThreadDirect> {
    kernel: K,
    bounds: Option<Extents>,
    policy: Option<P>,
    unconditional: bool,
    team_size: Option<usize>,
}

/// The [`Parameter`] of all of a kernel's arguments together.
type Parameters<K> = <<K as Kernel>::Bindings as Bind>::Parameter;

/// A launch with its types erased, checked and planned.
pub(crate) struct Call<'s, 'a> {
    pub instance: &'static Instance,
    pub arguments: &'s mut Arguments<'a>,
    pub space: Space,
    pub stream: &'s Stream,
    /// The launch's own, or else the stream's.
    pub policy: Option<&'s dyn Policy>,
    /// The policy's tiles, once checked. It is asked only once, since it might give others the next time.
    tiles: Option<&'s Tiling>,
    /// Whether it runs even after a fault.
    pub unconditional: bool,
    /// The threads of each team, if the kernel has teams; until planning, what the launch asked for.
    pub team_size: Option<usize>,
    pub arrangement: Arrangement<'s>,
    pub indexing: &'static Indexing,
    /// Whether the order of the axes is fixed.
    row_major: bool,
}

/// What a pattern asks of [`Launch::prepare`].
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// The functions that it runs besides the kernel.
    pub helpers: Helpers,
    /// Whether points must be numbered in row-major order, whatever the arrays' layouts.
    pub row_major: bool,
    /// Whether its points are the nodes of a work graph.
    pub graph: bool,
}

impl<K: Kernel, P: Policy> Launch<K, P> {
    /// Sets the indices to call the kernel at: a range, or an array of ranges. A number stands for the range below it.
    ///
    /// Element arguments are taken at those very indices, which must lie within their shapes. Without this, the launch
    /// covers the shape that they all have; with no index and no element arguments it is a single call.
    #[inline]
    pub fn over(self, bounds: impl Bounds) -> Self {
        Self { bounds: Some(bounds.extents()), ..self }
    }

    /// Sets how a GPU spreads the calls over blocks and threads. The default needs no choice and is the fastest.
    #[inline]
    pub fn policy<Q: Policy>(self, policy: Q) -> Launch<K, Q> {
        Launch {
            kernel: self.kernel,
            bounds: self.bounds,
            policy: Some(policy),
            unconditional: self.unconditional,
            team_size: self.team_size,
        }
    }

    /// Checks the arguments, and says how many times the kernel would be called. It runs nothing.
    pub fn point_count(&self, stream: &Stream) -> Result<usize> {
        self.prepare(stream, for_each::NEEDS, |call| Ok(call.space.count))
    }

    /// Runs even after a fault on the stream. The kernel must not be able to fault itself.
    pub(crate) fn unconditional(self) -> Self {
        Self { unconditional: true, ..self }
    }

    /// Binds and checks the arguments, plans the index space, and hands the result to a pattern.
    #[inline(always)]
    pub(crate) fn prepare<'a, R>(
        &'a self,
        stream: &Stream,
        needs: Needs,
        pattern: impl FnOnce(&mut Call<'_, 'a>) -> Result<R>,
    ) -> Result<R> {
        self.prepare_unless(None::<fn(HostVectors<'_>) -> Result<R>>, stream, needs, pattern)
    }

    /// As [`prepare`](Self::prepare), but a launch that needs no plan goes to the `shortcut`. For a few elements,
    /// planning would take longer than the calls.
    #[inline(always)]
    pub(crate) fn prepare_unless<'a, R>(
        &'a self,
        shortcut: Option<impl FnOnce(HostVectors<'_>) -> Result<R>>,
        stream: &Stream,
        needs: Needs,
        pattern: impl FnOnce(&mut Call<'_, 'a>) -> Result<R>,
    ) -> Result<R> {
        let instance = <K::Body>::definition().instance(instance::describe::<K::Body, Parameters<K>>, needs.helpers)?;
        let indexing = const {
            &Indexing {
                index_rank: <<K::Body as Body>::Index>::RANK,
                limits: <<K::Body as Body>::Index>::LIMITS,
                list_rank: <Parameters<K>>::RANK,
                checks: <Parameters<K>>::CHECKS,
            }
        };
        let own_policy = self.policy.as_ref().map(|policy| policy as &dyn Policy);
        let (policy, bindings, mut length) = (own_policy.or(stream.policy.as_deref()), self.kernel.bindings(), None);
        let has_index = indexing.index_rank > 0 || <<K::Body as Body>::Index>::TEAM;
        let is_usual = !has_index && self.bounds.is_none() && self.team_size.is_none() && policy.is_none();
        let is_plain = is_usual && bindings.is_plain(stream.device(), &mut length);
        let length = length.filter(|&length| is_plain && length > 0);
        if let (Some(shortcut), Some(length)) = (shortcut, length)
            && stream.device().is_cpu()
            && !stream.is_recording()
        {
            return Arguments::with(|arguments| {
                bindings.bind(arguments);
                instance.admit(arguments)?;
                shortcut(HostVectors { instance, length, bytes: arguments.bytes() })
            });
        }
        Arguments::with(|arguments| {
            bindings.bind(arguments);
            if !needs.graph
                && let Some(linked) = arguments.sharing.linked.first()
            {
                arguments.refusal.get_or_insert((linked.leaf, "has inputs, so the launch needs `.over_graph(..)`"));
            }
            instance.admit(arguments)?;
            let mut call = Call {
                instance,
                arguments,
                space: Space::SINGLE,
                stream,
                policy,
                tiles: None,
                unconditional: self.unconditional,
                team_size: self.team_size,
                arrangement: Arrangement::STRAIGHT,
                indexing,
                row_major: needs.row_major || indexing.list_rank > 0,
            };
            match length {
                Some(length) => call.space = Space::line(length),
                None => call.plan(self.bounds.as_ref())?,
            }
            pattern(&mut call)
        })
    }
}

impl<'a> Call<'_, 'a> {
    /// Declares memory that the pattern itself writes, which must be on the stream's device.
    fn declare_output(&mut self, name: &str, device: &Device, memory: Use<'a>) -> Result<()> {
        let here = self.stream.device();
        if device != here {
            return Err(self.instance.refusal(format_args!("{name} is on {device}, but the stream is on {here}")));
        }
        self.arguments.reach(memory);
        Ok(())
    }

    fn plan(&mut self, bounds: Option<&Extents>) -> Result<()> {
        let here = self.stream.device();
        for (used, &leaf) in self.arguments.uses.iter().zip(&self.arguments.users) {
            if let Some(device) = used.device().filter(|&device| device != here) {
                return Err(self
                    .instance
                    .blame(leaf.into(), format_args!("is on {device}, but the stream is on {here}")));
            }
        }
        self.check_team()?;
        let tiles = self.policy.and_then(Policy::tiling);
        self.space.plan(self.instance, self.arguments, self.indexing, bounds, self.row_major, tiles)?;
        if let Some(tile) =
            tiles.and_then(Tiling::extents).filter(|tile| self.space.count > 0 && tile.len() != self.space.rank)
        {
            // A stream's policy also reaches library calls, whose ranks its user cannot know.
            if !self
                .policy
                .zip(self.stream.policy.as_deref())
                .is_some_and(|(own, stream)| std::ptr::addr_eq(own, stream))
            {
                return Err(self
                    .instance
                    .refusal(format_args!("tile {tile:?} does not suit a launch of rank {}", self.space.rank)));
            }
            self.policy = None;
        }
        match self.policy {
            // A user's policy may hand on tiles without checking them.
            Some(policy) if self.space.count > 0 => (policy.check(here))
                .and_then(|()| tiles.map_or(Ok(()), |tiles| tiles.check(here)))
                .map(|()| self.tiles = tiles)
                .map_err(|error| self.instance.explain(error)),
            _ => Ok(()),
        }
    }
}
